"""Fixtures that run the command line in this process, against the `world` fixture."""

import io
import json
import textwrap
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from undrift.cli import connection, main


@dataclass
class CliResult:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def act_as(world, monkeypatch, role):
    """Gives the command line this role."""
    session = world.cloud.session(role)
    monkeypatch.setattr(connection, "boto3", SimpleNamespace(Session=lambda **_: session))


@pytest.fixture
def offline(capsys, monkeypatch, tmp_path):
    """`offline("validate", path)`, in an empty folder, with `stdin` as what is typed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        capsys.readouterr()
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        code = main([str(argument) for argument in arguments])
        return CliResult(code, *capsys.readouterr())

    return run


@pytest.fixture
def cli(offline, world, monkeypatch):
    """Like `offline`. Whenever the command waits, the world's clock moves and its handlers run."""
    from undrift.sandbox.deployment.background import silence_logs

    def sleep(seconds):
        with silence_logs():
            world.drain()
            world.advance(max(seconds, 1))

    monkeypatch.setattr(connection, "clock", world.clock)
    monkeypatch.setattr(connection, "sleep", sleep)
    return offline


@pytest.fixture
def declare(tmp_path):
    """Writes a file of desired_state/."""

    def write(text, name="main.yaml"):
        path = tmp_path / "desired_state" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip())
        return path

    return write
