"""A large plan counts the adoptions that change nothing, and lists everything else."""

import json
import re

import pytest

from tests.support.engine_harness import manifest
from undrift.cli.views import adoptions

PUBLIC = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage"}]}
QUIET = {"quiet-1": {"mode": "observe"}, "quiet-2": {"mode": "observe"}, "quiet-3": {"mode": "enforce"}}
LISTED = {
    "repaired": {},
    "reported": {"mode": "observe"},
    "public": {"mode": "observe"},
    "deletable": {"onRemove": "delete"},
    "lossy": {"mode": "observe", "allowDataLoss": True},
    "absent": {},
    "new": {"adopt": False},
}


@pytest.fixture
def estate(world, declare, monkeypatch):
    monkeypatch.setattr(adoptions, "MAX_LISTED", 1)
    documents = []
    for name, control in (QUIET | LISTED).items():
        policy = {"policy": PUBLIC} if name == "public" else {}
        if name not in ("absent", "new"):
            live = {"DelaySeconds": "9" if name in ("repaired", "reported") else "0"}
            live |= {"Policy": json.dumps(PUBLIC)} if policy else {}
            world.client("sqs").create_queue(QueueName=name, Attributes=live)
        documents.append(manifest("Queue", name, {"adopt": True} | control, "shop", delaySeconds=0, **policy))
    declare("".join(documents))


def listed(result):
    return set(re.findall(r"^\+ shop/Queue/([\w-]+)", result.out, re.MULTILINE))


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_plan_lists_all_that_writes_differs_or_is_risky(cli, estate, format):
    result = cli("plan", "-o", format)
    assert (result.code, listed(result)) == (2, set(LISTED))
    for text in ("3 existing resources are adopted", "Queue (3)", "observe (2), enforce (1)", "10 to add"):
        assert text in result.out
    assert listed(cli("plan", "-o", format, "--list-adoptions")) == {*QUIET, *LISTED}


def test_json_and_a_plan_with_few_adoptions_list_everything(cli, estate, monkeypatch):
    assert len(cli("plan", "-o", "json").json["plan"]) == 10
    monkeypatch.setattr(adoptions, "MAX_LISTED", 3)
    assert listed(cli("plan")) == {*QUIET, *LISTED}


def test_an_apply_that_has_not_read_aws_counts_only_what_cannot_write(cli, estate):
    assert listed(cli("apply", stdin="n\n")) == set(LISTED)
    assert listed(cli("apply", "--yes")) == {*LISTED, "quiet-3"} - {"reported"}


def test_an_adoption_shows_the_drift_that_it_leaves(cli, world, declare):
    ec2 = world.client("ec2")
    group = ec2.create_security_group(GroupName="web", Description="Web")["GroupId"]
    ec2.authorize_security_group_ingress(GroupId=group, IpProtocol="tcp", FromPort=22, ToPort=22, CidrIp="0.0.0.0/0")

    def adopt(mode):
        declare(manifest("SecurityGroup", "web", {"adopt": group, "mode": mode}, description="Web", ingress=[]))
        (plan,) = cli("plan", "-o", "json").json["plan"]
        return [[change["field"] for change in plan[key]] for key in ("repairs", "unrepaired")]

    assert (adopt("protect"), adopt("observe")) == ([["ingress"], []], [[], ["ingress"]])
    rule = "in AWS    ingress: {protocol: tcp, ports: 22, cidr: 0.0.0.0/0}"
    assert f"{rule}  opens access" in cli("plan").out
    assert f"[not repaired] [access is open] {rule}" in cli("plan", "-o", "markdown").out
