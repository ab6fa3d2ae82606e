"""The viewer, on-call and deployer policies allow exactly their commands, by the sandbox's permission checker."""

from tests.support.claim_samples import QUEUE as SENT
from tests.support.claim_samples import claim, composition, own, text, xrd
from tests.support.cli import act_as
from tests.support.shop_estate import ORDERS, QUEUE, set_timeout
from undrift.blueprint.arns import Arns
from undrift.blueprint.iam.user_policies import Person, person_statements
from undrift.deployment import Deployment
from undrift.sandbox.cloud.loopback import HOME
from undrift.sandbox.deployment.permissions import RequiredPermission, is_allowed, required_permissions
from undrift.sandbox.deployment.stack_resources import create_stack_resources
from undrift.store.layout import Family

VIEWER, ON_CALL, DEPLOYER = Person


def test_each_command_is_allowed_to_its_person_and_to_nobody_with_fewer_permissions(cli, world, declare, monkeypatch):
    create_stack_resources(world.sandbox)
    act_as(world, monkeypatch, "person")
    policies = {person: person_statements(person, world.deployment, kinds=("Queue",)) for person in Person}
    used = {person: set() for person in Person}

    def least_privileged(*arguments, optional=None):
        """The first person whose policy grants every call that the command makes."""
        with world.cloud.recording() as calls:
            result = cli(*arguments)
        assert result.code in (0, 2), result.out + result.err
        own = [call for call in calls if call.caller.role_name == "person" and call.service != optional]
        asked = [need for call in own for need in required_permissions(call)]
        allowed = [person for person in Person if all(is_allowed(need, policies[person]) for need in asked)]
        assert allowed == list(Person)[-len(allowed) :], [
            str(n) for n in asked if not is_allowed(n, policies[DEPLOYER])
        ]
        used[allowed[0]] |= {need.action for need in asked}
        return allowed[0]

    declare(QUEUE)
    assert [least_privileged("plan"), least_privileged("apply", "--yes", "--wait"), least_privileged("check")] == [
        DEPLOYER
    ] * 3
    set_timeout(world, 5)
    world.advance(1)
    # It tries to read the resource, and manages without.
    assert least_privileged("undo", ORDERS, "--yes", optional="sqs") == ON_CALL
    incident = [
        ("resume", ORDERS),
        ("pause", "--all", "--for", "2h", "--reason", "Incident"),
        ("sweep", "--wait"),
    ]
    assert [least_privileged(*command) for command in incident] == [ON_CALL] * 3
    world.client("secretsmanager").create_secret(Name="undrift-slack/team", SecretString="unused")
    world.apply(text(own("Namespace", "team", {"slackSecret": "undrift-slack/team"})), source="teams")
    watching = [("status",), ("history",), ("export", "--out", "out"), ("report", "--out", "r.html"), ("doctor",)]
    assert [least_privileged(*command) for command in watching] == [VIEWER] * 5
    earlier = [("revisions",), ("status", "--at", "0s"), ("export", "--out", "then", "--at", "0s")]
    assert [least_privileged(*command) for command in earlier] == [VIEWER] * 3
    first = world.runtime.store.sources.head("default").revision
    assert least_privileged("rollback", "--source", "default", "--to", first, "--yes") == DEPLOYER
    set_timeout(world, 7)
    world.drain()
    assert least_privileged("accept", ORDERS, "--yes") == DEPLOYER
    set_timeout(world, 9)
    assert least_privileged("repair", ORDERS, "--yes") == DEPLOYER
    template = '{"Resources": {"Jobs": {"Type": "AWS::SQS::Queue"}}}'
    world.client("cloudformation").create_stack(StackName="jobs", TemplateBody=template)
    importing = [
        ("import", "live", "--kind", "Queue", "--out", "live"),
        ("import", "cloudformation", "jobs", "--out", "stack"),
        ("handover", "--source", "jobs", "--cloudformation", "jobs", "--", "true"),
    ]
    assert [least_privileged(*command) for command in importing] == [DEPLOYER] * 3
    assert least_privileged("unmanaged", "--kind", "Queue") == DEPLOYER
    assert least_privileged("resume", "--all") == ON_CALL
    world.apply(text(xrd(), composition(SENT), claim()), source="claims")
    world.apply(text(xrd(), composition(SENT, maps={"new": {}}), claim()), source="claims")
    assert least_privileged("promote", "--all", "--yes") == DEPLOYER
    assert least_privileged("delete", "--source", "default", "--yes", "--allow", "empty") == DEPLOYER

    # Only a deployed role has managed policies to read, and only a deployment with members has a bus and a StackSet.
    spare = {action for one in policies[VIEWER] for action in one["Action"]} - used[VIEWER] - used[ON_CALL]
    of_members = {
        "events:DescribeEventBus",
        "cloudformation:ListStackInstances",
        "organizations:ListDelegatedAdministrators",
    }
    assert spare == {"iam:GetPolicy", "iam:GetPolicyVersion", *of_members}


def test_on_call_can_write_pauses_and_commands_but_no_desired_state_or_history():
    def writable(person):
        statements = person_statements(person, Deployment(HOME), kinds=("Queue",))
        table = Arns(Deployment(HOME)).table
        return {
            family
            for family in Family
            for action in ("PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem")
            if is_allowed(
                RequiredPermission(f"dynamodb:{action}", table, {"dynamodb:LeadingKeys": [family]}), statements
            )
        }

    assert (writable(VIEWER), writable(ON_CALL)) == (set(), {Family.GUARD, Family.ORDER})
