"""The options that say how `import` and `handover` adopt a resource."""

import re
from enum import StrEnum

from undrift.errors import UndriftError
from undrift.manifests.model import NAME


class Mode(StrEnum):
    OBSERVE = "observe"
    ENFORCE = "enforce"


class OnMissing(StrEnum):
    REPORT = "report"
    RECREATE = "recreate"


def control(mode: Mode | None, on_missing: OnMissing | None, namespace: str | None) -> dict[str, str]:
    """Also checks the namespace, before anything is read."""
    if namespace is not None and not re.fullmatch(NAME, namespace):
        raise UndriftError(f"A namespace has up to 100 letters, digits, - and _, so {namespace!r} cannot be one.")
    return {name: value.value for name, value in (("mode", mode), ("onMissing", on_missing)) if value}
