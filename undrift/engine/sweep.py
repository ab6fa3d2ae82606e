"""The sweep: cut into shards by account, region and kind, each of which reads in bulk and only nominates."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from undrift.aws.errors import Failure
from undrift.deployment import Lane
from undrift.engine.desired import Desired, StoredLookup
from undrift.engine.runtime import Runtime
from undrift.engine.survey import Remembering, observe_all
from undrift.kinds.core import Live, Read
from undrift.kinds.core.compare import compare
from undrift.manifests.references import Unresolvable, referenced
from undrift.place import Place
from undrift.store.history import new_id
from undrift.store.resources import Item
from undrift.store.status import State, fitted
from undrift.store.table import batches

SHARD = 200  # resources

log = logging.getLogger("undrift")


@dataclass(frozen=True)
class Shard:
    sweep: str
    number: int
    addresses: list[str]


def start_sweep(runtime: Runtime, id: str = "") -> str | None:
    """One that a person asked for has its id already, and takes the place of any that is under way."""
    pulse, now = runtime.store.pulse, runtime.clock()
    current = pulse.sweep()
    if not id and current and current.under_way(now):
        return None
    id = id or new_id()
    groups: dict[tuple[Place, str], list[str]] = defaultdict(list)
    for address, item in runtime.store.resources.all().items():
        binding = item.status.binding
        groups[binding.place if binding else item.manifest.place(runtime.home), item.manifest.kind].append(address)
    lists = [batch for addresses in groups.values() for batch in batches(addresses, SHARD)]
    pulse.begin_sweep(id, len(lists), now)
    runtime.lanes.send(Lane.SHARDS, ({"shard": asdict(Shard(id, *numbered))} for numbered in enumerate(lists)))
    return id


def sweep_shard(runtime: Runtime, shard: Shard) -> list[str]:
    """Returns the addresses that it nominated. The worker reads each again, under its lease."""
    store = runtime.store
    current = store.pulse.sweep()
    if not current or current.id != shard.sweep:
        return []
    suspects = _suspects(runtime, list(store.resources.get_many(shard.addresses).values()))
    nominated = [address for address in suspects if store.resources.wake(address, runtime.clock(), "sweep")]
    runtime.lanes.look(nominated)
    store.pulse.finish_shard(shard.sweep, shard.number, runtime.clock())
    return nominated


def _suspects(runtime: Runtime, items: Sequence[Item]) -> list[str]:
    lookup = StoredLookup(runtime.store, {item.address: item for item in items})
    lookup({address for item in items for address in referenced(item.manifest)})
    suspects: list[str] = []
    places: dict[Place, dict[str, tuple[Item, Desired]]] = defaultdict(dict)
    for item in items:
        binding = item.status.binding
        # Blocked and Error are tried again, in case a person has mended the cause.
        quiet = item.status.state in (State.IN_SYNC, State.DRIFTED, State.PAUSED, State.MISSING)
        try:
            if binding and quiet and not item.removing and item.manifest.kind in runtime.kinds:
                places[binding.place][binding.id] = item, Desired.of(item.manifest, runtime.home, lookup)
                continue
        except Unresolvable:
            pass
        suspects.append(item.address)
    for place, bound in places.items():
        read = Remembering(runtime.at(place))
        wanted = {id: desired.fields(item.status.setup) for id, (item, desired) in bound.items()}
        try:
            seen = observe_all(next(iter(bound.values()))[1].model, read, wanted)
            suspects += [item.address for id, (item, d) in bound.items() if _is_news(runtime, read, item, d, seen[id])]
        except Exception:
            # One odd resource must not hide the others: the worker takes them one by one.
            log.exception("A shard could not be read in bulk")
            suspects += [item.address for item, _ in bound.values()]
    return suspects


def _is_news(runtime: Runtime, read: Read, item: Item, desired: Desired, live: Live[Any] | Failure | None) -> bool:
    status = item.status
    if isinstance(live, Failure):
        return True
    if not live or live.doomed:
        return status.state is not State.MISSING or not (_observed(runtime, item) or _left_missing(item))
    changes = compare(desired.against(read, live, status.setup), live.spec)
    outputs = {"id": status.id} | {name: value for name, value in live.outputs.items() if value is not None}
    if fitted(changes) != status.changes or outputs != status.outputs or desired.pending:
        return True
    # Known drift is left alone where a due time will bring it back, or where it may only be reported.
    return bool(changes) and item.due is None and not _observed(runtime, item)


def _observed(runtime: Runtime, item: Item) -> bool:
    return runtime.read_only or item.manifest.control.mode == "observe"


def _left_missing(item: Item) -> bool:
    return not item.manifest.recreates(created=bool(item.status.binding and item.status.binding.marked))
