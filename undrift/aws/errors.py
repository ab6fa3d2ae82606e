"""Classifies failed AWS calls: retry, wait, or stop for a person."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError

from undrift.resource.api import CallError
from undrift.resource.services import ErrorCodes


class Remedy(StrEnum):
    RETRY = "retry"  # with backoff
    WAIT = "wait"  # for a known time
    PERSON = "person"  # retrying will not help


_THROTTLED = re.compile(r"Throttl|RequestLimitExceeded|TooManyRequests|SlowDown|ProvisionedThroughputExceeded")
_UNANSWERED = re.compile(r"(Connection|ConnectionClosed|Timeout)Error|^(Service)?Unavailable")
_CREDENTIALS_REJECTED = re.compile(
    r"ExpiredToken|InvalidClientTokenId|UnrecognizedClient|AuthFailure|InvalidAccessKeyId"
)
_STALE = re.compile(r"PreconditionFailed|OptimisticLock")
# The errors that mean the same in every service. Each `Service` adds its own.
_COMMON = ErrorCodes(
    transient=(
        *("RequestTimeout", "RequestExpired", "ExpiredToken", "ConcurrentModification", "OperationAborted"),
        *("ConflictException", _STALE.pattern),
    ),
    waits={r"Invalid\w*State|Incorrect\w*State|InUse|DependencyViolation|DeleteConflict|OperationNotPermitted": 30},
    already_exists=("AlreadyExist", "ResourceExists"),
    not_ready=("NotFound", "NoSuch", "NonExistent", "DoesNotExist"),
    not_ready_messages=(
        *("invalid principal", "principal ?not ?found", "unsupported principal"),
        *("cannot be assumed", "could not be assumed", "does not exist"),
    ),
)
_NO_CODES = ErrorCodes()


def is_throttling(code: str, message: str) -> bool:
    """Some services throttle under a general code, such as LimitExceededException, and say so only in the message."""
    return bool(_THROTTLED.search(code)) or "rate exceeded" in message.lower()


class Failure(CallError):
    """A call that failed. `unknown` means that it may still have taken effect."""

    def __init__(self, call: str, code: str, message: str, remedy: Remedy, *, wait: int = 0, unknown: bool = False):
        # A validation error quotes the whole value, which may be more than a history entry or a notice can hold.
        shown = message if len(message) <= 1500 else f"{message[:1000]} ... {message[-500:]}"
        super().__init__(f"{call} failed with {code}: {shown}")
        self.call, self.code, self.remedy, self.wait, self.unknown = call, code, remedy, wait, unknown
        self.throttled = is_throttling(code, message)

    @property
    def unanswered(self) -> bool:
        """Whether the service timed out, could not be reached or said that it is unavailable."""
        return bool(_UNANSWERED.search(self.code))

    @property
    def already_exists(self) -> bool:
        return _matches(self.code, _COMMON.already_exists)

    @property
    def stale(self) -> bool:
        """Whether its ETag or lock token was out of date. Only a call that is planned from a new read can succeed."""
        return bool(_STALE.search(self.code))

    @property
    def credentials_rejected(self) -> bool:
        """This happens once a role has been deleted, even if it is then recreated."""
        return bool(_CREDENTIALS_REJECTED.search(self.code))

    def without_message(self) -> "Failure":
        """AWS quotes the request in some of its messages."""
        self.args = (f"{self.call} failed with {self.code} (its message may hold a secret, and is left out)",)
        return self

    def copy(self) -> "Failure":
        """The same failure, for a call that was not even sent."""
        failure = Failure(self.call, self.code, "", self.remedy, wait=self.wait)
        failure.args, failure.throttled = self.args, self.throttled
        return failure


def error_code(error: Exception) -> str:
    """AWS's code for it, or else the name of its type."""
    if isinstance(error, ClientError):
        return str(error.response.get("Error", {}).get("Code", ""))
    return error.code if isinstance(error, Failure) else type(error).__name__


def classify(call: str, error: BotoCoreError | ClientError, own: ErrorCodes = _NO_CODES) -> Failure:
    """`own` holds the error codes of the service that was called."""
    if isinstance(error, ParamValidationError | NoCredentialsError):
        return Failure(call, type(error).__name__, str(error), Remedy.PERSON)
    if not isinstance(error, ClientError):
        return Failure(call, type(error).__name__, str(error), Remedy.RETRY, unknown=True)
    code, message = error_code(error), error.response.get("Error", {}).get("Message", "")
    if is_throttling(code, message) or _matches(code, own.transient + _COMMON.transient):
        return Failure(call, code, message, Remedy.RETRY)
    if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500:
        return Failure(call, code, message, Remedy.RETRY, unknown=True)
    if seconds := _wait(code, own.waits) or _wait(code, _COMMON.waits) or _wait(message, own.waits_by_message):
        return Failure(call, code, message, Remedy.WAIT, wait=seconds)
    if _matches(code, own.already_exists + _COMMON.already_exists):
        # The SDK's own retry of a create that did succeed fails in this way.
        return Failure(call, code, message, Remedy.RETRY, unknown=True)
    not_ready = _matches(code, own.not_ready + _COMMON.not_ready) or _matches(
        message, own.not_ready_messages + _COMMON.not_ready_messages, re.IGNORECASE
    )
    return Failure(call, code, message, Remedy.RETRY if not_ready else Remedy.PERSON)


def classify_code(call: str, code: str, message: str, own: ErrorCodes) -> Failure:
    """For a failure that a later poll reports."""
    return classify(call, ClientError({"Error": {"Code": code, "Message": message}}, call), own)


def _matches(text: str, patterns: tuple[str, ...], flags: int = 0) -> bool:
    return any(re.search(pattern, text, flags) for pattern in patterns)


def _wait(text: str, waits: Mapping[str, int]) -> int:
    return next((seconds for pattern, seconds in waits.items() if re.search(pattern, text)), 0)


def raise_for_entries(operation: str, reply: Mapping[str, Any]) -> None:
    """EventBridge's targets, S3's objects and EC2's flow logs fail one by one, inside a reply that says 200."""
    unsuccessful = [one.get("Error", {}) for one in reply.get("Unsuccessful", ())]
    for entry in reply.get("FailedEntries") or reply.get("Errors") or unsuccessful:
        code, message = (entry.get(f"Error{key}") or entry.get(key, "") for key in ("Code", "Message"))
        status = 500 if code.startswith("Internal") else 400
        raise ClientError(
            {"Error": {"Code": code, "Message": message}, "ResponseMetadata": {"HTTPStatusCode": status}}, operation
        )
