"""Decides, without writing, where the self-test makes a change and what it can expect undrift to do about it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from botocore.exceptions import ClientError

from undrift.aws.errors import Failure, error_code
from undrift.deployment import LambdaFunction
from undrift.durations import parse_duration
from undrift.inspection.doctor import CheckResult
from undrift.inspection.doctor.permissions import read_policies
from undrift.inspection.selftest.context import SelfTest
from undrift.inspection.selftest.results import skipped
from undrift.inspection.selftest.scratch import GLOBAL_KINDS, REGIONAL_KINDS, Target, manifest_of
from undrift.kinds import is_kind, kind
from undrift.lists import as_list
from undrift.manifests.settings import matches_arn
from undrift.place import Place
from undrift.store.selftests import Scratch, SelfTestRun
from undrift.store.status import Status


@dataclass
class Plan:
    accounts: list[str]
    event_places: list[Place]  # those whose rules deliver events
    leftovers: list[SelfTestRun]
    in_use: set[tuple[Place, str]]  # where each kind has resources
    targets: list[Target] = field(default_factory=list)
    skipped: list[CheckResult] = field(default_factory=list)

    def kinds_in(self, account: str) -> set[str]:
        """Those with a resource there, counting the scratch ones."""
        scratch = {(one.scratch.place, one.scratch.kind) for one in self.targets}
        return {name for place, name in self.in_use | scratch if place.account == account}


def make_plan(test: SelfTest) -> Plan:
    home, leftovers = test.runtime.home, test.runs.all()
    in_use = _kinds_in_use(test, {run.name for run in leftovers})
    places, accounts = _places(test, in_use)
    global_places = {Place(account, home.home_region) for account in accounts if test.info.enforces_global}
    event_places = sorted({*places, *global_places}, key=lambda place: (place != home, place))
    plan = Plan(accounts, event_places, leftovers, in_use)
    wanted = [(place, REGIONAL_KINDS) for place in places]
    wanted += [(Place(account, home.home_region), GLOBAL_KINDS) for account in accounts]
    for place, candidates in wanted:
        name = next((name for name in candidates if name in (test.info.kinds or ())), None)
        if not name:
            what = "IAM" if candidates is GLOBAL_KINDS else "this region"
            message = f"No change was made for {what}: the deployment has none of the kinds {', '.join(candidates)}."
            plan.skipped.append(skipped("events", place, message, "To test it, add one of them to undrift:kinds."))
        elif obstacle := _obstacle(test, place):
            plan.skipped += [] if obstacle in plan.skipped else [obstacle]
        else:
            scratch = Scratch(kind=name, account=place.account, region=place.region, number=len(plan.targets) + 1)
            plan.targets.append(Target(scratch, _why_not_reverted(test, scratch)))
    return plan


def _kinds_in_use(test: SelfTest, ignored_sources: set[str]) -> set[tuple[Place, str]]:
    items = (item for item in test.runtime.store.resources.each() if item.source not in ignored_sources)
    return {(item.manifest.place(test.runtime.home), item.manifest.kind) for item in items}


def _places(test: SelfTest, in_use: set[tuple[Place, str]]) -> tuple[list[Place], list[str]]:
    """The places with regional resources, and all the accounts. The hub is first."""
    home = test.runtime.home
    accounts = {home.account, *(place.account for place, _ in in_use), *_listed_members(test)}
    places = {place for place, name in in_use if is_kind(name) and not kind(name).is_global}
    places |= {Place(account, home.region) for account in accounts - {place.account for place in places}}
    return [home, *sorted(places - {home})], [home.account, *sorted(accounts - {home.account})]


def _listed_members(test: SelfTest) -> Iterator[str]:
    """Those of `undrift:accounts`, which may have no resources yet. Only the worker's policy records them."""
    with suppress(ClientError):
        for permission in read_policies(test.info, test.runtime.deployment.role(LambdaFunction.WORKER))[0]:
            if permission.action == "sts:assumerole":
                equals = (json.loads(permission.condition) or {}).get("StringEquals", {})
                yield from as_list(equals.get("aws:ResourceAccount", []))


def _obstacle(test: SelfTest, place: Place) -> CheckResult | None:
    """Why the caller cannot make a scratch resource there."""
    role = test.run.by.split("/")[1] if ":assumed-role/" in test.run.by else ""
    if place.account != test.runtime.home.account:
        role = test.run.member_role.rpartition("/")[2]
        try:
            test.clients.members.of(place.account)
        except Failure as failure:
            message = f"No change was made: you could not assume {role} in this account ({error_code(failure)})."
            return skipped("events", place, message, "Name a role that you may assume there with --member-role.")
    for pipeline in test.runtime.store.pipelines.all() if role else ():
        if pipeline.spec.roles_only and any(_may_be(one, place.account, role) for one in pipeline.spec.roles):
            message = f"No change was made: Pipeline {pipeline.name} would take in whatever {role} creates."
            return skipped("events", place, message, "Run the self-test with another role.")
    return None


def _may_be(pattern: str, account: str, role: str) -> bool:
    """A session's ARN lacks its role's path, so that is left out of the comparison."""
    return matches_arn(pattern.split(":")[4], account) and matches_arn(pattern.rpartition("/")[2], role)


def _why_not_reverted(test: SelfTest, scratch: Scratch) -> str:
    store, now = test.runtime.store, test.runtime.clock()
    guards, brake = store.guards.read(), store.sources.settings()[0].brake
    if test.info.read_only:
        return "the deployment is read-only"
    if guards.brake.engaged:
        return "the brake is on"
    if guards.pause_on(manifest_of(test.run, scratch), Status(), now):
        return "repairs are paused"
    # Each repair counts toward the brake. Half of what is left stays free for real drift.
    counted = sum(time > now - parse_duration(brake.within) for time in guards.brake.counted.values())
    if scratch.number > (brake.resources - counted) // 2:
        return f"more repairs could engage the brake, which allows {brake.resources} in {brake.within}"
    return ""
