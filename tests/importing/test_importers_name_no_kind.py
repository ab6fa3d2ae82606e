"""The importers learn about kinds only through traits and hooks."""

import ast
from pathlib import Path

import undrift.importing
import undrift.sync
from undrift.kinds import NAMES, kind
from undrift.resource import Follows


def test_no_importer_module_imports_or_names_a_kind():
    folders = [Path(package.__file__).parent for package in (undrift.importing, undrift.sync)]
    paths = [path for folder in folders for path in folder.rglob("*.py")]
    nodes = [(path.name, node) for path in paths for node in ast.walk(ast.parse(path.read_text()))]
    imported = {(name, node.module) for name, node in nodes if isinstance(node, ast.ImportFrom)}
    named = {(name, node.value) for name, node in nodes if isinstance(node, ast.Constant) and node.value in NAMES}

    assert ("inventory.py", "undrift.kinds") in imported
    below_kinds = {one for one in imported if one[1].startswith("undrift.kinds.")}
    assert below_kinds == {(name, "undrift.kinds.listed") for name in ("turn.py", "sync.py")}
    with_tags = ("stacks.py", "generic_properties.py", "tool_record.py")
    # The key of a tag, of an installed module and of an S3 object.
    assert named == {(name, "Key") for name in (*with_tags, "configuration.py", "s3.py")}


def test_a_field_follows_other_fields_of_its_own_kind():
    followed = [
        (name, other)
        for name in NAMES
        for spec in kind(name).field_specs().values()
        if (follows := spec.trait(Follows))
        for other in follows.fields
    ]

    assert followed
    assert [(name, other) for name, other in followed if other not in kind(name).attributes()] == []
