"""Tests that what each release stored stays readable. Never rewrite the files that hold it.

format-1.jsonl is a table that 0.1.0 wrote. release-0.2.0.jsonl has sample items from many tables, so keys may repeat.
"""

import json
import zlib
from base64 import b64decode
from pathlib import Path

import pytest

from tests.support.engine_harness import DB, JOBS, WEB
from tests.support.simulation.table import MemoryTable
from undrift.compose.catalogue import Catalogue
from undrift.compose.documents import digest
from undrift.compose.namespace import namespace_hash
from undrift.engine.desired import Desired, StoredLookup
from undrift.engine.reconcile import release
from undrift.engine.reconcile.context import Reconciliation
from undrift.engine.reconcile.outcome import Outcome
from undrift.importing.output.folder import read_record
from undrift.manifests.tool_listing import recorded_listings
from undrift.sandbox.cloud.loopback import HOME
from undrift.store.inbox import WriteEvent
from undrift.store.notices import NoticeType
from undrift.store.owners import PhysicalResource
from undrift.store.resources import LEASE
from undrift.store.selftests import SelfTests
from undrift.store.sources import Head
from undrift.store.store import Store

WRITTEN = 1_790_000_010


def items_in(file):
    return [
        json.loads(line, object_hook=lambda value: {"B": b64decode(value["B"])} if "B" in value else value)
        for line in Path(__file__).with_name(file).read_text().splitlines()
    ]


ITEMS = items_in("format-1.jsonl")


def store_with(items):
    table = MemoryTable()
    for item in items:
        table.put_item(Item=item)
    return Store(table, "undrift")


@pytest.fixture
def store():
    return store_with(ITEMS)


def keeps(read, stored):
    """Whether all that was stored is in what was read. A field that was renamed would silently take its default."""
    if isinstance(stored, dict):
        return all(key in read and keeps(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(keeps, read, stored))
    return read == stored


def documents(store, item):
    """Each JSON document of an item, with the model that the store reads from it."""
    partition, name = key = item["pk"]["S"], item["sk"]["S"]
    family, _, rest = partition.partition("#")
    readers = {
        "desired": lambda: store.resources.get(name).manifest,
        "status": lambda: store.resources.get(name).status,
        "entry": lambda: store.history.get(partition.removeprefix("HIST#"), name),
        "pause": lambda: store.guards.pause_at(key),
        "request": lambda: store.commands.at(key),
        "settings": lambda: store.sources.settings()[0],
        "notice": lambda: next(
            one for one in store.notices.kept_for_digest() + store.notices.undelivered() if one.id == name
        ),
        "published": lambda: store.catalogue.published()[name],
        "claim": lambda: store.claims.get(name).claim,
        "block": lambda: store.guards.read().blocks[0],
        "period": lambda: next(store.past_states.covering(float(item["since"]["N"]))),
        "selftest": lambda: SelfTests(store.table).all()[0],
    } | {
        "PIPELINE": {"spec": lambda: store.pipelines.get(name).spec},
        "EARLY": {"event": lambda: WriteEvent.model_validate_json(item["event"]["S"])},
        "FOLLOWED": {"status": lambda: store.pipelines.followed(rest)[name]},
        "GIT": {
            one: lambda one=one: getattr(store.git_sources.get(name), one) for one in ("spec", "status", "request")
        },
        "UNMANAGED": {"status": lambda: store.unmanaged.all()[0].status},
    }.get(family, {})
    yield from ((item[attribute]["S"], read()) for attribute, read in readers.items() if attribute in item)
    if "inbox" in item:
        yield from zip(sorted(item["inbox"]["SS"]), store.resources.get(name).inbox, strict=True)
    if family == "CREATED":
        yield from zip(sorted(item["events"]["SS"]), store.created.of(rest)[0].events, strict=True)
    if family == "LISTING":
        listings = json.loads(zlib.decompress(item["data"]["B"]))
        yield from zip(map(json.dumps, listings), store.listings.of(name.partition("#")[0]), strict=True)
    if family == "REV":
        _, source, revision = partition.split("#")
        yield zlib.decompress(item["data"]["B"]), store.sources.revision(Head(source, revision, None, True, 0))


@pytest.mark.parametrize("file", ["format-1.jsonl", "release-0.2.0.jsonl"])
def test_every_document_loads_with_nothing_lost(file):
    opened = [pair for item in items_in(file) for pair in documents(store_with([item]), item)]
    assert len(opened) > 40
    for text, model in opened:
        dumps = (model.model_dump(mode="json", by_alias=alias) for alias in (True, False))
        assert any(keeps(read, json.loads(text)) for read in dumps), text


def test_every_key_is_still_found_and_every_manifest_still_resolves(store):
    items = store.resources.all()
    assert len(items) == 7
    for address, item in items.items():
        assert Desired.of(item.manifest, HOME, StoredLookup(store)).pending == {}
        if binding := item.status.binding:
            assert [*store.owners.of([PhysicalResource(item.manifest.kind, binding.place, binding.id)]).values()] == [
                address
            ]
    assert [head.source for head in store.sources.heads() if head.rolled_out] == [
        "default",
        "network",
        "platform",
        "pr-1",
    ]
    assert store.dependents.of(DB) == [WEB]
    assert store.guards.read().pause_of(items[JOBS], WRITTEN).reason == "Incident"
    assert (len(store.guards.read().brake.counted), store.health.sweep().complete) == (1, True)
    assert (store.health.heartbeat().place, store.claims.admitted("alpha/JobsClaim")) == (HOME, 1)
    assert store.catalogue.revision("7ae6b7fc244f46f5")["for"] == "XJobs"
    assert len(list(store.history.newest(0, WRITTEN))) == sum("entry" in item for item in ITEMS)
    assert {key for key, _ in store.table.due(2e9)} == {(i["pk"]["S"], i["sk"]["S"]) for i in ITEMS if "due" in i}


def test_the_engine_resumes_the_work_that_was_pending(world):
    world.clock.now = WRITTEN + 200
    for item in ITEMS:
        world.client("dynamodb").put_item(TableName=world.deployment.table, Item=item)
    world.client("sqs").create_queue(QueueName="jobs", Attributes={"VisibilityTimeout": "5"})
    world.advance(0)
    assert (world.item(JOBS).inbox, world.item(JOBS).status.state) == ([], "Paused")
    assert world.item("default/Vpc/main").status.reason.startswith("Checking whether an interrupted create")
    world.advance(7200)
    read = world.client("sqs").get_queue_attributes(QueueUrl="jobs", AttributeNames=["VisibilityTimeout"])
    assert read["Attributes"]["VisibilityTimeout"] == "90"  # the value that was accepted


def test_the_hashes_of_claims_and_of_the_brake_are_reproduced(store):
    claim, spec = store.claims.get("alpha/mail").claim, store.catalogue.revision("7ae6b7fc244f46f5")
    namespace = Catalogue(store.catalogue.published()).namespace("alpha")
    assert (digest(spec), namespace_hash(namespace)) == (claim.digest, claim.terms)
    brake = store.guards.read().brake
    assert store.guards.count(WEB, WRITTEN, 0, brake) == 1
    assert store.guards.read().brake.counted == {"at_1dc2eefbfc": WRITTEN}


def test_the_hashes_in_each_status_are_reproduced(world):
    """Otherwise an upgrade would wake every dependent, and notify every known problem again."""
    for item in ITEMS:
        world.client("dynamodb").put_item(TableName=world.deployment.table, Item=item)
    notices = {DB: NoticeType.DRIFTED, WEB: NoticeType.DRIFTED}
    resources = world.runtime.store.resources
    for address in resources.all():
        resources.mark_due(address, WRITTEN + LEASE, "due")
        item = resources.acquire_lease(address, WRITTEN + LEASE)
        run = Reconciliation.begin(world.runtime, item, 0)
        run.status.published_hash = run.status.notified_hash = ""
        release._wake_dependents(run)
        release._notify_once(run, Outcome(item.status.state, notice=notices.get(address)))
        assert run.status.published_hash == item.status.published_hash, address
        assert run.status.notified_hash == item.status.notified_hash, address


def test_the_hashes_of_desired_values_are_those_of_the_first_release(store):
    """format-1.jsonl holds none. If they changed, drift would be taken for a newly declared value."""
    desired = Desired.of(store.resources.get(WEB).manifest, HOME, StoredLookup(store))
    assert desired.hashes() == {"ingress": "55242e763760", "name": "bde1489624c3", "tags": "77604f790d46"}


def test_an_imports_record_loads_with_nothing_lost(tmp_path):
    text = Path(__file__).with_name("import-record-0.2.0.json").read_text()
    (tmp_path / ".undrift-import.json").write_text(text)
    read = [listing.model_dump(mode="json") for listing in recorded_listings([tmp_path])]
    assert read
    assert keeps(read, list(json.loads(text)["listings"].values()))
    assert keeps(read_record(tmp_path).model_dump(mode="json"), json.loads(text))
