"""Stores the sweep's progress, and the heartbeat of the tick and the canary."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from undrift.deployment import SWEEP_MINUTES
from undrift.kinds.listed import Listed
from undrift.place import Place
from undrift.store.layout import Family
from undrift.store.table import Conflict, Key, Row, TableClient, delete, due_at, put, update

SWEEP_KEY: Key = (Family.SWEEP, "current")
_HEARTBEAT: Key = (Family.DEPLOYMENT, "heartbeat")
TICK_TIMEOUT = 300  # seconds without a tick, after which the deployment is taken to have stopped
_STALLED = 300  # seconds; longer than a shard may take, and no longer than the time between sweeps


@dataclass(frozen=True)
class Shard:
    sweep: str
    number: int
    addresses: list[str]
    sharers: dict[str, int] = field(default_factory=dict)  # by service: how many shards share its rate limit


class Sweep(NamedTuple):
    id: str
    started: float
    shards: int
    finished: frozenset[int]  # shards, by number
    last_completed: float | None  # of this sweep or an earlier one
    closed: bool  # its digest has been sent
    progressed: float  # when it began, or a shard last got further
    quiet: bool = False  # no reconcile was in progress when it began, and no shard has found a suspect

    @property
    def done(self) -> int:
        return len(self.finished)

    @property
    def complete(self) -> bool:
        return self.done >= self.shards

    def is_running(self, now: float) -> bool:
        """A sweep whose shards were lost must not keep the next from starting."""
        return not self.complete and now - self.progressed < _STALLED


class Heartbeat(NamedTuple):
    """All None until the first tick."""

    place: Place | None
    version: str | None
    kinds: frozenset[str] | None
    read_only: bool | None
    first_tick: float | None
    last_tick: float | None
    canary_sent: float | None  # the last one
    canary_pending_since: float | None  # the oldest that has not come back
    canary_seen: float | None
    blocked: int  # as of the last sweep
    drifted: int
    writable_types: frozenset[str] = frozenset()
    sweep_minutes: int = SWEEP_MINUTES
    index_complete: bool = False  # every item has its entries in `index.py`


class Health:
    def __init__(self, table: TableClient) -> None:
        self.table = table

    def sweep(self) -> Sweep | None:
        row = self.table.get(SWEEP_KEY)
        return _sweep(row) if row else None

    def begin_sweep(self, id: str, shards: int, now: float, *, quiet: bool) -> None:
        row = {"id": id, "started": now, "progressed": now, "shards": shards, "done": None}
        row |= {"quiet": id if quiet else None}  # the id, because an earlier version's sweep would leave a flag set
        row |= {} if shards else {"completed": now}
        self.table.write(update(SWEEP_KEY, row | due_at(SWEEP_KEY, now)))

    def record_suspects(self, id: str) -> None:
        self.table.try_write(update(SWEEP_KEY, {"quiet": None}, "#id = :id", id=id))

    def postpone_shard(self, rest: Shard, now: float) -> None:
        """Keeps what is left of a shard for the tick. A shard that queued itself would trip Lambda's loop detection."""
        key = (Family.SWEEP, f"rest#{rest.number}")
        progress = update(SWEEP_KEY, {"progressed": now}, "#id = :id", id=rest.sweep)
        self.table.try_write(progress, put(key, {"shard": json.dumps(asdict(rest))} | due_at(key, now)))

    def postponed_shard(self, key: Key) -> Shard | None:
        row = self.table.get(key)
        return Shard(**json.loads(row["shard"])) if row and "shard" in row else None

    def drop_postponed(self, key: Key, rest: Shard) -> None:
        """Deletes a postponed shard's item, unless the shard has since been postponed again."""
        self.table.try_write(delete(key, "#shard = :shard", shard=json.dumps(asdict(rest))))

    def finish_shard(self, id: str, number: int, now: float) -> None:
        try:
            row = self.table.write(
                update(SWEEP_KEY, {"progressed": now}, "#id = :id", add={"done": {str(number)}}, id=id)
            )
        except Conflict:
            return
        if _sweep(row).complete:
            self.table.try_write(update(SWEEP_KEY, {"completed": now}, "#id = :id", id=id))

    def close_sweep(self, id: str) -> None:
        self.table.try_write(update(SWEEP_KEY, due_at(SWEEP_KEY, None), "#id = :id", id=id))

    def heartbeat(self) -> Heartbeat:
        return _heartbeat(self.table.get(_HEARTBEAT) or {})

    def update_heartbeat(self, **values: object) -> Heartbeat:
        return _heartbeat(self.table.write(update(_HEARTBEAT, values)))


def _sweep(row: Row) -> Sweep:
    done, progressed = frozenset(map(int, row.get("done", ()))), row.get("progressed") or row["started"]
    closed, quiet = "due" not in row, row.get("quiet") == row["id"]
    return Sweep(row["id"], row["started"], row["shards"], done, row.get("completed"), closed, progressed, quiet)


def _heartbeat(row: Row) -> Heartbeat:
    return Heartbeat(
        place=Place(row["account"], row["region"]) if "account" in row else None,
        version=row.get("version"),
        kinds=Listed(row["kinds"].split(",")) if "kinds" in row else None,
        read_only=row.get("readOnly"),
        sweep_minutes=int(row.get("sweepMinutes", SWEEP_MINUTES)),
        first_tick=row.get("firstTick"),
        last_tick=row.get("lastTick"),
        canary_sent=row.get("canarySent"),
        canary_pending_since=row.get("canaryOwed"),
        canary_seen=row.get("canarySeen"),
        blocked=row.get("blocked", 0),
        drifted=row.get("drifted", 0),
        writable_types=Listed(row.get("writableTypes", "").split(",")),
        # Each tick carries the mark forward. An earlier version's tick does not, so a downgrade voids it.
        index_complete=row.get("indexedAt") == row.get("lastTick", 0) and not row.get("unindexed"),
    )
