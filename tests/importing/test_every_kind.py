"""Each kind's example, which sets every field, comes back from an import as it is."""

import pytest

from tests.importing.account import manifests
from tests.kinds.example import example
from tests.world import World
from undrift.importing import drafting
from undrift.importing.cloudformation import stacks
from undrift.importing.discovery import KINDS
from undrift.importing.statements import OWNED
from undrift.importing.terraform import listing
from undrift.kinds import kind
from undrift.kinds.core import ACCESS


@pytest.mark.parametrize("name", KINDS)
def test_it_imports_whole_and_with_no_drift(undrift, cloud, monkeypatch, name):
    from tests.world import bundle

    text = example(name).MANIFESTS
    world = World(cloud, kinds=sorted({one.kind for one in bundle(text).resources.values()}), events=False)
    getattr(example(name), "prepare", lambda client: None)(world.client)
    world.apply(text)
    world.settle()
    monkeypatch.setattr(drafting, "ADDRESS_TAG", "as if another tool had made it")
    id = world.item(f"default/{name}/subject").status.id

    ran = undrift("import", "live", "--kind", name, "--id", id, "--out", "out", "-o", "json")

    [manifest] = manifests().values()
    assert [note for note in ran.json["notes"] if note["subject"]] == []
    assert kind(name).fields_with(ACCESS) <= manifest.spec.keys()
    assert undrift("check", "out").code == 0


@pytest.mark.parametrize("types", [listing.types, stacks.types])
def test_a_table_of_types_names_real_fields_and_accounts_for_every_owned_one(types):
    rows = [row for rows in types().values() for row in rows]
    named = {(row.kind, field) for row in rows for key in ("fields", "keys", "reads") for field in row.row.get(key, ())}
    by_name = {("Role", "permissionsBoundary"), ("User", "permissionsBoundary")}

    assert {(name, field) for name, field in named if field not in kind(name).attributes()} == set()
    assert {(name, field) for name in OWNED for field in OWNED[name]} <= named | by_name
    assert set(KINDS) - {row.kind for row in rows} <= {"AccountSettings"}
