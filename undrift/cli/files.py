"""Loads the manifests that a command names."""

from dataclasses import replace
from pathlib import Path

from undrift.cli import output
from undrift.engine.loading import load_for
from undrift.engine.runtime import Runtime
from undrift.errors import UndriftError
from undrift.manifests.model import Bundle

DEFAULT = Path("desired_state")


def named(paths: list[Path] | None) -> list[Path]:
    if not paths and not DEFAULT.exists():
        raise UndriftError("There is no desired_state/ here: name your files, or start a project with `undrift init`.")
    return paths or [DEFAULT]


def bundle(paths: list[Path] | None, runtime: Runtime, copy_to: str | None = None, ttl: int | None = None) -> Bundle:
    """References may reach the resources of other sources."""
    with output.progress("Reading the manifests"):
        return replace(load_for(runtime, named(paths), copy_to), ttl=ttl)


def whole_source(paths: list[Path] | None, prune: bool) -> bool:
    """Folders stand for all that their source holds. Single files do so only with --prune."""
    return prune or all(path.is_dir() for path in named(paths))
