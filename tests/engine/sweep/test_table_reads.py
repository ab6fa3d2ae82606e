"""Tests that a sweep reads each item once, and that this hides nothing."""

import pytest

from tests.support.engine_harness import WEB, group
from tests.support.world import World
from undrift.deployment import InternalQueue, LambdaFunction
from undrift.engine.sweep import carried_items
from undrift.engine.sweep.sweep import start_sweep
from undrift.store.layout import SPREAD


@pytest.fixture
def world(cloud):
    return World(cloud, kinds=("SecurityGroup",))


def item_reads(calls):
    own = [call for call in calls if call.service == "dynamodb" and call.reads]
    return [call.operation for call in own if b"RES#" in call.request.get_data()]


def test_a_quiet_sweep_reads_the_items_once_from_its_start_to_its_close(harness, world):
    harness.apply_and_settle(group(), group("db"))
    world.runtime.store.health.update_heartbeat(blocked=3)
    with world.cloud.recording() as calls:
        world.sweep()
        world.advance(1)
    health = world.runtime.store.health
    assert (item_reads(calls), health.sweep().closed, health.heartbeat().blocked) == (["Query"] * SPREAD, True, 0)


@pytest.mark.parametrize(
    ("limits", "wait", "reads"),
    [({}, 0, 0), ({"_MAX_PACKED": 10}, 0, 1), ({"_MAX_KEPT": 1}, 0, 1), ({}, carried_items.MAX_AGE + 1, 1)],
)
def test_a_shard_reads_the_items_that_did_not_fit_or_are_old(harness, world, monkeypatch, limits, wait, reads):
    harness.apply_and_settle(group(), group("db"))
    for name, limit in limits.items():
        monkeypatch.setattr(carried_items, name, limit)
    start_sweep(world.runtime)
    world.clock.now += wait
    with world.cloud.recording() as calls:
        world.drain()
    assert (item_reads(calls), world.runtime.store.health.sweep().complete) == (["BatchGetItem"] * reads, True)


def test_a_sweep_that_began_quiet_counts_what_it_finds(harness, world):
    harness.apply_and_settle(group())
    harness.apply_and_settle(group(control={"mode": "observe"}))
    harness.capture_events(harness.open_port)
    world.sweep()
    world.advance(600)
    world.advance(60)
    assert (world.runtime.store.health.heartbeat().drifted, harness.topics()) == (1, ["digest"])


def test_a_carried_item_that_an_event_has_queued_since_keeps_its_trigger(harness, world):
    harness.apply_and_settle(group())
    start_sweep(world.runtime)
    harness.capture_events(harness.open_port)
    world.runtime.store.resources.mark_due(WEB, world.clock.now, "event")
    world.sandbox.feed(LambdaFunction.SWEEP)
    assert (world.item(WEB).trigger, world.runtime.store.health.sweep().complete) == ("event", True)


def test_a_batch_of_messages_keeps_to_the_size_limit(world):
    with world.cloud.recording() as calls:
        world.runtime.queues.send(InternalQueue.SHARDS, [{"items": "x" * 60_000}] * 5 + [{}] * 10)
    assert [len(call.params["Entries"]) for call in calls if call.operation == "SendMessageBatch"] == [4, 10, 1]
