"""The registry of kinds. Each is imported on first use, which keeps a cold start short."""

from functools import cache
from importlib import import_module

from undrift.kinds.core import Resource

# Each kind's module, then the services whose events concern it, so that an event imports no other kind.
_KINDS = {
    "SecurityGroup": ("security_group", "ec2"),
    "Bucket": ("bucket", "s3"),
    "Role": ("role", "iam"),
    "Queue": ("queue", "sqs"),
}
NAMES = tuple(_KINDS)


@cache
def kind(name: str) -> type[Resource]:
    model: type[Resource] = getattr(import_module(f"undrift.kinds.{_KINDS[name][0]}"), name)
    return model


def services(name: str) -> tuple[str, ...]:
    return _KINDS[name][1:]
