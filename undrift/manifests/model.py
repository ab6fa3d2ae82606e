"""A manifest as it is stored: plain data, with its references still unresolved."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from undrift.kinds import kind
from undrift.kinds.core import Resource, Text, Whole
from undrift.manifests.settings import NAME as NAME
from undrift.manifests.settings import Account, Region, Settings
from undrift.manifests.settings import Name as Name
from undrift.place import Place

API_VERSION = "undrift/v1"


def written_address(address: str) -> str:
    """A copy's address is its manifest's, then `@account:region`, or `@account` for a global kind."""
    return address.partition("@")[0]


class Control(Whole):
    """How undrift treats a resource."""

    account: Account | None = None
    """Default: the deployment's."""
    region: Region | None = None
    """Default: the deployment's."""
    targets: Name | None = None
    """Instead of those two: a list of accounts and regions in Settings, each of which gets a copy."""
    adopt: bool | Text = Field(default=False, union_mode="left_to_right")
    """An id, or true for the one with this name. It counts at first binding only."""
    mode: Literal["enforce", "observe"] = "enforce"
    """`observe` reports and never writes."""
    on_missing: Literal["report", "recreate"] | None = None
    """Default: recreate what undrift created, except roles and users, and report the rest."""
    on_remove: Literal["keep", "delete"] = "keep"
    """What happens in AWS when this manifest goes."""
    allow_disruption: bool = False
    """Whether a repair may interrupt service."""
    ignore: tuple[str, ...] = ()
    """Fields that are set at creation and never enforced: `policy`, `tags.LastScan`, `encryption.bucketKey`."""


class Manifest(Whole):
    kind: str
    name: str
    namespace: str = "default"
    labels: dict[str, str] = Field(default_factory=dict)
    control: Control = Control()
    spec: dict[str, Any] = Field(default_factory=dict)  # as written: `name` is absent where metadata.name serves
    beside: tuple[str, ...] = ()  # of a copy: addresses by which it means the copy in its own place

    @property
    def address(self) -> str:
        return f"{self.namespace}/{self.kind}/{self.name}{self.suffix(self.kind)}"

    def suffix(self, of: str) -> str:
        """What ends the address of a copy of that kind in this copy's place. Empty if this is no copy."""
        control = self.control
        if not (control.targets and control.account):
            return ""
        regional = control.region and not kind(of).apis[0].is_global
        return f"@{control.account}:{control.region}" if regional else f"@{control.account}"

    @property
    def model(self) -> type[Resource]:
        return kind(self.kind)

    @property
    def deleted_on_removal(self) -> bool:
        return self.control.on_remove == "delete" and self.control.mode == "enforce"

    def recreates(self, *, created: bool) -> bool:
        """Whether a resource that was deleted comes back. `created` says that undrift made it."""
        return self.control.on_missing == "recreate" if self.control.on_missing else created and self.model.recreates

    def place(self, default: Place) -> Place:
        return Place(self.control.account or default.account, self.control.region or default.region)

    def document(self) -> dict[str, Any]:
        """As a person would write it."""
        metadata: dict[str, Any] = {"name": self.name, "namespace": self.namespace, "labels": self.labels}
        control = self.control.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return {
            "apiVersion": API_VERSION,
            "kind": self.kind,
            "metadata": {key: value for key, value in metadata.items() if value and (key, value) != _DEFAULT_NAMESPACE},
            **({"control": control} if control else {}),
            "spec": self.spec,
        }


_DEFAULT_NAMESPACE = ("namespace", "default")


@dataclass(frozen=True)
class Origin:
    """Where a manifest was read, kept apart so that moving it in its file changes nothing stored."""

    file: str
    line: int


@dataclass(frozen=True)
class Bundle:
    """Everything that one set of files declares."""

    resources: dict[str, Manifest] = field(default_factory=dict)  # by address
    settings: Settings | None = None
    origins: dict[str, Origin] = field(default_factory=dict)  # by address
