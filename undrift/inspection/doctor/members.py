"""Checks the hub's side of enrolment: who may send to its event bus, and the StackSet's stack instances."""

import json
from collections.abc import Collection, Iterator
from functools import partial

from undrift.blueprint.iam.statements import Statement
from undrift.inspection.doctor.deployment_info import DeploymentInfo
from undrift.inspection.doctor.probe import RESTORE, Probe, ProbeResult, failed, ok
from undrift.lists import as_list, first_few, plural

_FAILED = ("FAILED", "FAILED_IMPORT", "CANCELLED", "INOPERABLE")
_SHOWN = 10


def bus_probe(info: DeploymentInfo, accounts: Collection[str], fix_if_missing: str) -> Probe:
    part = f"The event bus {info.deployment.members_bus}"
    return Probe("members", part, info.home, partial(_check_bus, info, accounts), fix_if_missing)


def stack_set_probe(info: DeploymentInfo) -> Probe:
    return Probe("members", f"The StackSet {info.deployment.member_role}", info.home, partial(_check_stack_set, info))


def _check_bus(info: DeploymentInfo, accounts: Collection[str]) -> Iterator[ProbeResult]:
    name = info.deployment.members_bus
    policy = json.loads(info.client("events").describe_event_bus(Name=name).get("Policy") or "{}")
    allows = [one for one in as_list(policy.get("Statement", [])) if one["Effect"] == "Allow"]
    conditions = [_condition_values(one) for one in allows]
    refused = [account for account in sorted(accounts) if not any(_admits(one, account) for one in conditions)]
    too_wide = any(not (one.get("aws:principalarn") and _names_members(one)) for one in conditions)
    if refused:
        yield failed(
            f"The event bus {name} refuses the events of {first_few(refused)}, so only sweeps find drift there.",
            f"List the account in `undrift:accounts`, and deploy. If it is listed, the policy was changed. {RESTORE}",
        )
    if too_wide:
        yield failed(f"The event bus {name} accepts other senders than the members' forwarding roles.", RESTORE)
    if not (refused or too_wide):
        yield ok(f"The event bus {name} accepts the members' events, and no others.")


def _condition_values(statement: Statement) -> dict[str, list[str]]:
    tests = statement.get("Condition", {}).values()
    return {key.lower(): as_list(values) for test in tests for key, values in test.items()}


def _names_members(values: dict[str, list[str]]) -> bool:
    return "aws:principalaccount" in values or "aws:principalorgpaths" in values


def _admits(values: dict[str, list[str]], account: str) -> bool:
    """Only AWS Organizations knows which accounts are under a path, so a path counts for any account."""
    return account in values.get("aws:principalaccount", [account])


def _check_stack_set(info: DeploymentInfo) -> Iterator[ProbeResult]:
    name, client = info.deployment.member_role, info.client("cloudformation")
    pages = client.get_paginator("list_stack_instances").paginate(StackSetName=name, CallAs=info.stack_set_caller)
    instances = [one for page in pages for one in page["Summaries"]]
    broken = [one for one in instances if one.get("StackInstanceStatus", {}).get("DetailedStatus") in _FAILED]
    fix = (
        f"Fix the cause in that account, then retry with Edit StackSet details on {name} in the CloudFormation console."
    )
    for one in broken[:_SHOWN]:
        reason = one.get("StatusReason") or one["StackInstanceStatus"]["DetailedStatus"]
        yield failed(f"The member stack failed in {one['Account']} {one['Region']}: {reason}", fix)
    if broken[_SHOWN:]:
        listing = f"aws cloudformation list-stack-instances --stack-set-name {name} --call-as {info.stack_set_caller}"
        yield failed(f"The member stack failed in {plural(len(broken) - _SHOWN, 'more place')}.", f"Run `{listing}`.")
    if not broken:
        yield ok(f"The StackSet {name} has {plural(len(instances), 'stack instance')}, and none has failed.")
