"""Suggests values for shell completion. It never calls AWS, since credentials may prompt and the network may hang."""

import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from undrift.errors import UndriftError
from undrift.kinds import NAMES
from undrift.manifests.yaml_io.files import SUFFIXES
from undrift.manifests.yaml_io.reading import DocumentReader, SourceFile

_FOLDER = Path("desired_state")
_SECONDS, _FILE_BYTES = 1.0, 4_000_000
_NO_ADDRESS = {"Settings", "Pipeline", "GitSource", "Namespace", "Composition", "CompositeResourceDefinition"}
_ADDRESS = re.compile(r"[\w-]+/[\w:]+/[\w.-]+", re.ASCII)  # zsh evaluates what it is offered


def kinds() -> list[str]:
    return sorted(NAMES)


def in_any_case(names: Collection[str]) -> Callable[[str], list[str]]:
    """For an option that ignores letter case. A shell keeps only suggestions that start exactly as was typed."""

    def complete(incomplete: str) -> list[str]:
        return [incomplete + name[len(incomplete) :] for name in names if name.lower().startswith(incomplete.lower())]

    return complete


def addresses() -> list[str]:
    """Those that desired_state/ declares, as far as it can be read in a second."""
    deadline, found = time.monotonic() + _SECONDS, set()
    with suppress(OSError):
        for path in _FOLDER.rglob("*"):
            for address in _declared_in(path):
                found.add(address)
                if time.monotonic() > deadline:
                    break
            if time.monotonic() > deadline:
                break
    return sorted(filter(_ADDRESS.fullmatch, found))


def _declared_in(path: Path) -> Iterator[str]:
    """An address for each document, or "" for one that has none."""
    with suppress(OSError, UnicodeError, UndriftError):
        if path.suffix not in SUFFIXES or not path.is_file() or path.stat().st_size > _FILE_BYTES:
            return
        for document in DocumentReader([]).documents(SourceFile(path.name, path.read_text("utf-8-sig"))):
            match document.data:
                case {"kind": str(kind), "metadata": {"name": name} as metadata} if kind not in _NO_ADDRESS:
                    yield f"{metadata.get('namespace', 'default')}/{kind}/{name}"
                case _:
                    yield ""
