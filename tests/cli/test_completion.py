"""Shell completion: the suggestions, and the installed script in a real bash."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.requirements import missing
from tests.support.shop_estate import ORDERS, SHOP, WEB
from undrift.cli import completion, connection

BASH = """
source <(undrift --show-completion; true)
COMP_WORDS=(undrift status shop/Q) COMP_CWORD=2
$(complete -p undrift | grep -o '_undrift[a-z_]*') undrift
echo "${COMPREPLY[@]}"
"""


@pytest.fixture
def complete(offline, monkeypatch, capsys):
    """What Tab offers at the end of a line."""
    monkeypatch.setattr(connection, "aws_clients", lambda: pytest.fail("Completion must not call AWS."))
    monkeypatch.setattr(completion, "_SECONDS", float("inf"))

    def offered(line):
        monkeypatch.setenv("_UNDRIFT_COMPLETE", "complete_bash")
        monkeypatch.setenv("COMP_WORDS", line)
        monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
        with pytest.raises(SystemExit):
            offline()
        out, err = capsys.readouterr()
        assert err == ""
        return out.split()

    return offered


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("undrift sta", ["status"]),
        ("undrift import te", ["terraform"]),
        ("undrift status --st", ["--state"]),
        ("undrift status --state Dr", ["Drifted"]),
        ("undrift status --state dr", ["drifted"]),
        ("undrift plan --output ", ["text", "json", "markdown"]),
        ("undrift apply --allow ma", ["mass-removal"]),
        ("undrift import live --kind Qu", ["Queue"]),
        ("undrift status ", []),
        ("undrift nonsense sh", []),
    ],
)
def test_commands_flags_choices_and_kinds(complete, line, expected):
    assert complete(line) == expected


def test_addresses_come_from_the_files_that_can_be_read(complete, declare):
    folder = declare(f"{SHOP}---\nkind: Settings\nmetadata: {{name: default}}\n---\nkind: [\n").parent
    declare("kind: Queue\nmetadata: {name: 'two words; (x)'}\n", "odd.yaml")
    (folder / "binary.yaml").write_bytes(b"\xff\xfe\x00")
    os.mkfifo(folder / "pipe.yaml")
    assert complete("undrift pause ") == [ORDERS, WEB]
    assert complete("undrift undo shop/S") == [WEB]


def test_the_script_completes_in_bash(declare, tmp_path):
    if not shutil.which("bash"):
        missing("needs bash")
    declare(SHOP)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "--norc", "-c", BASH], capture_output=True, text=True, cwd=tmp_path, env=env)
    assert (done.stdout, done.stderr) == (f"{ORDERS}\n", "")
