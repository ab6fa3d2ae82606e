"""The real `cdk bootstrap` and `cdk deploy`, and the bundled functions under their own roles."""

import json
import shlex
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import boto3
import pytest
from botocore.exceptions import ClientError

from tests.support.claim_samples import own
from tests.support.infra.ministack import ACCOUNT, REGION, bootstrapped, claims_api, clients_of, eventually
from tests.support.infra.tools import ROOT, cdk
from tests.support.kinds.example import allow
from undrift.aws.claims_api import ClaimsApiError
from undrift.deployment import Deployment, LambdaFunction
from undrift.engine.apply.apply import apply
from undrift.engine.apply.loading import load_for
from undrift.engine.runtime import Runtime
from undrift.place import Place

pytestmark = pytest.mark.slow

DEPLOYMENT = Deployment(Place(ACCOUNT, REGION))
GROUP, BUCKET, QUEUE = "example/SecurityGroup/web", "example/Bucket/assets", "example/Queue/orders"
SOURCE = "test.ec2"  # ministack refuses `aws.*` from a client, as AWS does
INTRUDER = f"arn:aws:iam::{ACCOUNT}:user/intruder"
OPERATORS = f"undrift:claimOperators=arn:aws:iam::{ACCOUNT}:role/ops"
TEAMS = ("alpha", "beta", "ops", "unlinked")  # the last is in the Namespace, and lacks the policy


class Deployed:
    def __init__(self):
        self.session = boto3.Session()
        self.client = self.session.client
        self.runtime = Runtime.connect(self.session, DEPLOYMENT, from_cli=True)
        self.store = self.runtime.store

    def unsettled(self):
        statuses = {address: self.store.resources.get(address).status for address in (GROUP, BUCKET, QUEUE)}
        return {address: status.reason for address, status in statuses.items() if status.state != "InSync"}

    def repair(self, address):
        return eventually(lambda: [entry for entry in self.store.history.of(address) if entry.action == "repaired"])[0]


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "cdk.json", project)
    shutil.copytree(ROOT / "desired_state", project / "desired_state")
    with bootstrapped(tmp_path_factory):
        app = shlex.join([sys.executable, str(Path(__file__).parents[1] / "support" / "infra" / "emulated_app.py")])
        cdk("deploy", "--app", app, "--require-approval", "never", "-c", OPERATORS, cwd=project)
        deployed = Deployed()
        eventually(lambda: not deployed.unsettled(), deployed.unsettled)
        yield deployed


def test_a_plain_deploy_loads_the_desired_state_and_the_worker_creates_it(deployed):
    bucket = f"example-assets-{ACCOUNT}-{REGION}"
    assert deployed.client("s3").get_bucket_versioning(Bucket=bucket)["Status"] == "Enabled"


def test_a_change_is_reverted_from_its_event(deployed):
    ec2, events = deployed.client("ec2"), deployed.client("events")
    pattern = json.loads(events.describe_rule(Name="undrift-ec2")["EventPattern"])
    events.put_rule(Name="undrift-ec2", EventPattern=json.dumps(pattern | {"source": [*pattern["source"], SOURCE]}))
    group = deployed.store.resources.get(GROUP).status.id
    ssh = {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[ssh])
    record = {
        "eventSource": "ec2.amazonaws.com",
        "eventName": "AuthorizeSecurityGroupIngress",
        "eventID": "5f0c0a52-0000-4000-8000-000000000001",
        "eventTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "awsRegion": REGION,
        "recipientAccountId": ACCOUNT,
        "userIdentity": {"type": "IAMUser", "arn": INTRUDER, "accountId": ACCOUNT},
        "requestParameters": {"groupId": group},
    }
    entry = {"Source": SOURCE, "DetailType": "AWS API Call via CloudTrail", "Detail": json.dumps(record)}
    events.put_events(Entries=[entry])

    repair = deployed.repair(GROUP)
    events.put_rule(Name="undrift-ec2", EventPattern=json.dumps(pattern))

    assert (repair.trigger, [actor.arn for actor in repair.actors]) == ("event", [INTRUDER])
    rules = ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"][0]["IpPermissions"]
    assert [rule["FromPort"] for rule in rules] == [443]


def test_a_change_with_no_event_is_reverted_by_the_sweep(deployed):
    sqs = deployed.client("sqs")
    url = sqs.get_queue_url(QueueName="example-orders")["QueueUrl"]
    public = {"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage", "Resource": "*"}
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": json.dumps({"Statement": [public]})})
    started = deployed.client("lambda").invoke(FunctionName=DEPLOYMENT.function(LambdaFunction.SWEEP), Payload=b"{}")
    assert "FunctionError" not in started, started["Payload"].read()

    assert deployed.repair(QUEUE).trigger == "sweep"
    attributes = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["Policy"]).get("Attributes", {})
    assert not attributes.get("Policy")


def test_not_even_an_administrator_can_send_the_worker_a_message(deployed):
    sqs = deployed.client("sqs")
    with pytest.raises(ClientError, match="AccessDenied"):
        sqs.send_message(QueueUrl=sqs.get_queue_url(QueueName="undrift-work")["QueueUrl"], MessageBody="{}")


def test_the_tick_runs_under_its_role(deployed):
    ticked = deployed.client("lambda").invoke(FunctionName=DEPLOYMENT.function(LambdaFunction.TICK), Payload=b"{}")
    assert "FunctionError" not in ticked, ticked["Payload"].read()


def test_doctor_finds_the_deployed_stack_matching_the_blueprint(deployed):
    from undrift.engine.runtime import Runtime
    from undrift.inspection.doctor import run_checks

    iam = deployed.client("iam")
    iam.create_user(UserName="viewer")
    iam.attach_user_policy(UserName="viewer", PolicyArn=f"arn:aws:iam::{ACCOUNT}:policy/{DEPLOYMENT.prefix}-viewer")
    key = iam.create_access_key(UserName="viewer")["AccessKey"]
    session = boto3.Session(key["AccessKeyId"], key["SecretAccessKey"])

    def checks(session, *results):
        found = run_checks(Runtime.connect(session, DEPLOYMENT, from_cli=True))
        return {one.check for one in found if one.status in results}

    # ministack has no trail, sends no canary back, and drops the table's backups. Nobody has subscribed.
    # It lacks the condition key events:source, so it denies the notifier's events.
    assert checks(deployed.session, "failed", "warning", "skipped") - {"alarms", "notices"} == {
        "trail",
        "canary",
        "table",
        "topic",
    }
    # It checks these three against another ARN or action than AWS does, such as rule/default/NAME.
    assert checks(session, "skipped") == {"canary", "rules", "functions", "alarms"}
    assert checks(session, "failed") - {"notices"} == {"trail"}


def test_the_self_test_passes_and_skips_only_what_ministack_lacks(deployed, capsys):
    from undrift.cli import main

    code = main(["selftest", "--yes", "--timeout", "2m", "--output", "json"])
    checks = json.loads(capsys.readouterr().out)["checks"]

    assert (code, [one for one in checks if one["result"] == "failed"]) == (0, [])
    # It has no CloudTrail events, and its simulator ignores the values that are given for conditions.
    assert {one["check"] for one in checks if one["result"] == "skipped"} <= {
        "trail",
        "events",
        "own-writes",
        "actions",
    }
    passed = {one["check"] for one in checks if one["result"] == "ok"}
    assert passed >= {"patterns", "actions", "sweep", "senders", "dead-letters", "notices", "cleanup"}
    assert not [address for address in deployed.store.resources.all() if "selftest" in address]
    assert not [url for url in deployed.client("sqs").list_queues()["QueueUrls"] if "selftest" in url]


def test_a_team_claims_a_queue_through_the_endpoint_with_no_other_right(deployed, tmp_path):
    iam, trust = deployed.client("iam"), allow("sts:AssumeRole", Principal={"AWS": ACCOUNT})
    roles = {name: iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"] for name in TEAMS}
    for name in TEAMS[:-1]:
        iam.attach_role_policy(RoleName=name, PolicyArn=f"arn:aws:iam::{ACCOUNT}:policy/{DEPLOYMENT.prefix}-claimant")
    terms = {"roles": [roles["alpha"], roles["unlinked"]], "claims": {"WorkQueue": {"max": 1}}}
    (tmp_path / "team.json").write_text(json.dumps(own("Namespace", "alpha", terms)))
    apply(deployed.runtime, load_for(deployed.runtime, [tmp_path]), "teams")

    def endpoint(role):
        clients = clients_of(roles[role], DEPLOYMENT)
        return claims_api(clients, found_by=deployed.runtime.clients if role == "unlinked" else clients)

    path, alpha = ("namespaces", "alpha", "claims", "mail"), endpoint("alpha")
    claim = {"apiVersion": "platform.example.org/v1", "kind": "WorkQueue", "metadata": {"name": "mail"}}
    assert alpha.call("PUT", *path, body=claim | {"spec": {"visibilityTimeout": 45}})["stored"]
    eventually(lambda: alpha.call("GET", *path)["state"] == "InSync", lambda: alpha.call("GET", *path)["reason"])

    details = json.loads(
        deployed.client("secretsmanager").get_secret_value(SecretId="undrift/alpha/mail")["SecretString"]
    )
    assert details == endpoint("ops").call("GET", *path)["outputs"]
    sqs = deployed.client("sqs")
    url = sqs.get_queue_url(QueueName=details["arn"].rpartition(":")[2])["QueueUrl"]
    assert sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["VisibilityTimeout"] == "45"
    for role, why in (("beta", "No Namespace lists"), ("unlinked", "needs the policy")):
        with pytest.raises(ClaimsApiError, match=why):
            endpoint(role).call("GET", *path)


def test_iam_is_enforced_so_a_worker_without_its_kinds_policy_cannot_repair(deployed):
    iam, role = deployed.client("iam"), DEPLOYMENT.role(LambdaFunction.WORKER)
    for policy in iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]:
        iam.detach_role_policy(RoleName=role, PolicyArn=policy["PolicyArn"])
    bucket, s3 = f"example-assets-{ACCOUNT}-{REGION}", deployed.client("s3")
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Suspended"})
    deployed.client("lambda").invoke(FunctionName=DEPLOYMENT.function(LambdaFunction.SWEEP), Payload=b"{}")

    eventually(lambda: "AccessDenied" in deployed.store.resources.get(BUCKET).status.reason)

    assert s3.get_bucket_versioning(Bucket=bucket)["Status"] == "Suspended"
