"""Checks the desired state before anything is deployed, and works out which kinds to enforce."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from undrift.errors import UndriftError
from undrift.infra.options import PREFIX, Options
from undrift.manifests.loading import load
from undrift.place import Place


@dataclass(frozen=True)
class Desired:
    kinds: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def examine(options: Options, home: Place | None) -> Desired:
    """`home` is None while the account is unknown, as in a synth without credentials."""
    folder = options.desired_state
    if options.kinds and not options.loader:
        return Desired(tuple(sorted(set(options.kinds))))
    if not folder.is_dir():
        raise UndriftError(
            f"There is no folder {folder}. Make it, or set {PREFIX}loader to false and list {PREFIX}kinds."
        )
    loaded = load([folder], home=home)
    declared = {manifest.kind for manifest in loaded.bundle.resources.values()}
    kinds = set(options.kinds or declared)
    if not kinds:
        raise UndriftError(f"{folder} declares no resource, so say which kinds to enforce in {PREFIX}kinds.")
    if missing := sorted(declared - kinds):
        raise UndriftError(f"{folder} declares {', '.join(missing)}, which {PREFIX}kinds must list too.")
    if not (declared or loaded.bundle.settings or "empty" in options.allow):
        raise UndriftError(
            f"{folder} declares nothing, and loading it would remove what the last deploy loaded. "
            f"Add -c {PREFIX}allow=empty if you mean that, or set {PREFIX}loader to false."
        )
    return Desired(tuple(sorted(kinds)), tuple(map(str, loaded.warnings)))


def commit(folder: Path) -> str:
    """The last commit that changed the folder, for the history. Empty outside Git."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments, "--", "."], cwd=folder, capture_output=True, text=True).stdout.strip()

    try:
        last = git("log", "-1", "--format=%H")
        return f"{last}-dirty" if last and git("--no-optional-locks", "status", "--porcelain") else last
    except OSError:
        return ""
