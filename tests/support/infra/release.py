"""The released version, from Git, to upgrade from."""

import subprocess
import sys
import tarfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from tests.support.infra.tools import ROOT, run
from tests.support.requirements import missing

COMMIT = "5b6ca09"


@dataclass(frozen=True)
class Release:
    checkout: Path

    @classmethod
    def extract(cls, folder):
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
        if archive.returncode:
            missing(f"needs the released commit {COMMIT}, which this clone lacks")
        with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="fully_trusted")
        for name in ("handlers", "infra"):  # as in its wheel, or the installed version's would be imported
            (folder / name).rename(folder / "undrift" / name)
        return cls(folder)

    @property
    def environment(self):
        return {"PYTHONPATH": str(self.checkout)}

    def cli(self, *arguments):
        program = "import sys, undrift.cli; sys.exit(undrift.cli.main())"
        return run(sys.executable, "-c", program, *arguments, cwd=self.checkout, env=self.environment)
