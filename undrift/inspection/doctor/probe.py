"""A probe checks one part of the deployment, and turns a failed AWS call into a result."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from botocore.exceptions import BotoCoreError, ClientError

from undrift.aws.errors import Failure, error_code
from undrift.place import Place

NO_TABLE = "Deploy undrift here, or name your deployment with --profile, --region and --deployment."
REDEPLOY = "Deploy again: `npx aws-cdk deploy --all`."
# CloudFormation compares templates and not resources, so a plain deploy would change nothing.
RESTORE = "Restore it with `npx aws-cdk deploy --all --revert-drift`, or by hand from the stack's template."
_DENIED = re.compile(r"AccessDenied|Unauthorized|AuthorizationError|NotAuthorized")
_NOT_FOUND = re.compile(r"NotFound|NoSuchEntity|NonExistentQueue|DoesNotExist")


class CheckStatus(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"  # it could not be checked
    WARNING = "warning"  # undrift works, but something needs attention
    FAILED = "failed"  # undrift cannot do part of its job


@dataclass(frozen=True)
class ProbeResult:
    status: CheckStatus
    message: str
    fix: str = ""


@dataclass(frozen=True)
class Probe:
    """Checks one part, such as a queue. If the part is healthy, `run` yields nothing, or only OK results."""

    check: str
    part: str  # the subject of a message, such as `The queue undrift-work`
    place: Place
    run: Callable[[], Iterable[ProbeResult]]
    fix_if_missing: str = RESTORE

    def results(self) -> list[ProbeResult]:
        results: list[ProbeResult] = []
        try:
            for result in self.run():
                results.append(result)  # one by one, so that a later failed call does not lose them
        except (BotoCoreError, ClientError) as error:
            results.append(self._explain(error))
        except Failure:
            message = "The trail and rules were not checked: you could not assume the reader role in this account."
            results.append(
                ProbeResult(CheckStatus.SKIPPED, message, "Use a role that has the deployment's deployer policy.")
            )
        return results

    def _explain(self, error: BotoCoreError | ClientError) -> ProbeResult:
        if is_not_found(error):
            return failed(f"{self.part} does not exist.", self.fix_if_missing)
        if isinstance(error, ClientError) and is_denied(error):
            message = f"{self.part} was not checked: you may not call {error.operation_name}."
            return ProbeResult(CheckStatus.SKIPPED, message, "Use a role that has the deployment's viewer policy.")
        return ProbeResult(CheckStatus.SKIPPED, f"{self.part} was not checked: {error}", "Run `undrift doctor` again.")


def ok(message: str) -> ProbeResult:
    return ProbeResult(CheckStatus.OK, message)


def warning(message: str, fix: str) -> ProbeResult:
    return ProbeResult(CheckStatus.WARNING, message, fix)


def failed(message: str, fix: str) -> ProbeResult:
    return ProbeResult(CheckStatus.FAILED, message, fix)


def is_not_found(error: Exception) -> bool:
    return isinstance(error, ClientError) and bool(_NOT_FOUND.search(error_code(error)))


def is_denied(error: Exception) -> bool:
    return bool(_DENIED.search(error_code(error)))
