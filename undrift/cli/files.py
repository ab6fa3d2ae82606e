"""Loads the manifests that a command names."""

from pathlib import Path

from undrift.cli import output
from undrift.engine.desired import StoredLookup
from undrift.engine.runtime import Runtime
from undrift.errors import UndriftError
from undrift.manifests.loading import load
from undrift.manifests.model import Bundle

DEFAULT = Path("desired_state")


def named(paths: list[Path] | None) -> list[Path]:
    if not paths and not DEFAULT.exists():
        raise UndriftError("There is no desired_state/ here: name your files, or start a project with `undrift init`.")
    return paths or [DEFAULT]


def bundle(paths: list[Path] | None, runtime: Runtime) -> Bundle:
    """References may reach the resources of other sources."""
    with output.progress("Reading the manifests"):
        store = runtime.store
        return load(
            named(paths), home=runtime.home, stored=StoredLookup(store), settings=store.sources.settings()[0]
        ).bundle


def whole_source(paths: list[Path] | None, prune: bool) -> bool:
    """Folders stand for all that their source holds. Single files do so only with --prune."""
    return prune or all(path.is_dir() for path in named(paths))
