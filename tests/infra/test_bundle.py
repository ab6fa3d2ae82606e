"""Tests the choice of the functions' runtime, and that Lambda will use the bundle's bytecode."""

import os
import subprocess
import sys
import zipfile

import pytest

from undrift.infra import bundle


@pytest.mark.parametrize(
    ("running", "installed", "runtime", "note"),
    [
        ("3.13", (), "3.13", ""),
        ("3.11", ("3.13",), "3.13", ""),
        ("3.12", ("3.13",), "3.13", ""),
        ("3.12", (), "3.12", "use Python 3.12"),
        ("3.14", (), "3.14", "use Python 3.14"),
        ("3.11", (), "3.13", "not precompiled"),
        ("3.15", (), "3.13", "not precompiled"),
    ],
)
def test_the_runtime_is_one_that_the_machine_can_compile_for(monkeypatch, running, installed, runtime, note):
    monkeypatch.setattr(bundle, "this_machine", lambda: bundle.BundleTarget(running, None))
    monkeypatch.setattr(bundle, "compiler", lambda target: target.python in (running, *installed))
    assert bundle.lambda_target() == bundle.BundleTarget(runtime, bundle.LAMBDA.platform)
    assert note in bundle.runtime_note()
    assert bool(bundle.runtime_note()) == bool(note)


def test_bytecode_is_reproducible_and_is_used_whatever_the_files_times(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "app.py").write_text("print('compiled' if 'a' in {'a', 'b', 'c'} else '')")
        bundle._pack(tmp_path / name, tmp_path / f"{name}.zip", bundle.this_machine())
    assert (tmp_path / "first.zip").read_bytes() == (tmp_path / "second.zip").read_bytes()

    zipfile.ZipFile(tmp_path / "first.zip").extractall(task := tmp_path / "task")
    (task / "app.py").write_text("print('source')")
    os.utime(task / "app.py", (0, 0))
    command = [sys.executable, "-E", "-S", "-B", "-c", "import app"]
    assert subprocess.run(command, cwd=task, capture_output=True, text=True).stdout == "compiled\n"
