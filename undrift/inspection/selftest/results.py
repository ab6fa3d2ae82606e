"""Builds the self-test's results, and turns a failed AWS call into one."""

from collections.abc import Iterable, Iterator

from botocore.exceptions import BotoCoreError, ClientError

from undrift.aws.errors import Failure
from undrift.inspection.doctor import CheckResult, CheckStatus
from undrift.inspection.doctor.probe import is_denied
from undrift.place import Place

AWS_ERRORS = (BotoCoreError, ClientError, Failure)
NO_CLOUDTRAIL = "This emulator records no CloudTrail events."


def ok(check: str, place: Place, message: str) -> CheckResult:
    return CheckResult(check, place, CheckStatus.OK, message, "")


def skipped(check: str, place: Place, message: str, fix: str = "") -> CheckResult:
    return CheckResult(check, place, CheckStatus.SKIPPED, message, fix)


def warning(check: str, place: Place, message: str, fix: str) -> CheckResult:
    return CheckResult(check, place, CheckStatus.WARNING, message, fix)


def failed(check: str, place: Place, message: str, fix: str) -> CheckResult:
    return CheckResult(check, place, CheckStatus.FAILED, message, fix)


def explain(check: str, place: Place, error: Exception) -> CheckResult:
    """The caller's own rights say nothing about the deployment. After any other error, it is not proven to work."""
    if is_denied(error):
        call = error.call if isinstance(error, Failure) else getattr(error, "operation_name", "AWS")
        return skipped(check, place, f"You may not call {call}.", "Use a role that may, such as an administrator's.")
    fix = "Fix the cause, or anything that `undrift doctor` reports, and run the self-test again."
    return failed(check, place, f"The check could not be finished: {str(error).rstrip('.')}.", fix)


def guarded(check: str, place: Place, results: Iterable[CheckResult]) -> Iterator[CheckResult]:
    """`results` is a generator, so its calls are made in here."""
    try:
        yield from results
    except AWS_ERRORS as error:
        yield explain(check, place, error)
