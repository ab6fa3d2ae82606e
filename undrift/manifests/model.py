"""A manifest as it is stored: plain data, with its references still unresolved."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from undrift.kinds import kind
from undrift.kinds.core import Resource, Text, Whole
from undrift.manifests.settings import Settings
from undrift.place import Place

API_VERSION = "undrift/v1"
NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"
Name = Annotated[Text, Field(pattern=f"^{NAME}$")]


class Control(Whole):
    """How undrift treats a resource."""

    account: Annotated[Text, Field(pattern=r"^\d{12}$")] | None = None
    """Default: the deployment's."""
    region: Annotated[str, Field(pattern=r"^[a-z]{2,4}(-[a-z]+)+-\d+$")] | None = None
    """Default: the deployment's."""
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

    @property
    def address(self) -> str:
        return f"{self.namespace}/{self.kind}/{self.name}"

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
