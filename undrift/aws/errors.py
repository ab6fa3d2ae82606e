"""Decides, in this one place, what a failed call means."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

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
    re.compile(r"ContinuousBackupsUnavailable|StaleTag"): 10,
    re.compile(r"QueueDeletedRecently"): 60,
    re.compile(r"Invalid\w*State|Incorrect\w*State|InUse|DependencyViolation|DeleteConflict|OperationNotPermitted"): 30,
}
# These come under codes that otherwise mean a fault in the request.
_WAITS_BY_TEXT = {
    re.compile(r"modified multiple times within a fixed interval"): 300,  # a table's TTL, for up to an hour
    re.compile(r"Subscriber limit exceeded.*simultaneously"): 30,  # DynamoDB's indexes and table operations
    re.compile(r"name is already scheduled for deletion"): 30,  # even a forced deletion of a secret takes a while
}
# How services say that something named in the request is not there, or does not let them in yet. That is so for a
# while after it is created, since its policies come in later calls and IAM is slow to spread them.
_UNSEEN_CODE = re.compile(
    r"NotFound|NoSuch|NonExistent|DoesNotExist|InvalidTargetBucketForLogging"
    r"|Insufficient(S3Bucket|SnsTopic|Encryption)Policy|InvalidCloudWatchLogs|CloudWatchLogsDeliveryUnavailable"
)
_UNSEEN_TEXT = re.compile(
    r"invalid principal|principal ?not ?found|cannot be assumed|could not be assumed|does not exist"
    r"|invalid iam instance profile|invalid value for the parameter policy|unsupported principal"
    r"|belong to different networks|invalid repository policy provided|execution role does not have permissions"
    r"|key is invalid for CreateGrant|could not deliver test message|could not execute the lambda function",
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
    for waits, text in ((_WAITS, code), (_WAITS_BY_TEXT, message)):
        for pattern, seconds in waits.items():
            if pattern.search(text):
                return Failure(call, code, message, Remedy.WAIT, wait=seconds)
    if _EXISTS.search(code):
        # The SDK's own retry of a create that did land fails in this way.
        return Failure(call, code, message, Remedy.RETRY, unknown=True)
    if _UNSEEN_CODE.search(code) or _UNSEEN_TEXT.search(message):
        return Failure(call, code, message, Remedy.RETRY)
    return Failure(call, code, message, Remedy.PERSON)


def raise_for_entries(operation: str, reply: Mapping[str, Any]) -> None:
    """EventBridge's targets and S3's objects fail one by one, inside a reply that says 200."""
    for entry in reply.get("FailedEntries") or reply.get("Errors") or ():
        code, message = (entry.get(f"Error{key}") or entry.get(key, "") for key in ("Code", "Message"))
        status = 500 if code.startswith("Internal") else 400
        raise ClientError(
            {"Error": {"Code": code, "Message": message}, "ResponseMetadata": {"HTTPStatusCode": status}}, operation
        )
