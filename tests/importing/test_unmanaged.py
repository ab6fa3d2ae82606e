"""`undrift unmanaged`, and the notices of `unmanaged: report`."""

import json
from itertools import permutations

import pytest

from tests.support.engine_harness import manifest, queue, settings
from tests.support.importing.account import ADMINISTRATOR
from tests.support.pipeline_samples import pipeline
from tests.support.world import World
from undrift.engine.notices import delivery, eventbridge, text
from undrift.engine.notices.channels import Channel
from undrift.store.inbox import Actor, WriteEvent
from undrift.store.unmanaged import UnmanagedStatus

DEV = "arn:aws:sts::123456789012:assumed-role/dev/session"


@pytest.fixture
def world(cloud):
    return World(cloud, kinds=("Bucket", "Queue", "SecurityGroup", "User"))


@pytest.fixture
def notices(world, monkeypatch):
    """Turns the setting on, and collects the notices about unmanaged resources as they are delivered."""
    delivered = []
    collect = Channel("test", lambda runtime, notice: notice.topic == "unmanaged" and delivered.append(notice))
    monkeypatch.setattr(delivery, "deliveries", lambda runtime, notice: [(collect, notice)])
    world.apply(settings(unmanaged="report"), source="settings")
    return delivered


def wait(world, seconds=60):
    world.drain()
    world.advance(seconds)


def new_group(world, name="debug", role="dev"):
    return world.client("ec2", role).create_security_group(GroupName=name, Description=name)["GroupId"]


def open_port(world, port=22, role="dev", **group):
    rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    world.client("ec2", role).authorize_security_group_ingress(IpPermissions=[rule], **group)


def make_public(world, bucket):
    statement = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::{bucket}/*"}
    world.client("s3", "dev").delete_public_access_block(Bucket=bucket)
    world.client("s3", "dev").put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Statement": [statement]}))


def listed(cli, *arguments):
    result = cli("unmanaged", *arguments, "-o", "json")
    assert (result.code, list(result.json)) == (0, ["resources"]), result.err
    return {one["id"]: one for one in result.json["resources"]}


@pytest.mark.parametrize("later", [pytest.param(False, marks=pytest.mark.slow), True])
def test_an_open_group_an_administrator_and_a_public_bucket_each_earn_one_notice(cli, world, notices, later):
    iam, created = world.client("iam", "dev"), world.clock.now
    group = new_group(world)
    iam.create_user(UserName="mallory")
    world.client("s3", "dev").create_bucket(Bucket="leaky")
    if later:
        wait(world)
        assert notices == []
    open_port(world, GroupId=group)
    iam.attach_user_policy(UserName="mallory", PolicyArn=ADMINISTRATOR)
    make_public(world, "leaky")
    with world.cloud.recording() as calls:
        wait(world)
    open_port(world, 3389, GroupId=group)
    wait(world)
    wait(world, 86_400)

    assert sorted(one.resource for one in notices) == ["leaky", "mallory", group]
    assert {actor.arn for one in notices for actor in one.actors} == {DEV}
    on_resources = {call.operation for call in calls if call.service in ("ec2", "iam", "s3")}
    assert on_resources
    assert all(name.startswith(("Get", "List", "Describe", "Head")) for name in on_resources)
    found = listed(cli)
    assert found.keys() == {"leaky", "mallory", group}
    assert found["mallory"] == {
        "kind": "User",
        "id": "mallory",
        "account": "123456789012",
        "region": "us-east-1",
        "creator": DEV,
        "created": text.format_time(created),
        "flags": ["managedPolicies: AdministratorAccess grants administrator access"],
    }
    assert all(one["creator"] == DEV and one["flags"] for one in found.values())
    event = eventbridge.detail(next(one for one in notices if one.resource == "leaky"), world.deployment)
    assert (event["kind"], event["opensAccess"], "namespace" in event) == ("Bucket", True, False)
    assert event["headline"] == "Access is open. Bucket leaky is not managed, and was left as it is"


@pytest.mark.slow
def test_it_lists_what_import_live_would_less_what_a_source_owns_and_says_what_it_could_not_read(cli, world):
    world.apply(queue("kept") + queue("released"))
    world.settle()
    world.apply(queue("kept"))
    world.settle()
    open_port(world, GroupId=(group := new_group(world)))
    world.client("s3").create_bucket(Bucket="adopted")
    world.apply(manifest("Bucket", "adopted", {"adopt": True}), source="not-bound-yet")

    found = listed(cli)
    assert [(one["kind"], one["creator"]) for one in found.values()] == [("Queue", None), ("SecurityGroup", None)]
    flagged = cli("import", "live", "--id", group, "--kind", "SecurityGroup", "--out", "x", "-o", "json").json[
        "flagged"
    ]
    assert found[group]["flags"] == [f"{one['field']}: {one['reason']}" for one in flagged] != []
    assert listed(cli, "--flagged").keys() == listed(cli, "--kind", "securitygroup").keys() == {group}
    only_unflagged = cli("unmanaged", "--flagged", "--kind", "Queue").out
    assert ("1 without a flag is not listed." in only_unflagged, "To manage one" in only_unflagged) == (True, False)
    assert listed(cli, "--kind", "Queue", "--in-region", "eu-west-1") == {}
    assert "did you mean" in cli("unmanaged", "--kind", "Buckit").err.lower()

    world.cloud.fail("sqs", "ListQueues", "AccessDenied")
    result = cli("unmanaged")
    assert (result.code, group in result.out, "among those that could be read" in result.out) == (1, True, True)
    assert "Not read: Every Queue in 123456789012 us-east-1" in result.err


def test_without_the_setting_an_event_costs_one_table_read(world):
    new_group(world)
    with world.cloud.recording() as calls:
        world.drain()
    assert [call.operation for call in calls if call.service == "dynamodb"] == ["BatchGetItem"]


def test_an_old_resource_earns_a_notice_only_when_an_event_opens_it(world, notices):
    world.events = False
    quiet, opened = new_group(world, "quiet"), new_group(world, "opened")
    open_port(world, GroupId=quiet)
    world.events = True
    world.client("ec2").create_tags(Resources=[quiet], Tags=[{"Key": "a", "Value": "b"}])
    open_port(world, GroupId=opened)
    wait(world)

    assert [one.resource for one in notices] == [opened]
    assert [item.status.creator for item in world.runtime.store.unmanaged.all()] == [None]


def test_access_whose_event_was_lost_is_found_and_the_record_goes_with_the_resource(world, notices):
    store, ec2 = world.runtime.store, world.client("ec2")
    silent, announced = new_group(world, "silent"), new_group(world, "announced")
    wait(world)
    ec2.delete_security_group(GroupId=announced)
    world.drain()
    world.events = False
    open_port(world, GroupId=silent)
    wait(world)
    assert [one.resource for one in notices] == [item.resource.id for item in store.unmanaged.all()] == [silent]

    ec2.delete_security_group(GroupId=silent)
    wait(world, 600)
    assert store.unmanaged.all() == []


def test_what_an_apply_or_a_pipeline_is_about_to_manage_earns_no_notice(world, notices):
    world.client("s3").create_bucket(Bucket="states")
    admin = manifest("User", "admin", managedPolicies=[ADMINISTRATOR])
    world.apply(admin + pipeline() + pipeline("scripts", None, roles=["arn:aws:iam::123456789012:role/scripts"]))
    world.settle()
    open_port(world, role="scripts", GroupId=new_group(world, "scripted", "scripts"))
    open_port(world, role="atlantis", GroupId=(stray := new_group(world, "stray", "atlantis")))
    open_port(world, GroupId=(adopted := new_group(world, "adopted")))
    world.apply(manifest("SecurityGroup", "adopted", {"adopt": adopted}, description="adopted"), source="adopting")
    wait(world)
    wait(world)
    assert notices == []

    wait(world, 3600)  # it never entered the pipeline's state
    assert [one.resource for one in notices] == [stray]
    assert {item.resource.id for item in world.runtime.store.unmanaged.all()} == {stray, "states"}


def test_the_creator_is_that_of_the_newest_resource_whatever_the_order_of_events():
    def event(time, **what):
        return WriteEvent(actor=Actor(arn=f"at{time}", event_name="E", time=time), fields=["*"], **what)

    events = [event(1, creates=True), event(2, deletes=True), event(3, creates=True), event(4, creates=True)]
    assert {UnmanagedStatus().after(order).creator.arn for order in permutations(events)} == {"at3"}
