"""A change as the lines that a person reads: what AWS has beyond the manifest, and what it lacks."""

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from undrift.kinds.core.compare import Change


class Line(NamedTuple):
    sign: Literal["+", "-"]  # found in AWS and not declared; declared and not found
    text: str


def diff(change: Change) -> list[Line]:
    """Members that both sides have are left out, so one rogue rule among sixty is one line."""
    return sorted(_lines(change.field, change.want, change.have), key=lambda line: line.sign)


def _lines(path: str, want: Any, have: Any) -> Iterator[Line]:
    if want == have:
        return
    if _both(dict, want, have) and (want or have):
        want, have = want or {}, have or {}
        # A policy's version says nothing where the other side has no policy at all.
        for key in (key for key in {**have, **want} if key != "Version" or (want and have)):
            yield from _lines(f"{path}.{key}", want.get(key), have.get(key))
    elif _both(list, want, have) and (members := list(_members(path, want or [], have or []))):
        yield from members
    else:
        if have is not None:
            yield Line("+", f"{path}: {_text(have)}")
        if want is not None:
            yield Line("-", f"{path}: {_text(want)}")


def _both(shape: type, want: Any, have: Any) -> bool:
    return all(side is None or isinstance(side, shape) for side in (want, have))


def _members(path: str, want: list[Any], have: list[Any]) -> Iterator[Line]:
    wanted, seen = dict.fromkeys(map(_text, want)), dict.fromkeys(map(_text, have))
    yield from (Line("+", f"{path}: {member}") for member in seen if member not in wanted)
    yield from (Line("-", f"{path}: {member}") for member in wanted if member not in seen)


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
