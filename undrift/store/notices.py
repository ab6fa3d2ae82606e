"""The outbox. A notice is stored with the change that it tells of, and stays until it has been delivered."""

from enum import StrEnum

from pydantic import Field

from undrift.kinds.core.compare import Change
from undrift.store.layout import EXPIRY, Family, spread
from undrift.store.status import Actor, Stored, fitted
from undrift.store.table import Key, Table, Write, delete, due_at, put

_DIGEST = Family.NOTICE + "digest"
_KEPT = 7 * 86_400  # how long delivery is tried
_FAST_PATH = 60  # after which the tick takes it that the direct message was lost


class Topic(StrEnum):
    REPAIRED = "repaired"
    RECREATED = "recreated"
    DRIFTED = "drifted"  # and left so: observed, paused or held
    MISSING = "missing"
    BLOCKED = "blocked"
    ERROR = "error"
    FIGHT = "fight"
    TRUSTED_REVERTED = "trusted-reverted"  # its event came too late to hold it
    UNDONE = "undone"
    PAUSED = "paused"
    PAUSE_ENDING = "pause-ending"
    PAUSE_OVERDUE = "pause-overdue"
    RESUMED = "resumed"
    BRAKE = "brake"
    DIGEST = "digest"


class Notice(Stored):
    id: str
    time: float
    topic: Topic
    address: str  # or the selectors of a pause, or "*"
    reason: str = ""
    resource: str | None = None
    account: str | None = None
    region: str | None = None
    actors: list[Actor] = Field(default_factory=list)
    changes: list[Change] = Field(default_factory=list)
    calls: list[str] = Field(default_factory=list)  # `ec2:RevokeSecurityGroupIngress`
    opened: float | None = None
    closed: float | None = None
    until: float | None = None
    can_undo: bool = False
    parts: list["Notice"] = Field(default_factory=list)  # of a digest, those that open access first
    more: int = 0  # parts that did not fit
    delivered: list[str] = Field(default_factory=list)  # channels
    attempts: int = 0

    @property
    def opens_access(self) -> bool:
        return any(change.opens for change in self.changes) or any(part.opens_access for part in self.parts)

    @property
    def key(self) -> Key:
        return Family.NOTICE + spread(self.id), self.id


class Notices:
    def __init__(self, table: Table) -> None:
        self.table = table

    def posting(self, notice: Notice, due: float | None = None) -> Write:
        return put(notice.key, _row(notice) | due_at(notice.key, due or notice.time + _FAST_PATH))

    def at(self, key: Key) -> Notice | None:
        row = self.table.get(key)
        return Notice.model_validate_json(row["notice"]) if row else None

    def dropping(self, notice: Notice) -> Write:
        return delete(notice.key)

    def holding(self, notice: Notice) -> Write:
        """Keep it for the sweep's digest."""
        return put((_DIGEST, notice.id), _row(notice))

    def held(self) -> list[Notice]:
        return [Notice.model_validate_json(row["notice"]) for row in self.table.partition(_DIGEST)]

    def unholding(self, notice: Notice) -> Write:
        return delete((_DIGEST, notice.id))


def _row(notice: Notice) -> dict[str, object]:
    kept = notice.model_copy(update={"changes": fitted(notice.changes)})
    return {"notice": kept.stored(), EXPIRY: int(notice.time) + _KEPT}
