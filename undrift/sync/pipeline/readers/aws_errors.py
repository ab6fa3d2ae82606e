"""Turns a reader's failed AWS call into an error that says what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError

from undrift.aws.errors import Failure, error_code
from undrift.errors import UndriftError

RETRY = "The next poll will retry."
_NOT_FOUND = ("NoSuchBucket", "ResourceNotFoundException")
_OPTIONS = {"Pipeline": "its state in undrift:terraformStates", "GitSource": "its secret in undrift:gitTokenSecrets"}


@contextmanager
def explained(subject: str, permission: str, document: str = "Pipeline") -> Iterator[None]:
    """`permission` is the one that the calls inside need, where `{operation}` stands for the call that failed."""
    try:
        yield
    except ClientError as error:
        code, message = error_code(error), error.response.get("Error", {}).get("Message", "")
        advice = _advice(code, message, permission.format(operation=error.operation_name), document)
        raise UndriftError(f"{subject} cannot be read ({code}). {advice}") from None
    except BotoCoreError as error:
        raise UndriftError(f"{subject} cannot be read ({type(error).__name__}). {RETRY}") from None
    except Failure as failure:  # another account cannot be reached
        raise UndriftError(f"{subject} cannot be read: {failure}") from None


def _advice(code: str, message: str, permission: str, document: str) -> str:
    if code in _NOT_FOUND:
        return f"It does not exist. Check its name in the {document}."
    if "AccessDenied" not in code and code != "DecryptionFailure":
        return RETRY
    if "kms:" in message or "KMS" in message:
        permission = "kms:Decrypt on the key that encrypts it"
    return (
        f"undrift lacks {permission}. Deploy again with this {document} among the manifests, or with "
        f"{_OPTIONS[document]}. If you have, allow it in the resource's own policy."
    )
