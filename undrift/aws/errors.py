"""Decides, in this one place, what a failed call means."""

import re
from enum import StrEnum

from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError


class Remedy(StrEnum):
    RETRY = "retry"  # with backoff
    WAIT = "wait"  # for a known time
    PERSON = "person"


_THROTTLED = re.compile(r"Throttl|RequestLimitExceeded|TooManyRequests|SlowDown|ProvisionedThroughputExceeded")
_UNANSWERED = re.compile(r"(Connection|ConnectionClosed|Timeout)Error|^(Service)?Unavailable")
_KEYS_REFUSED = re.compile(r"ExpiredToken|InvalidClientTokenId|UnrecognizedClient|AuthFailure|InvalidAccessKeyId")
_PASSING = re.compile(
    r"RequestTimeout|RequestExpired|ExpiredToken|ConcurrentModification|ConcurrentAccess|OperationAborted"
    r"|PriorRequestNotComplete|EntityTemporarilyUnmodifiable|TooManyUpdates|ConflictException|PreconditionFailed"
)
_WAITS = {
    re.compile(r"QueueDeletedRecently"): 60,
    re.compile(r"Invalid\w*State|Incorrect\w*State|InUse|DependencyViolation|DeleteConflict|OperationNotPermitted"): 30,
}
# How services say that something named in the request is not there, which is so for a while after it is created.
_UNSEEN_CODE = re.compile(
    r"NotFound|NoSuch|NonExistent|DoesNotExist|InvalidTargetBucketForLogging"
    r"|InsufficientS3BucketPolicy|InvalidCloudWatchLogs|CloudWatchLogsDeliveryUnavailable"
)
_UNSEEN_TEXT = re.compile(
    r"invalid principal|invalid principals|cannot be assumed|could not be assumed|does not exist"
    r"|invalid iam instance profile|invalid value for the parameter policy|unsupported principal"
    r"|belong to different networks",
    re.IGNORECASE,
)
_EXISTS = re.compile(r"AlreadyExist|\.Duplicate|AlreadyOwnedByYou|QueueNameExists|ResourceExists")


class Failure(Exception):
    """A call that failed. `unknown` means that it may have taken effect all the same."""

    def __init__(self, call: str, code: str, message: str, remedy: Remedy, *, wait: int = 0, unknown: bool = False):
        super().__init__(f"{call} failed with {code}: {message}")
        self.code, self.remedy, self.wait, self.unknown = code, remedy, wait, unknown

    @property
    def throttled(self) -> bool:
        return bool(_THROTTLED.search(self.code))

    @property
    def unanswered(self) -> bool:
        return bool(_UNANSWERED.search(self.code))

    @property
    def keys_refused(self) -> bool:
        """As they are once a role has been deleted, even if it is then made again."""
        return bool(_KEYS_REFUSED.search(self.code))

    def again(self) -> "Failure":
        """The same failure, for a call that was not even sent."""
        failure = Failure("", self.code, "", self.remedy, wait=self.wait)
        failure.args = self.args
        return failure


def classify(call: str, error: BotoCoreError | ClientError) -> Failure:
    if isinstance(error, ParamValidationError | NoCredentialsError):
        return Failure(call, type(error).__name__, str(error), Remedy.PERSON)
    if not isinstance(error, ClientError):
        return Failure(call, type(error).__name__, str(error), Remedy.RETRY, unknown=True)
    code = error.response.get("Error", {}).get("Code", "")
    message = error.response.get("Error", {}).get("Message", "")
    if _THROTTLED.search(code) or "rate exceeded" in message.lower() or _PASSING.search(code):
        return Failure(call, code, message, Remedy.RETRY)
    if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500:
        return Failure(call, code, message, Remedy.RETRY, unknown=True)
    for pattern, seconds in _WAITS.items():
        if pattern.search(code):
            return Failure(call, code, message, Remedy.WAIT, wait=seconds)
    if _EXISTS.search(code):
        # The SDK's own retry of a create that did land fails in this way.
        return Failure(call, code, message, Remedy.RETRY, unknown=True)
    if _UNSEEN_CODE.search(code) or _UNSEEN_TEXT.search(message):
        return Failure(call, code, message, Remedy.RETRY)
    return Failure(call, code, message, Remedy.PERSON)
