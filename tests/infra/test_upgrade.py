"""Deploys the release on ministack, uses it, and deploys this version over it."""

import json
import shlex
import shutil
import sys
from types import SimpleNamespace

import boto3
import pytest

from tests.support.claim_samples import own
from tests.support.infra.ministack import ACCOUNT, REGION, bootstrapped, claims_api, clients_of, eventually
from tests.support.infra.release import Release
from tests.support.infra.tools import OFFLINE, ROOT, cdk
from tests.support.kinds.example import allow
from undrift.cli import main
from undrift.deployment import Deployment, LambdaFunction
from undrift.engine.runtime import Runtime
from undrift.infra import bundle
from undrift.place import Place

pytestmark = pytest.mark.slow

DEPLOYMENT = Deployment(Place(ACCOUNT, REGION))
BUCKET, PAUSED, APPLIED = "example/Bucket/assets", "example/Queue/orders", "default/Queue/jobs"
CLAIM = ("namespaces", "alpha", "claims", "mail")


def claim(timeout):
    head = {"apiVersion": "platform.example.org/v1", "kind": "WorkQueue", "metadata": {"name": "mail"}}
    return head | {"spec": {"visibilityTimeout": timeout}}


def use_the_release(release, runtime, folder):
    """Adds a source, a claim and a pause to what the deploy loaded. Returns the team's client."""
    iam, trust = boto3.Session().client("iam"), allow("sts:AssumeRole", Principal={"AWS": ACCOUNT})
    role = iam.create_role(RoleName="alpha", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    iam.attach_role_policy(RoleName="alpha", PolicyArn=f"arn:aws:iam::{ACCOUNT}:policy/{DEPLOYMENT.prefix}-claimant")
    (folder / "team.json").write_text(
        json.dumps(own("Namespace", "alpha", {"roles": [role], "claims": {"WorkQueue": {"max": 1}}}))
    )
    (folder / "jobs.json").write_text(json.dumps(own("Queue", "jobs", {"visibilityTimeout": 60})))
    release.cli("apply", folder, "--source", "teams", "--yes")
    team = claims_api(clients_of(role, DEPLOYMENT), found_by=runtime.clients)
    assert team.call("PUT", *CLAIM, body=claim(45))["stored"]
    items = runtime.store.resources.all
    eventually(lambda: all(item.status.state == "InSync" for item in items().values()), items)
    release.cli("pause", PAUSED, "--for", "2h", "--reason", "an incident")
    return team


def snapshot(runtime, team):
    store, client = runtime.store, boto3.Session().client
    table, items = client("dynamodb").describe_table(TableName=DEPLOYMENT.table)["Table"], store.resources.all()
    found = team.call("GET", *CLAIM)
    return SimpleNamespace(
        table=(table["TableId"], table["CreationDateTime"]),
        resources={address: (item.manifest, item.status.id, item.status.outputs) for address, item in items.items()},
        history={entry.id for address in items for entry in store.history.of(address)},
        claim=(found["state"], found["outputs"]),
        pauses=store.guards.read().pauses,
        sync="undrift-sync" in {one["FunctionName"] for one in client("lambda").list_functions()["Functions"]},
    )


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    release, project = Release.extract(tmp_path_factory.mktemp("release")), tmp_path_factory.mktemp("project")
    shutil.copy(release.checkout / "cdk.json", project)
    shutil.copytree(release.checkout / "desired_state", project / "desired_state")
    with bootstrapped(tmp_path_factory) as environment:
        for name, value in OFFLINE.items():
            environment.setenv(name, value)
        # The release needs no library that this version lacks, so `make tools` has fetched them all.
        app = [sys.executable, ROOT / "tests/support/infra/any_version_app.py", bundle.libraries(bundle.this_machine())]
        deploy = ("deploy", "--app", shlex.join(map(str, app)), "--require-approval", "never")
        cdk(*deploy, cwd=project, env=release.environment)
        runtime = Runtime.connect(boto3.Session(), DEPLOYMENT, from_cli=True)
        team = use_the_release(release, runtime, tmp_path_factory.mktemp("teams"))
        before = snapshot(runtime, team)
        cdk(*deploy, "-c", "undrift:sweepInterval=30m", cwd=project)
        yield SimpleNamespace(before=before, after=snapshot(runtime, team), store=runtime.store, team=team)


def timeout_of(queue, change_to=None):
    sqs = boto3.Session().client("sqs")
    url = sqs.get_queue_url(QueueName=queue)["QueueUrl"]
    if change_to:
        sqs.set_queue_attributes(QueueUrl=url, Attributes={"VisibilityTimeout": str(change_to)})
    return int(sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["VisibilityTimeout"])


def invoke(function):
    reply = boto3.Session().client("lambda").invoke(FunctionName=DEPLOYMENT.function(function), Payload=b"{}")
    assert "FunctionError" not in reply, reply["Payload"].read()


def test_the_table_is_the_same_one_and_all_that_it_held_opens(upgraded):
    before, after = upgraded.before, upgraded.after
    assert (before.sync, after.sync) == (False, True)  # a function that only this version has
    assert after.table == before.table
    assert after.resources == before.resources
    assert before.resources.keys() > {BUCKET, PAUSED, APPLIED}
    assert after.history >= before.history > set()
    assert (after.claim, before.claim[0]) == (before.claim, "InSync")
    assert (after.pauses, [pause.reason for pause in before.pauses]) == (before.pauses, ["an incident"])


def test_drift_is_repaired_except_under_the_pause_until_that_is_ended(upgraded):
    timeout_of("jobs", change_to=5), timeout_of("example-orders", change_to=5)
    assert main(["sweep"]) == 0

    eventually(lambda: timeout_of("jobs") == 60)
    eventually(lambda: upgraded.store.resources.get(PAUSED).status.drift)
    assert (upgraded.store.resources.get(PAUSED).status.state, timeout_of("example-orders")) == ("Paused", 5)
    assert main(["resume", PAUSED]) == 0
    eventually(lambda: timeout_of("example-orders") == 60)


def test_the_claim_can_be_changed_and_keeps_its_queue(upgraded):
    queue = upgraded.before.claim[1]["arn"].rpartition(":")[2]
    assert timeout_of(queue) == 45
    assert upgraded.team.call("PUT", *CLAIM, body=claim(90))["stored"]
    eventually(lambda: timeout_of(queue) == 90)


def test_an_option_that_the_release_lacked_reaches_the_tick(upgraded):
    invoke(LambdaFunction.TICK)
    assert upgraded.store.health.heartbeat().sweep_minutes == 30
