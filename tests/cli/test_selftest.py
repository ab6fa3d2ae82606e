"""`undrift selftest` in the sandbox: it passes, names what is broken, skips what it must, and leaves nothing behind."""

import json
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support.cli import act_as
from tests.support.world import World
from undrift.blueprint.iam.member_roles import MemberScope
from undrift.blueprint.iam.user_policies import Person, person_statements
from undrift.cli import connection
from undrift.deployment import InternalQueue
from undrift.durations import parse_duration
from undrift.engine.apply.apply import store_proposal
from undrift.inspection.selftest import cleanup, queues
from undrift.inspection.selftest.scratch import GLOBAL_KINDS, REGIONAL_KINDS
from undrift.kinds import NAMES, kind
from undrift.manifests.model import Bundle
from undrift.place import Place
from undrift.sandbox.cloud.call import AwsError
from undrift.sandbox.cloud.loopback import HOME
from undrift.sandbox.deployment.background import silence_logs
from undrift.sandbox.deployment.permissions import is_allowed, required_permissions
from undrift.sandbox.deployment.selftest_support import install_selftest_support
from undrift.sandbox.deployment.stack_resources import create_stack_resources
from undrift.store.selftests import SelfTests

MEMBER = "210987654321"
WITH_MEMBER = {"members": MemberScope(accounts=(MEMBER,), regions=("eu-west-1",))}
WORKER = "undrift-us-east-1-worker"
# Those that the self-test adds to doctor's, other than its cleanup.
OWN_CHECKS = {"patterns", "actions", "events", "own-writes", "sweep", "senders", "dead-letters", "notices"}
slow = pytest.mark.slow


def deployed(**options):
    return pytest.mark.parametrize("world", [options], indirect=True, ids=[""])


@pytest.fixture
def world(cloud, request, monkeypatch):
    monkeypatch.setattr(queues, "LONG_POLL", 0)
    world = World(cloud, **{"kinds": ("Queue",)} | getattr(request, "param", {}))
    world.has_member = "members" in getattr(request, "param", {})
    create_stack_resources(world.sandbox)
    install_selftest_support(world.sandbox)
    return world


@pytest.fixture
def selftest(cli, world):
    """Runs it, and checks that it cleaned up."""

    def run(*flags, code=0):
        result = cli("selftest", "--yes", "--output", "json", "--timeout", "8", *flags)
        assert result.code == code, result.out + result.err
        assert all(one["mend"] for one in result.json["checks"] if one["result"] == "failed")
        assert leftovers(world) == []
        return Checks(result.json["checks"])

    return run


class Checks(list):
    def messages(self, result, check=None, **where):
        wanted = {"result": result, **where} | ({"check": check} if check else {})
        return "\n".join(one["message"] for one in self if wanted.items() <= one.items())

    def names(self, result):
        return {one["check"] for one in self if one["result"] == result}


def leftovers(world):
    store, found = world.runtime.store, []
    for place in (HOME, Place(MEMBER, HOME.region), Place(MEMBER, "eu-west-1")):
        for name in world.sandbox.kinds if place == HOME or world.has_member else ():
            if name in REGIONAL_KINDS | GLOBAL_KINDS:
                aws = world.runtime.executor_for(place)
                lives = (kind(name).read_live(aws, id, frozenset()) for id in kind(name).discover(aws))
                found += [live.spec.aws_name() for live in lives]
    found += [*store.resources.all(), *(head.source for head in store.sources.heads())]
    found += [*(run.name for run in SelfTests(store.table).all()), *world.sandbox.queues.bodies(InternalQueue.DEAD)]
    return [text for text in [*found, *(one.id for one in store.notices.undelivered())] if "selftest" in text]


def apply(cli, declare, kind, name, **parts):
    document = {"apiVersion": "undrift/v1", "kind": kind, "metadata": {"name": name}, **parts}
    result = cli("apply", declare(json.dumps(document)), "--yes")
    assert result.code == 0, result.out + result.err


def route_events(world, through):
    """`through(event, deliver)` stands between CloudTrail and the work queue."""
    (deliver,) = world.cloud.on_event
    world.cloud.on_event[:] = [lambda event: through(event, deliver)]


def delay_events(world, monkeypatch, seconds, pace=lambda pause, late: 1 if pause < 1 else 5):
    """`pace` gives the seconds that pass in a pause of the command, while those events are on their way."""
    late, sleep = [], connection.sleep

    def deliver_and_sleep(pause):
        while late and late[0][0] <= world.clock.now:
            late.pop(0)[1]()
            with silence_logs():
                world.drain()
        sleep(pace(pause, late))

    route_events(world, lambda event, deliver: late.append((world.clock.now + seconds, lambda: deliver(event))))
    monkeypatch.setattr(connection, "sleep", deliver_and_sleep)


def role_arn(name):
    return f"arn:aws:iam::{HOME.account}:role/{name}"


def url(world, name):
    return world.client("sqs").get_queue_url(QueueName=name)["QueueUrl"]


@deployed(kinds=("Queue", "Role"))
def test_it_passes_with_nothing_skipped(selftest):
    checks = selftest()

    assert checks.names("skipped") == set()
    assert checks.names("ok") >= {*OWN_CHECKS, "cleanup"}
    for name in ("Queue", "IAM Role"):
        reverted = f"scratch {name} was reverted from its event, which names arn:aws:iam::{HOME.account}:user/developer"
        assert f"{reverted}. CloudTrail took" in checks.messages("ok", "events")
    assert "reached sns, eventbridge" in checks.messages("ok", "notices")


@slow
@deployed(kinds=NAMES)
def test_every_kinds_patterns_and_actions_pass(selftest):
    assert selftest().names("skipped") == set()


@slow
@pytest.mark.parametrize(
    "world", [{"kinds": (name,)} for name in (*REGIONAL_KINDS, *GLOBAL_KINDS)], indirect=True, ids=str
)
def test_each_scratch_kind_serves_a_deployment_that_has_no_other(selftest, world):
    checks = selftest()
    assert f"{world.sandbox.kinds[0]} was reverted from its event" in checks.messages("ok", "events")
    assert "the deployment has none of the kinds" in checks.messages("skipped", "events")


def test_it_writes_nothing_without_a_yes(cli, world):
    with world.cloud.recording() as calls:
        result = cli("selftest", stdin="n\n")
    assert (result.code, "create, tag and delete the Queue undrift-selftest-" in result.err) == (1, True)
    assert [call.operation for call in calls if not call.reads] == []


@slow
def test_it_names_a_trail_that_is_not_logging_though_a_sweep_reverts_the_change(selftest, world):
    world.client("cloudtrail").stop_logging(Name="undrift")
    world.events = False
    world.cloud.after.append(lambda call: call.operation == "TagQueue" and world.sandbox.invocations.put(("sweep", {})))

    checks = selftest(code=1)

    assert checks.names("failed") == {"trail", "events"}
    failure = checks.messages("failed", "events")
    assert "A sweep or a retry reverted it. Likely cause: The trail undrift is not" in failure


@slow
def test_it_names_a_rule_that_misses_iam_users(selftest, world):
    pattern = json.loads(world.client("events").describe_rule(Name="undrift-sqs")["EventPattern"])
    del pattern["detail"]["$or"][0]
    world.client("events").put_rule(Name="undrift-sqs", EventPattern=json.dumps(pattern))
    world.events = False

    checks = selftest(code=1)

    assert checks.names("failed") == {"rules", "patterns", "events"}
    assert "undrift-sqs does not match sqs:AddPermission by an IAM user" in checks.messages("failed", "patterns")
    assert "Likely cause: The pattern of the rule undrift-sqs" in checks.messages("failed", "events")


@slow
def test_it_names_a_missing_permission(selftest, world):
    iam, world.expect_failures = world.client("iam"), True
    policy = iam.get_role_policy(RoleName=WORKER, PolicyName="undrift")["PolicyDocument"]
    for statement in (*policy["Statement"], *world.sandbox.statements_of(SimpleNamespace(role=role_arn(WORKER)))):
        if "sqs:TagQueue" in statement.get("Action", ()):
            statement["Action"].remove("sqs:TagQueue")
    iam.put_role_policy(RoleName=WORKER, PolicyName="undrift", PolicyDocument=json.dumps(policy))

    checks = selftest(code=1)

    assert checks.messages("failed", "actions") == f"The role {WORKER} lacks sqs:TagQueue."
    assert "was not reverted: sqs:TagQueue failed with AccessDenied" in checks.messages("failed", "events")


@slow
def test_it_names_an_scp_though_the_simulator_throttles_and_refuses_mixed_actions(selftest, world):
    def simulate(call):
        if call.operation == "SimulatePrincipalPolicy" and "sqs:SetQueueAttributes" in call.params["ActionNames"]:
            if len(call.params["ActionNames"]) > 1:
                raise AwsError(
                    "InvalidInput", "Invalid Input Actions: they require different authorization information"
                )
            denied = {"EvalDecision": "explicitDeny", "OrganizationsDecisionDetail": {"AllowedByOrganizations": False}}
            call.answer({"EvaluationResults": [{"EvalActionName": "sqs:SetQueueAttributes", **denied}]})

    world.cloud.before.insert(0, simulate)
    world.cloud.fail("iam", "SimulatePrincipalPolicy", "Throttling", times=3)
    world.cloud.before.insert(0, world.cloud.before.pop())  # the throttling comes before any answer

    assert selftest(code=1).messages("failed") == f"A service control policy denies sqs:SetQueueAttributes to {WORKER}."


def add_scp(world, denies):
    def simulate(call):
        def result(action):
            decision = "explicitDeny" if denies(action) else "allowed"
            detail = {"AllowedByOrganizations": decision == "allowed"}
            return {"EvalActionName": action, "EvalDecision": decision, "OrganizationsDecisionDetail": detail}

        if call.operation == "SimulatePrincipalPolicy":
            call.answer({"EvaluationResults": [*map(result, call.params["ActionNames"])]})

    world.cloud.before.insert(0, simulate)


@slow
@deployed(kinds=("Queue", "Topic", "LogGroup"))
def test_an_scp_fails_only_for_what_a_present_resource_needs(selftest, world, cli, declare):
    add_scp(world, {"sqs:DeleteQueue", "sns:SetTopicAttributes", "logs:DescribeLogGroups"}.__contains__)
    assert "sns:SetTopicAttributes, sqs:DeleteQueue to" in selftest().messages("warning", "actions")

    apply(cli, declare, "Topic", "orders")
    assert selftest(code=1).messages("failed") == f"A service control policy denies sns:SetTopicAttributes to {WORKER}."


@slow
def test_an_scp_that_seems_to_deny_what_has_just_worked_is_not_believed(selftest, world):
    add_scp(world, lambda action: True)
    checks = selftest()
    assert "says so of calls that work" in checks.messages("skipped", "actions")
    assert checks.messages("ok", "actions") == ""


@deployed(kinds=("Queue", "Role"), **WITH_MEMBER)
@slow
def test_it_names_a_members_broken_forwarding(selftest, world, cli, declare):
    apply(cli, declare, "Queue", "orders", control={"account": MEMBER, "region": "eu-west-1"})
    events = world.client("events", f"arn:aws:iam::{MEMBER}:role/admin", "eu-west-1")
    events.describe_rule(Name="undrift-us-east-1-sqs")
    events.disable_rule(Name="undrift-us-east-1-sqs")
    route_events(world, lambda event, deliver: event["region"] == "eu-west-1" or deliver(event))

    checks = selftest(code=1)

    assert {(one["account"], one["region"]) for one in checks if one["result"] == "failed"} == {(MEMBER, "eu-west-1")}
    assert "Likely cause: The rule undrift-us-east-1-sqs is disabled." in checks.messages("failed", "events")
    assert "assumed-role/OrganizationAccountAccessRole/" in checks.messages("ok", "events", account=MEMBER)


@slow
@deployed(**WITH_MEMBER)
def test_a_listed_member_whose_role_cannot_be_assumed_is_skipped(selftest, world):
    def refuse(call):
        if call.operation == "AssumeRole" and call.params["RoleArn"].endswith("/ops"):
            raise AwsError("AccessDenied", status=403)

    world.cloud.before.append(refuse)
    checks = selftest("--member-role", "ops")

    assert "you could not assume ops" in checks.messages("skipped", "events", account=MEMBER)
    assert checks.messages("ok", "patterns", account=MEMBER)


@slow
@pytest.mark.parametrize("lost", [False, True])
def test_it_waits_for_events_that_are_late_or_lost(selftest, world, monkeypatch, lost):
    # An event's time is in whole seconds.
    delay_events(world, monkeypatch, 40, pace=lambda pause, late: 10 if late or lost else round(pause))
    route_events(world, lambda event, deliver: (lost and "changed-1" in json.dumps(event)) or deliver(event))
    checks = selftest("--timeout", "10m")

    assert "CloudTrail took 40s, and undrift 0s." in checks.messages("ok", "events")
    assert checks.messages("ok", "own-writes")


@slow
@deployed(kinds=("Role",))
@pytest.mark.parametrize("seconds", [10, 25, 70])
def test_the_delay_is_that_of_the_reverted_changes_own_event(selftest, world, monkeypatch, seconds):
    """The event of the create comes first and reverts the first change, and a recheck follows it."""
    delay_events(world, monkeypatch, seconds)
    said = selftest("--timeout", "10m").messages("ok", "events")
    assert seconds <= parse_duration(said.partition("CloudTrail took ")[2].partition(",")[0]) <= seconds + 6


@slow
@deployed(kinds=("Queue", "Role"))
@pytest.mark.parametrize("seconds", [0, 10])
def test_the_scratch_resources_are_not_reported_as_unmanaged(selftest, world, cli, declare, monkeypatch, seconds):
    apply(cli, declare, "Settings", "default", spec={"unmanaged": "report"})
    delay_events(world, monkeypatch, seconds)
    with world.cloud.recording() as calls:
        selftest("--timeout", "10m")
        for _ in range(40):
            connection.sleep(5)
    published = [call.params["MessageAttributes"] for call in calls if call.operation == "Publish"]
    assert {one["topic"]["StringValue"] for one in published} == {"repaired", "selftest"}
    assert "selftest" not in cli("status").out


@slow
def test_a_tool_that_tags_new_resources_is_not_taken_for_the_caller(selftest, world):
    def tag_first(call):
        if call.operation == "TagQueue" and "changed-1" in str(call.params):
            world.client("sqs", "tagger").tag_queue(QueueUrl=call.params["QueueUrl"], Tags={"owner": "you"})

    world.cloud.before.append(tag_first)
    assert "user/developer. CloudTrail took" in selftest().messages("ok", "events")


@slow
def test_a_wait_that_a_short_timeout_ended_says_so(selftest):
    failures = [one for one in selftest("--timeout", "0", code=1) if one["result"] == "failed"]
    assert {one["mend"].partition(":")[0] for one in failures} == {"The --timeout may be too short for AWS"}


@slow
def test_a_source_that_another_run_removes_at_the_same_time_is_no_failure(selftest, monkeypatch):
    def after_the_other(runtime, proposal, confirmations):
        monkeypatch.setattr(cleanup, "store_proposal", store_proposal)
        (run,) = SelfTests(runtime.store.table).all()
        store_proposal(runtime, cleanup.propose(runtime, Bundle(), run.name, command="delete"), confirmations)
        store_proposal(runtime, proposal, confirmations)

    monkeypatch.setattr(cleanup, "store_proposal", after_the_other)
    assert selftest().messages("ok", "cleanup")


@pytest.fixture
def hub_in_ireland(cloud, monkeypatch):
    """List it before `world`."""
    monkeypatch.setattr("undrift.sandbox.deployment.sandbox.HOME", Place(HOME.account, "eu-west-1"))
    monkeypatch.setattr(cloud, "session", partial(cloud.session, region="eu-west-1"))


@slow
@deployed(kinds=("Queue", "Role"), members=MemberScope(accounts=(MEMBER,)))
def test_a_hub_outside_us_east_1_gets_iams_events_from_there(hub_in_ireland, selftest, world):
    checks = selftest("--region", "eu-west-1")

    assert checks.names("skipped") == set()
    for account in (HOME.account, MEMBER):
        assert "Queue was reverted" in checks.messages("ok", "events", account=account, region="eu-west-1")
        assert "IAM Role was reverted" in checks.messages("ok", "events", account=account, region="us-east-1")


@slow
def test_a_change_that_a_sweep_reverted_first_is_made_again(selftest, world):
    held = []

    def delay_the_first(event, deliver):
        if held or "changed-1" not in json.dumps(event):
            return deliver(event)
        held.append(event)
        with silence_logs():
            world.sandbox.sweep()
        return deliver(event)

    route_events(world, delay_the_first)
    with world.cloud.recording() as calls:
        assert "reverted from its event" in selftest().messages("ok", "events")
    assert any("changed-2" in str(call.params) for call in calls if call.operation == "TagQueue")


@slow
def test_it_names_own_writes_that_come_back_and_a_queue_that_takes_anyones_messages(selftest, world):
    def unfiltered(event, deliver):
        if event["detail"].get("eventName") == "TagQueue":
            world.sandbox.queues.send(InternalQueue.WORK, event)

    route_events(world, unfiltered)
    for name in ("undrift-work", "undrift-shards", "undrift-notices"):
        world.client("sqs").set_queue_attributes(QueueUrl=url(world, name), Attributes={"Policy": ""})

    checks = selftest(code=1)

    assert "undrift's own TagQueue" in checks.messages("failed", "own-writes")
    assert "undrift-work, undrift-shards, undrift-notices accepted" in checks.messages("failed", "senders")


@slow
@pytest.mark.parametrize(
    ("world", "situation", "reason"),
    [
        ({"read_only": True}, None, "the deployment is read-only"),
        ({}, "pause", "repairs are paused"),
        ({}, "brake", "the brake is on"),
        ({}, {"brake": {"resources": 1}}, "could engage the brake"),
        ({}, {"trustedRoles": [{"role": role_arn("ops")}]}, "is a trusted role"),
    ],
    indirect=["world"],
)
def test_where_undrift_must_not_revert_only_the_event_is_tested(
    selftest, world, cli, declare, monkeypatch, situation, reason
):
    store = world.runtime.store
    if situation == "pause":
        assert cli("pause", "--all", "--for", "1h", "--reason", "Incident").code == 0
    elif situation == "brake":
        store.table.write(store.guards.engage_brake_write(world.clock.now))
    elif situation:
        apply(cli, declare, "Settings", "default", spec=situation)
    act_as(world, monkeypatch, "ops")

    checks = selftest()

    assert "arrived as an event" in checks.messages("ok", "events")
    assert reason in checks.messages("skipped", "events")
    assert bool(store.guards.read().brake.engaged) == (situation == "brake")


@slow
def test_a_role_whose_pipeline_would_take_in_the_scratch_resources_creates_none(
    selftest, world, cli, declare, monkeypatch
):
    apply(cli, declare, "Pipeline", "shop", spec={"roles": [role_arn("ci/deploy")]})
    act_as(world, monkeypatch, "deploy")
    assert "Pipeline shop would take in" in selftest().messages("skipped", "events")


@slow
@deployed(kinds=("SecurityGroup",))
def test_no_default_vpc_is_a_reason_to_skip(selftest, world):
    world.cloud.before.append(lambda call: call.operation == "DescribeVpcs" and call.answer({"Vpcs": []}))
    assert "has no default VPC" in selftest().messages("skipped", "events")


@slow
@pytest.mark.parametrize(
    ("person", "proven"), [(Person.VIEWER, set()), (Person.DEPLOYER, {"patterns", "actions", "sweep", "notices"})]
)
def test_what_the_caller_may_not_do_is_skipped(selftest, world, monkeypatch, person, proven):
    statements = person_statements(person, world.deployment, kinds=("Queue",))

    def authorize(call):
        for need in required_permissions(call) if call.caller.role_name == "person" else ():
            if not is_allowed(need, statements):
                raise AwsError("AccessDenied", f"Not authorized, because no identity-based policy allows {need}", 403)

    world.cloud.before.insert(0, authorize)
    act_as(world, monkeypatch, "person")
    checks = selftest()
    assert checks.names("ok") & OWN_CHECKS == proven
    assert checks.names("skipped") >= OWN_CHECKS - proven


@slow
def test_other_dead_letters_are_left_alone(selftest, world):
    def arrive(call):
        if call.operation == "Invoke" and b'"selftest"' in call.request.get_data():
            world.sandbox.queues.send(InternalQueue.DEAD, "someone else's")

    world.cloud.after.append(arrive)
    assert selftest().messages("ok", "dead-letters")
    world.clock.now += 10
    assert "already holds 1 message" in selftest().messages("skipped", "dead-letters")
    assert world.sandbox.queues.bodies(InternalQueue.DEAD) == ["someone else's"]


@slow
def test_a_message_that_is_never_dead_lettered_is_named_and_then_dropped(selftest, world):
    redrive = {"deadLetterTargetArn": f"arn:aws:sqs:us-east-1:{HOME.account}:undrift-dead-letters"}
    attributes = {"RedrivePolicy": json.dumps(redrive | {"maxReceiveCount": 1000})}
    world.client("sqs").set_queue_attributes(QueueUrl=url(world, "undrift-work"), Attributes=attributes)

    assert selftest(code=1).names("failed") == {"dead-letters"}
    assert not [body for body in world.sandbox.queues.bodies(InternalQueue.WORK) if '"until"' in body]


@slow
@deployed(slack_secret="slack")
def test_a_broken_channel_is_named_without_its_secret(selftest, world):
    world.client("secretsmanager").create_secret(Name="slack", SecretString="http://127.0.0.1:0/services/s3cr3t")
    checks = selftest(code=1)
    assert checks.messages("failed").startswith("The test notice did not reach slack: Slack could not be reached")
    assert "s3cr3t" not in json.dumps(checks)


def interrupt_after(world, operation, text, error=KeyboardInterrupt):
    """Raises in the command, once AWS has carried out that call."""

    def hook(call):
        if call.operation == operation and text in call.request.get_data() and call.caller.role_name == "person":
            world.cloud.after.remove(hook)
            raise error

    world.cloud.after.append(hook)


@pytest.mark.parametrize(
    ("operation", "text"),
    [
        pytest.param("CreateQueue", b"selftest", marks=slow),
        ("TagQueue", b"changed-1"),
        pytest.param("Invoke", b'"selftest"', marks=slow),
        pytest.param("PutItem", b"NOTICE#", marks=slow),
    ],
)
def test_ctrl_c_leaves_nothing(selftest, world, monkeypatch, operation, text):
    act_as(world, monkeypatch, "person")
    interrupt_after(world, operation, text)
    assert selftest(code=130).messages("ok", "cleanup")
    world.advance(60)
    assert leftovers(world) == []


@slow
def test_the_next_run_removes_what_a_killed_one_left_and_nothing_else(selftest, cli, world, monkeypatch):
    world.client("sqs").create_queue(QueueName="orders")
    act_as(world, monkeypatch, "person")
    interrupt_after(world, "TagQueue", b"changed-1")
    with monkeypatch.context() as killed:
        killed.setattr(cleanup, "remove", lambda *_: [])
        assert cli("selftest", "--yes").code == 130
    assert len(leftovers(world)) == 4  # the queue, its item, its source and the run

    assert "Nothing is left of the earlier self-test" in selftest().messages("ok", "cleanup")
    assert url(world, "orders")


@slow
def test_a_resource_that_cannot_be_deleted_is_named_and_removed_by_the_next_run(selftest, cli, world):
    world.cloud.fail("sqs", "DeleteQueue", "AccessDenied", status=403)
    result = cli("selftest", "--yes")
    assert (result.code, "The Queue undrift-selftest-" in result.out, len(leftovers(world))) == (1, True, 2)
    selftest()
