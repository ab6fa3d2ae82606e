"""The registry of kinds. Each is imported on first use, which keeps a cold start short."""

from functools import cache
from importlib import import_module

from undrift.kinds.core import Resource

_MODULES = {
    "SecurityGroup": "security_group",
    "Bucket": "bucket",
    "Role": "role",
    "Queue": "queue",
}
NAMES = tuple(_MODULES)


@cache
def kind(name: str) -> type[Resource]:
    model: type[Resource] = getattr(import_module(f"undrift.kinds.{_MODULES[name]}"), name)
    return model
