"""What a viewer, an on-call engineer and a deployer may do, as IAM statements."""

from collections.abc import Collection
from enum import StrEnum

from undrift.blueprint.arns import Arns
from undrift.blueprint.grants import kind_statements
from undrift.blueprint.roles import TABLE_READS, TABLE_WRITES, Statement, allow, only_items
from undrift.deployment import Deployment, Function
from undrift.store.layout import Family


class Person(StrEnum):
    VIEWER = "viewer"  # status, history, report, doctor
    ON_CALL = "on-call"  # and pause, resume, undo, sweep
    DEPLOYER = "deployer"  # and plan, apply, accept, delete: with these go the worker's powers


def policy_name(person: Person, deployment: Deployment) -> str:
    return f"{deployment.name}-{deployment.place.region}-{person}"


def person_statements(person: Person, deployment: Deployment, *, kinds: Collection[str]) -> list[Statement]:
    arns, place = Arns(deployment), deployment.place
    viewer = [allow(TABLE_READS, [arns.table]), allow(["dynamodb:Query"], [arns.indexes]), *_doctor(arns)]
    wake = allow(["lambda:InvokeFunction"], [arns.function(Function.TICK), arns.function(Function.SWEEP)])
    if person is Person.VIEWER:
        return viewer
    if person is Person.ON_CALL:
        items = only_items(Family.GUARD, Family.ORDER)
        return [*viewer, wake, allow(TABLE_WRITES, [arns.table], items)]
    reads = kind_statements(kinds, account=place.account, partition=place.partition, write=False)
    return [*viewer, wake, allow(TABLE_WRITES, [arns.table]), *reads]


def _doctor(arns: Arns) -> list[Statement]:
    place = arns.deployment.place
    prefix = f"{arns.deployment.name}-{place.region}-*"
    role = ["iam:GetRole", "iam:GetRolePolicy", "iam:ListAttachedRolePolicies", "iam:ListRolePolicies"]
    table = ["dynamodb:DescribeContinuousBackups", "dynamodb:DescribeTable", "dynamodb:DescribeTimeToLive"]
    # The trail may be the organisation's, in another account and region.
    trails = f"arn:{place.partition}:cloudtrail:*:*:trail/*"
    return [
        allow(["cloudtrail:DescribeTrails", "events:ListRules", "lambda:ListEventSourceMappings"], ["*"]),
        allow(["cloudtrail:GetEventSelectors", "cloudtrail:GetTrailStatus"], [trails]),
        allow(["events:DescribeRule", "events:ListTargetsByRule"], [arns.rules]),
        allow(["sqs:GetQueueAttributes", "sqs:GetQueueUrl"], arns.queues),
        allow(["lambda:GetFunctionConfiguration"], [*map(arns.function, Function)]),
        allow([*role, "iam:SimulatePrincipalPolicy"], [arns.iam(f"role/{prefix}")]),
        allow(["iam:GetPolicy", "iam:GetPolicyVersion"], [arns.iam(f"policy/{prefix}")]),
        # Listing by prefix is checked against every alarm.
        allow(["cloudwatch:DescribeAlarms"], [arns.regional("cloudwatch", "alarm:*")]),
        allow(table, [arns.table]),
    ]
