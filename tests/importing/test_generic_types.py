"""Imports of the types that have no native kind: which are taken, as what, and which properties are enforced."""

import json
from pathlib import Path

import pytest

from tests.support.cloud_control import ControlClient
from tests.support.importing import streams
from tests.support.importing.account import folder_text, manifests
from tests.support.importing.streams import CLICKS, STREAM
from tests.support.importing.terraform_states import project, queue, stream
from tests.support.world import World
from undrift.engine.apply.apply import apply
from undrift.manifests.loading import load
from undrift.sandbox.cloud.call import AwsError
from undrift.sandbox.cloud.loopback import HOME

TERRAFORM = ("import", "terraform", "infra", "--out", "out")
LIVE = ("import", "live", "--out", "out")
JSON = ("--output", "json")
ROUTE = "AWS::ApiGatewayV2::Route"


def clicks():
    return manifests()[f"{STREAM}/clicks"]


def deny_cloud_control(cloud):
    def deny(call):
        if call.service == "cloudcontrol":
            raise AwsError("AccessDeniedException")

    cloud.before.append(deny)


@pytest.fixture
def shop(aws, offline):
    aws.queue("orders")
    streams.create(aws, hours=48, team="shop", scanner="today")
    project(queue("orders"), stream("clicks", 48, tags={"team": "shop"}))


def test_with_no_deployment_a_stream_is_not_read_and_the_output_names_its_type(shop, undrift, cloud):
    with cloud.recording() as calls:
        ran = undrift(*TERRAFORM, *JSON)

    assert (ran.code, list(manifests())) == (0, ["Queue/orders"])
    assert (ran.json["unlistedTypes"], ran.json["coverage"]["notSeen"]) == ({STREAM: 1}, 1)
    assert [call for call in calls if call.service == "cloudcontrol"] == []
    assert f"undrift:kinds and deploy\n  {STREAM}: 1" in undrift(*TERRAFORM).out


def test_protect_mode_is_not_suggested_for_types_that_it_never_repairs(shop, undrift):
    ran = undrift(*LIVE, "--kind", STREAM)
    assert (list(manifests()), "--mode protect" in ran.out) == ([f"{STREAM}/clicks"], False)


def test_only_what_the_state_confirms_is_enforced_and_a_later_import_keeps_the_type(shop, undrift):
    ran = undrift(*TERRAFORM, "--all-types", *JSON)

    assert (ran.code, ran.json["flagged"], ran.json["unsupported"]) == (0, [], {})
    assert f"List {STREAM} in undrift:kinds" in ran.out
    assert clicks().spec["RetentionPeriodHours"] == 48
    assert clicks().spec["Tags"] == [{"Key": "team", "Value": "shop"}]
    assert clicks().control.adopt == "clicks"
    assert clicks().control.observe == ("DesiredShardLevelMetrics", "MaxRecordSizeInKiB")
    assert undrift("check", "out").code == 0
    assert {one["change"] for one in undrift(*TERRAFORM, *JSON).json["resources"]} == {"unchanged"}
    undrift(*TERRAFORM, "--mode", "enforce")
    assert clicks().control.mode == "enforce"


@pytest.mark.parametrize(("in_state", "configured"), [(24, 24), (48, 24)])
def test_a_value_that_the_state_or_the_configuration_contradicts_is_flagged_and_observed(
    shop, undrift, in_state, configured
):
    hcl = f'resource "aws_kinesis_stream" "clicks" {{\n  retention_period = {configured}\n}}'
    project(stream("clicks", in_state), hcl=hcl)

    ran = undrift(*TERRAFORM, "--kind", STREAM, *JSON)

    assert [one["field"] for one in ran.json["flagged"]] == ["RetentionPeriodHours"]
    assert "RetentionPeriodHours" in clicks().control.observe


def test_what_terraform_ignores_is_not_enforced(shop, undrift):
    ignoring = 'lifecycle {\n ignore_changes = [shard_count, tags["scanner"]]\n}'
    tags = {"team": "shop", "scanner": "today"}
    project(stream("clicks", 48, tags=tags), hcl=f'resource "aws_kinesis_stream" "clicks" {{\n{ignoring}\n}}')

    undrift(*TERRAFORM, "--kind", STREAM)

    assert clicks().control.ignore == ("ShardCount",)
    assert clicks().spec["Tags"] == [{"Key": "team", "Value": "shop"}]


def test_a_sensitive_value_is_left_out_whatever_the_property_is_called(aws, undrift):
    streams.create(aws, hours=48, hook="t0ps3cret")
    hidden = {"settings": [{"document": json.dumps({"hook": "t0ps3cret"})}]}
    tags = {"hook": "t0ps3cret"}
    project(stream("clicks", 48, tags=tags, sensitive=["retention_period", "settings"], **hidden))

    ran = undrift(*TERRAFORM, "--kind", STREAM)

    assert {"RetentionPeriodHours", "Tags"}.isdisjoint(clicks().spec)
    assert "t0ps3cret" not in folder_text() + ran.out


def test_a_resource_with_the_name_and_another_arn_is_not_adopted(shop, undrift):
    other = f"arn:aws:kinesis:{HOME.region}:{HOME.account}:stream/other"
    project(queue("orders"), stream("clicks", arn=other), stream("gone"), stream("", label="nameless"))

    ran = undrift(*TERRAFORM, "--all-types", *JSON)

    assert (ran.code, list(manifests())) == (0, ["Queue/orders"])
    assert sorted(one["reason"] for one in ran.json["skipped"]) == [
        f"Cloud Control finds no {STREAM} gone",
        f"its identifier as an {STREAM} is not known",
        f"the {STREAM} clicks has another ARN than the state",
    ]


def test_a_denied_read_fails_the_import_only_if_the_type_was_asked_for_by_name(shop, undrift, cloud):
    deny_cloud_control(cloud)

    ran = undrift(*TERRAFORM, "--all-types", *JSON)

    assert (ran.code, list(manifests()), ran.json["coverage"]["notSeen"]) == (0, ["Queue/orders"], 1)
    assert "AccessDenied" in ran.json["skipped"][0]["reason"]
    assert undrift(*TERRAFORM, "--kind", STREAM).code == 1


def test_a_deleted_streams_manifest_is_removed(shop, undrift, aws):
    undrift(*TERRAFORM, "--all-types")
    aws.kinesis.delete_stream(StreamName="clicks")
    project(queue("orders"))

    assert undrift(*TERRAFORM, *JSON).json["removed"] == [CLICKS]


def test_import_live_lists_a_type_and_filters_it_by_tag(shop, undrift, aws):
    streams.create(aws, "views")

    assert undrift(*LIVE, "--kind", STREAM.lower(), "--tag", "team=shop").code == 0
    assert list(manifests()) == [f"{STREAM}/clicks"]
    assert clicks().control.observe == ()


def test_a_type_that_needs_its_parents_id_is_imported_by_id(undrift, cloud):
    control = ControlClient(cloud)
    api = control.create("AWS::ApiGatewayV2::Api", Name="shop", ProtocolType="HTTP")
    route = control.create(ROUTE, ApiId=api, RouteKey="GET /")

    refused = undrift(*LIVE, "--kind", ROUTE)

    assert refused.code == 1
    assert "only with its parent's ApiId" in refused.err
    assert "--id 'ApiId|RouteId'" in refused.err
    assert [one["id"] for one in undrift(*LIVE, "--kind", ROUTE, "--id", route, *JSON).json["resources"]] == [route]


@pytest.mark.parametrize(
    ("name", "advice"), [("AWS::S3::BucketPolicy", "--kind Bucket"), ("AWS::Kinesis::Steam", STREAM)]
)
def test_a_wrong_type_gets_advice(undrift, name, advice):
    ran = undrift(*LIVE, "--kind", name)

    assert (ran.code, advice in ran.err) == (1, True)


def test_a_generic_type_refers_to_other_resources_and_a_native_kind_does_not_refer_to_it(aws, undrift):
    streams.create(aws)
    arn = f"arn:aws:kinesis:{HOME.region}:{HOME.account}:stream/clicks"
    allow = {"Statement": [{"Effect": "Allow", "Action": "kinesis:PutRecord", "Resource": arn}]}
    aws.role("flow")
    aws.iam.put_role_policy(RoleName="flow", PolicyName="put", PolicyDocument=json.dumps(allow))
    definition = json.dumps({"StartAt": "a", "States": {"a": {"Type": "Succeed", "Comment": "${literal}"}}})
    role = f"arn:aws:iam::{HOME.account}:role/flow"
    aws.stepfunctions.create_state_machine(name="flow", definition=definition, roleArn=role)

    undrift(*LIVE, "--kind", "Role", "--kind", STREAM, "--kind", "AWS::StepFunctions::StateMachine")

    assert manifests()["AWS::StepFunctions::StateMachine/flow"].spec["RoleArn"] == "${Role.flow.arn}"
    assert arn in json.dumps(manifests()["Role/flow"].spec)
    assert undrift("check", "out").code == 0


def test_a_template_says_what_is_desired(aws, undrift):
    properties = {"Name": "clicks", "ShardCount": 1, "RetentionPeriodHours": 48}
    template = {"Resources": {"clicks": {"Type": STREAM, "Properties": properties}}}
    aws.cloudformation.create_stack(StackName="Shop", TemplateBody=json.dumps(template))
    streams.retain(aws, 72)

    ran = undrift("import", "cloudformation", "Shop", "--out", "out", "--all-types", *JSON)

    assert [one["field"] for one in ran.json["flagged"]] == ["RetentionPeriodHours"]
    assert (clicks().spec["RetentionPeriodHours"], clicks().control.observe) == (48, ())


def test_a_stack_of_generic_types_imports_whole_and_in_sync(aws, undrift):
    put = {"Effect": "Allow", "Action": "kinesis:PutRecord", "Resource": {"Fn::GetAtt": ["clicks", "Arn"]}}
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "states.amazonaws.com"}}
    policies = [{"PolicyName": "put", "PolicyDocument": {"Statement": [put]}}]
    resources = {
        "clicks": (STREAM, {"Name": "clicks", "ShardCount": "1"}),
        "flow": ("AWS::IAM::Role", {"AssumeRolePolicyDocument": {"Statement": [trust]}, "Policies": policies}),
        "api": ("AWS::ApiGatewayV2::Api", {"Name": "shop", "ProtocolType": "HTTP"}),
        "home": (ROUTE, {"ApiId": {"Fn::GetAtt": ["api", "ApiId"]}, "RouteKey": "GET /"}),
        "address": ("AWS::EC2::EIP", {"Domain": "vpc"}),
    }
    template = {"Resources": {name: {"Type": type, "Properties": one} for name, (type, one) in resources.items()}}
    aws.cloudformation.create_stack(StackName="Shop", TemplateBody=json.dumps(template))

    ran = undrift("import", "cloudformation", "Shop", "--out", "out", "--all-types", *JSON)

    assert (ran.json["skipped"], ran.json["flagged"]) == ([], [])
    assert {one.name: one.control.observe for one in manifests().values()} == dict.fromkeys(resources, ())
    assert undrift("check", "out").code == 0


@pytest.mark.parametrize("writable", [False, True])
def test_a_native_change_to_a_stream_is_reported_with_its_caller_and_reverted_once_its_type_is_writable(
    shop, undrift, aws, cloud, writable
):
    world = World(cloud, kinds=("Queue", STREAM), writable_types=[STREAM] * writable)
    world.advance(1)  # the first tick tells the command line which types are listed
    undrift(*TERRAFORM, "--mode", "enforce")
    apply(world.runtime, load([Path("out")], home=HOME).bundle, "shop")
    world.settle()

    world.client("kinesis", "intern").decrease_stream_retention_period(StreamName="clicks", RetentionPeriodHours=24)
    world.settle()

    expected = (48, "InSync") if writable else (24, "Drifted")
    assert (streams.retention(aws), world.item(CLICKS).status.state) == expected
    assert "intern" in undrift("history", CLICKS).out
