"""Holds a live resource against what its tool declares, so that drift is flagged and never made desired state."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from undrift.engine.planning import parsed
from undrift.importing.inventory import Listed, Note, Statement, digest, known, leaves
from undrift.importing.stock import stock_policy
from undrift.importing.suspicion import described, suspicions
from undrift.kinds.core import ACCESS, Live, Policy, Read, Resource
from undrift.kinds.core.compare import allows_beyond, compare
from undrift.kinds.core.values import dump

ANY = "*"  # a key that accounts for every member
# Fields that hold nothing unless the configuration says so. Most tools miss what is added to them.
OWNED = {
    "SecurityGroup": ("ingress", "egress"),
    "Bucket": ("policy", "grants", "lifecycleRules", "corsRules"),
    "Role": ("managedPolicies", "inlinePolicies", "permissionsBoundary"),
    "User": ("managedPolicies", "inlinePolicies", "permissionsBoundary", "groups"),
    "Queue": ("policy",),
    "Topic": ("policy", "subscriptions"),
    "Key": ("policy", "aliases"),
    "Secret": ("policy",),
    "Table": ("policy",),
    "Repository": ("policy", "lifecyclePolicy"),
    "Function": ("policy", "url"),
    "EventRule": ("targets",),
    "RouteTable": ("routes", "subnetIds", "propagatingVgws"),
}


def counted(listed: Listed, name: str) -> list[Statement]:
    """The statements that bear on a field. A resource's own record of what other resources set does not."""
    statements = listed.statements.get(name, [])
    split = any(statement.split for statement in statements)
    only_declared = name in OWNED.get(listed.kind, ())
    return [s for s in statements if s.declared or not (split or (only_declared and s.declared is False))]


def field_digest(listed: Listed, name: str) -> str:
    return digest(sorted(one.digest for one in counted(listed, name) if one.declared is not False))


def stated(listed: Listed, name: str, model: type[Resource]) -> Any:
    """The field's value after the tool's last run, or None if that cannot be told. What it only recorded may lag."""
    return _combined(model, name, [None if s.keys or s.declared is False else s.value for s in counted(listed, name)])


def _combined(model: type[Resource], name: str, values: list[Any]) -> Any:
    if not values or not known(values) or None in values:
        return None
    if all(isinstance(value, list) for value in values):
        return parsed(model, name, [member for value in values for member in value])
    if all(isinstance(value, Mapping) for value in values):
        return parsed(model, name, {key: inner for value in values for key, inner in value.items()})
    return parsed(model, name, values[-1])


@dataclass
class Account:
    """How one resource stands against its tool."""

    listed: Listed
    live: Live[Any]
    read: Read
    accounts: Collection[str]
    values: dict[str, Any] = field(default_factory=dict)  # to declare instead of the live ones; None: leave it out
    expected: dict[str, Any] = field(default_factory=dict)  # the tool's value, wherever it is known
    flagged: list[Note] = field(default_factory=list)
    doubted: list[str] = field(default_factory=list)  # fields taken from AWS for want of anything better

    @property
    def model(self) -> type[Resource]:
        return type(self.live.spec)

    def settle(self, ignored: Collection[str]) -> None:
        for name in self.model.attributes():
            statements = self.listed.statements.get(name, [])
            hidden = any(one.secret for one in statements) and name not in self.model.fields_with(ACCESS)
            if (self.listed.partial and not statements) or (hidden and name != "name"):
                self.values[name] = None
            if self.live.spec.get(name) is None or name in ignored or name in self.values:
                continue
            if name == "tags":
                self._tags(ignored)
            elif name in OWNED.get(self.listed.kind, ()):
                self._owned(name)
            else:
                self._setting(name)

    def agrees(self, name: str, value: Any) -> bool:
        return not any(change.root == name for change in compare(self.live.spec.having({name: value}), self.live.spec))

    def spelled(self, name: str, value: Any) -> Any:
        """As AWS spells it."""
        return None if value is None else self.live.spec.having({name: value}).align(self.read, self.live).get(name)

    def _flag(self, name: str, reason: str) -> None:
        self.flagged.append(Note(str(self.listed), reason, name))

    def _tags(self, ignored: Collection[str]) -> None:
        statements, live = counted(self.listed, "tags"), self.live.spec.get("tags")
        if not statements or not all(isinstance(one.value, Mapping) for one in statements):
            return
        tags = {key: value for one in statements for key, value in one.value.items()}
        self.expected["tags"] = tags
        self.values["tags"] = {key: value for key, value in live.items() if key in tags}
        for key, value in tags.items():
            if isinstance(value, str) and live.get(key) != value and f"tags.{key}" not in ignored:
                self._flag(f"tags.{key}", "differs from the configuration" if key in live else "is missing in AWS")

    def _setting(self, name: str) -> None:
        value, live = self.spelled(name, stated(self.listed, name, self.model)), self.live.spec.get(name)
        if value is None:
            return
        self.expected[name] = value
        if name in self.model.fields_with(ACCESS):
            self._document(name, value)
        elif not self.agrees(name, value):
            both = f" ({_shown(live)}, not {_shown(value)})" if isinstance(value, bool | int) else ""
            self._flag(name, f"differs from the configuration{both}, and is imported as AWS has it")

    def _owned(self, name: str) -> None:
        statements, live = counted(self.listed, name), self.live.spec.get(name)
        value = self.spelled(name, stated(self.listed, name, self.model)) if statements else self._nothing(name)
        if statements and all(one.keys and known(one.value) for one in statements):
            self._by_key(name, [key for one in statements for key in one.value or ()])
        elif value is None:
            self._doubt(name)
            return
        elif isinstance(live, frozenset | dict):
            self._members(name, value)
        else:
            self.expected[name] = value
            self._document(name, value)
        if not all(one.declared for one in statements):
            self._doubt(name)

    def _nothing(self, name: str) -> Any:
        live = self.live.spec.get(name)
        if isinstance(live, Policy):
            return stock_policy(self.listed.kind, live, self.listed.place)
        return type(live)()

    def written(self, name: str) -> Any:
        """The field as the configuration has it now. State may have absorbed drift in a refresh."""
        values = [one.written if known(one.written) else one.value for one in counted(self.listed, name)]
        return self.spelled(name, _combined(self.model, name, values))

    def configured(self, name: str) -> Any:
        """None unless the configuration alone gives all of it."""
        return self.written(name) if all(known(one.written) for one in counted(self.listed, name)) else None

    def _document(self, name: str, value: Any) -> None:
        written, live = self.written(name), self.live.spec.get(name)
        if written is not None and written != value:
            # Either state has absorbed drift, or the configuration is not applied yet. Access is never granted early.
            value = written if self.agrees(name, written) or not allows_beyond(written, live) else None
            self.expected[name] = value
        if value is None:
            self.values[name] = None
            self._flag(name, "differs from the configuration, which may not be applied yet, so it is left unmanaged")
        elif not self.agrees(name, value):
            self.values[name] = value
            declared = counted(self.listed, name)
            self._flag(name, "differs from the configuration" if declared else "is not in the configuration")

    def _members(self, name: str, value: Any) -> None:
        live, written = self.live.spec.get(name), self.written(name)
        if written is not None:
            applied = [*_members(value), *_members(live)]
            kept = [member for member in _members(written) if member in applied]
            value = _collected(live, kept, value if isinstance(value, dict) else {}, written)
        self.expected[name] = self.values[name] = value
        self._strays(name, [member for member in _members(live) if member not in _members(value)])
        names = live.keys() if isinstance(live, dict) else ()
        for member in _members(value):
            if member not in _members(live) and not (names and member[0] in names):
                self._flag(name, f"{_named(member)} is in the configuration, and not in AWS")

    def _by_key(self, name: str, keys: list[Any]) -> None:
        live = self.live.spec.get(name)
        if ANY in keys:
            return
        if not isinstance(live, frozenset | dict | tuple | Policy):
            if not keys:
                self._document(name, self._nothing(name))
            return
        members: list[Any] = live.statements if isinstance(live, Policy) else _members(live)
        wanted = [{str(part) for part in leaves(key) if part not in (None, "")} for key in keys]
        kept = [one for one in members if any(key <= set(map(str, leaves(dump(one)))) for key in wanted)]
        self.values[name] = (
            Policy(live.document | {"Statement": kept}) if isinstance(live, Policy) else type(live)(kept)
        )
        self._strays(name, [member for member in members if member not in kept])

    def _strays(self, name: str, members: list[Any]) -> None:
        for shown in sorted(map(_named, members)):
            self._flag(name, f"{shown} is not in the configuration")

    def _doubt(self, name: str) -> None:
        """Blessing it might keep a hole open, and dropping it might cut off access that was declared."""
        if name in self.values and self.values[name] is None:
            return
        value = dump(self.values.get(name, self.live.spec.get(name)))
        if grave := [one for one in suspicions(self.model, {name: value or {}}, self.accounts) if one.grave]:
            self.values[name] = None
            for one in grave:
                self._flag(name, f"{one.reason}; whether that was declared cannot be told, so it is left unmanaged")
        elif value and value != dump(self._nothing(name)):
            self.doubted.append(name)


def _members(collection: Any) -> list[Any]:
    return list(collection.items() if isinstance(collection, dict) else collection)


def _collected(like: Any, members: list[Any], recorded: Mapping[str, Any], written: Any) -> Any:
    if not isinstance(like, dict):
        return frozenset(members)
    return dict(_narrower(recorded, written)) | dict(members)


def _narrower(recorded: Mapping[str, Any], written: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A named document that is still declared stays, as written if that grants no more than the recorded one."""
    for key in recorded.keys() & written.keys():
        yield key, recorded[key] if allows_beyond(written[key], recorded[key]) else written[key]


def _named(member: Any) -> str:
    return str(member[0]) if isinstance(member, tuple) else described(dump(member))


def _shown(value: Any) -> str:
    return str(value).lower()
