"""Shows a change as the few lines in which its two values differ."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from undrift.cli import output
from undrift.kinds.core.compare import Change
from undrift.manifests.rendering import flow

DRIFT = {"-": "in AWS    ", "+": "declared  "}
_STYLES = {"-": "red", "+": "green"}


class Line(NamedTuple):
    path: str
    sign: Literal["-", "+"]  # `have` goes, and `want` comes
    text: str


def lines(change: Change) -> list[Line]:
    return list(_differing(change.field, change.have, change.want)) or [
        Line(change.field, "-", flow(change.have)),
        Line(change.field, "+", flow(change.want)),
    ]


def show(changes: Iterable[Change], labels: dict[str, str] | None = None, *, aside: bool = False) -> None:
    """Those that open access come first."""
    for change in sorted(changes, key=lambda change: not change.opens):
        listed = lines(change)
        flagged = max(listed[::-1], key=lambda line: line.sign == "-") if change.opens else None
        for line in listed:
            label = (labels or {}).get(line.sign, "")
            opens = ("  opens access", "bold red") if line is flagged else ""
            output.say((f"    {line.sign} {label}{line.path}: {line.text}", _STYLES[line.sign]), opens, aside=aside)


def as_json(changes: Iterable[Change]) -> list[dict[str, Any]]:
    return [{"field": c.field, "want": c.want, "have": c.have, "opensAccess": c.opens} for c in changes]


def _differing(path: str, have: Any, want: Any) -> Iterator[Line]:
    if _text(have) == _text(want):
        return
    if isinstance(have, dict) and isinstance(want, dict):
        for key in have | want:
            yield from _differing(f"{path}.{key}", have.get(key), want.get(key))
    elif isinstance(have or [], list) and isinstance(want or [], list) and list in (type(have), type(want)):
        old, new = ({_text(member): member for member in value or ()} for value in (have, want))
        yield from (Line(path, "-", flow(old[key])) for key in old if key not in new)
        yield from (Line(path, "+", flow(new[key])) for key in new if key not in old)
        if not old and not new:
            yield Line(path, "-" if want is None else "+", "[]")
    else:
        yield from [Line(path, "-", flow(have))] if have is not None else ()
        yield from [Line(path, "+", flow(want))] if want is not None else ()


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
