"""Proves a deployment end to end with scratch resources, and removes them afterwards."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from botocore.exceptions import ClientError

from undrift.errors import UndriftError
from undrift.inspection.doctor import CheckResult, CheckStatus, run_checks
from undrift.inspection.doctor.probe import is_denied
from undrift.inspection.selftest import cleanup, events, notices, patterns, permissions, queues, scratch, sweep
from undrift.inspection.selftest.context import SelfTest
from undrift.inspection.selftest.planning import Plan, make_plan
from undrift.inspection.selftest.results import NO_CLOUDTRAIL, guarded, skipped

__all__ = ["CHECKS", "Plan", "Report", "SelfTest", "make_plan", "run"]

# Doctor's checks of the parts that an event passes through. They name the cause when a change is not reverted.
_EVENT_PATH = ("trail", "rules", "queues", "mappings", "functions", "permissions", "members")
_WRITING = ("events", "own-writes", "sweep", "senders", "dead-letters", "notices")
CHECKS = (*_EVENT_PATH, "patterns", "actions", *_WRITING, "cleanup")


@dataclass
class Report:
    """Keeps each result as it comes, so that an interrupted run still has them."""

    on_step: Callable[[str], None] = lambda label: None
    results: list[CheckResult] = field(default_factory=list)

    def step(self, label: str, results: Iterable[CheckResult]) -> None:
        self.on_step(label)
        for result in results:
            self.results.append(result)


def run(test: SelfTest, plan: Plan, report: Report) -> None:
    """Cleans up whatever happens. If that is interrupted too, the next run finishes it."""
    home = test.runtime.home
    if refusal := _begin(test):
        report.step("Checking the deployment's parts", _event_path(test))
        _check_definitions(test, plan, report)
        report.results += [skipped(check, home, refusal, "Use a role with the deployer policy.") for check in _WRITING]
        return
    try:
        for earlier in plan.leftovers:
            report.step("Removing what an earlier self-test left", cleanup.take_over(test, earlier))
        report.results += plan.skipped
        _check_events(test, plan, report)
        report.step("Waiting for a sweep", guarded("sweep", home, sweep.check(test)))
        report.step("Sending to the queues", guarded("senders", home, queues.check_senders(test)))
        report.step("Waiting for a dead letter", guarded("dead-letters", home, queues.check_dead_letters(test)))
        report.step("Sending a test notice", guarded("notices", home, notices.check(test)))
        _check_definitions(test, plan, report)
    finally:
        report.step("Removing the scratch resources", cleanup.remove(test, test.run))


def _begin(test: SelfTest) -> str:
    """Stores the run. Returns why it could not, in which case nothing may be made."""
    if not test.info.kinds:
        raise UndriftError("The deployment's kinds cannot be read from its worker or its table. Run `undrift doctor`.")
    try:
        test.save()
    except ClientError as error:
        if not is_denied(error):
            raise
        return f"You may not write to the table {test.runtime.deployment.table}."
    return ""


def _check_events(test: SelfTest, plan: Plan, report: Report) -> None:
    made: list[scratch.Subject] = []
    report.step("Creating the scratch resources", scratch.create_all(test, plan.targets, made))
    # Only now, because doctor checks the accounts and regions that have resources.
    report.step("Checking the deployment's parts", _event_path(test))
    faults = [one for one in report.results if one.status is CheckStatus.FAILED and one.check in _EVENT_PATH]
    report.step(
        "Waiting for CloudTrail's events", guarded("events", test.runtime.home, events.check(test, made, faults))
    )


def _check_definitions(test: SelfTest, plan: Plan, report: Report) -> None:
    report.step("Testing the event patterns", patterns.check(test, plan.event_places))
    swept = any(one.check == "sweep" and one.status is CheckStatus.OK for one in report.results)
    report.step("Simulating the roles' actions", permissions.check(test, plan, swept=swept))


def _event_path(test: SelfTest) -> Iterable[CheckResult]:
    for result in run_checks(test.runtime):
        if result.check == "trail" and test.is_emulated:
            yield skipped("trail", result.place, NO_CLOUDTRAIL)
        elif result.check in _EVENT_PATH:
            yield result
