"""What AWS makes by itself: resources that are not the user's to keep, and the policies that new ones come with."""

import re
from typing import Any

from undrift.kinds.core import Live, Policy
from undrift.kinds.core.values import dump
from undrift.place import Place

_OWNERS = {  # tags by which a service marks what it runs
    "aws:autoscaling:groupName": "an Auto Scaling group",
    "aws:ec2:fleet-id": "an EC2 fleet",
    "aws:eks:cluster-name": "EKS",
    "eks:cluster-name": "EKS",
    "aws:elasticmapreduce:job-flow-id": "EMR",
    "aws:secretsmanager:owningService": "another AWS service",
    "elbv2.k8s.aws/cluster": "a load balancer controller",
}
_NAMES = {
    "DBParameterGroup": re.compile(r"default[.:].+"),
    "DBSubnetGroup": re.compile(r"default(-vpc-[0-9a-f]+)?"),
    "Parameter": re.compile(r"/aws/.+"),
    "Secret": re.compile(r"[\w-]+!.+"),
    "Role": re.compile(r"aws-controltower-.+|AWSControlTowerExecution|stacksets-exec-[0-9a-f]+"),
}


def not_the_users(kind: str, live: Live[Any]) -> str:
    """Why undrift would only fight its real owner, or ""."""
    spec, tags = live.spec, getattr(live.spec, "tags", None) or {}
    path = getattr(spec, "path", None) or ""
    if path.startswith("/aws-service-role/"):
        return "a service-linked role, which its service manages"
    if path.startswith("/aws-reserved/"):
        return "IAM Identity Center manages it"
    if owner := next((owner for tag, owner in _OWNERS.items() if tag in tags), None):
        return f"{owner} manages it"
    if kind in _NAMES and _NAMES[kind].fullmatch(spec.aws_name() or ""):
        return "AWS manages it"
    return ""


def untouched(kind: str, live: Live[Any]) -> bool:
    """Whether it came with its VPC, and is still as it came."""
    if kind == "SecurityGroup" and live.spec.name == "default":
        inbound, outbound = dump(live.spec.get("ingress")), dump(live.spec.get("egress"))
        return bool(outbound) and all(
            rule["protocol"] == "all" and peer in (rule.get("group"), rule.get("cidr"))
            for rules, peer in ((inbound, "self"), ([r for r in outbound if r.get("cidr") != "::/0"], "0.0.0.0/0"))
            for rule in rules
        )
    main = kind == "RouteTable" and live.outputs["main"]
    return main and not any(map(live.spec.get, live.spec.managed() - {"vpcId"}))


def stock_policy(kind: str, live: Policy, place: Place) -> Policy:
    """What a resource has when none is declared. AWS's wording has changed over the years, so its own is kept."""
    if kind == "Key":
        root = place.fill("arn:{partition}:iam::{account}:root")
        statement: dict[str, Any] = {"Sid": "Enable IAM User Permissions", "Effect": "Allow"}
        statement |= {"Principal": {"AWS": root}, "Action": "kms:*", "Resource": "*"}
        stock = Policy({"Version": "2012-10-17", "Id": "key-default-1", "Statement": [statement]})
        return live if live.atoms == stock.atoms else stock
    return Policy()
