"""Options from CDK context, and the desired state that they point to."""

import subprocess

import pytest

from tests.infra.tools import ROOT
from undrift.errors import UndriftError
from undrift.infra.desired import commit, examine
from undrift.infra.options import Options
from undrift.kinds import NAMES

QUEUE = "apiVersion: undrift/v1\nkind: Queue\nmetadata: {name: orders}\nspec: {policy: {}}\n"


def test_text_from_the_command_line_is_understood():
    context = {"undrift:kinds": "Role, Queue", "undrift:loader": "false", "undrift:allow": "empty", "@aws-cdk/x": 1}
    assert Options.from_context(context) == Options(kinds=("Role", "Queue"), loader=False, allow=("empty",))
    assert Options.from_context({"undrift:kinds": "all"}).kinds == NAMES


@pytest.mark.parametrize(
    ("context", "told"),
    [
        ({"undrift:acess": "read-only"}, "Did you mean undrift:access?"),
        ({"access": "read-only"}, "access must be written undrift:access"),
        ({"undrift": {"access": "read-only"}}, "not nested"),
        ({"undrift:access": "readonly"}, "undrift:access must be read-write or read-only"),
        ({"undrift:kinds": ["bucket"]}, "'bucket' is not a kind. Did you mean Bucket?"),
        ({"undrift:kinds": []}, 'undrift:kinds must be "all" or a list of kinds'),
        ({"undrift:name": "Prod_1"}, "undrift:name must be 3 to 20 lower-case"),
        ({"undrift:trail": "maybe"}, "undrift:trail must be true or false"),
        ({"undrift:allow": "everything"}, "undrift:allow must be a list of empty"),
    ],
)
def test_a_bad_option_is_named(context, told):
    with pytest.raises(UndriftError) as refusal:
        Options.from_context(context)
    assert told in str(refusal.value)


def test_all_faults_come_at_once_and_a_pasted_webhook_is_not_repeated():
    with pytest.raises(UndriftError) as refusal:
        Options.from_context({"undrift:slackSecret": "https://hooks.example/T0/hunter2", "undrift:trail": 7})
    assert len(str(refusal.value).splitlines()) == 3
    assert "hunter2" not in str(refusal.value)


def test_the_example_is_valid_without_warnings_and_decides_the_kinds():
    desired = examine(Options(desired_state=ROOT / "desired_state"), None)
    assert {"Bucket", "Queue", "SecurityGroup"} <= set(desired.kinds)
    assert desired.warnings == ()


@pytest.mark.parametrize(
    ("text", "options", "told"),
    [
        (QUEUE.replace("policy", "polcy"), {}, r"a\.yaml:4.*polcy"),
        (QUEUE, {"kinds": "Role"}, "declares Queue, which undrift:kinds must list too"),
        ("", {}, "say which kinds"),
        ("", {"kinds": "all"}, "undrift:allow=empty"),
    ],
)
def test_desired_state_that_could_not_be_loaded_stops_the_synth(tmp_path, text, options, told):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(UndriftError, match=told):
        examine(Options(desired_state=tmp_path, **options), None)


def test_the_folder_is_needed_only_by_the_loader_or_for_the_kinds(tmp_path):
    missing = tmp_path / "missing"
    assert examine(Options(desired_state=missing, loader=False, kinds="Role"), None).kinds == ("Role",)
    with pytest.raises(UndriftError, match="There is no folder"):
        examine(Options(desired_state=missing, kinds="Role"), None)


def test_the_commit_says_when_the_files_differ_from_it(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=tmp_path, text=True).strip()

    (tmp_path / "a.yaml").write_text(QUEUE)
    assert commit(tmp_path) == ""
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a queue"]):
        git(*step)
    assert commit(tmp_path) == git("rev-parse", "HEAD")
    (tmp_path / "b.yaml").touch()
    assert commit(tmp_path) == git("rev-parse", "HEAD") + "-dirty"
