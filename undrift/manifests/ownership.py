"""Finds two manifests for one physical resource, which would undo each other's repairs."""

from collections.abc import Hashable, Iterable, Iterator

from undrift.kinds.core import FIXED
from undrift.manifests.faults import Fault
from undrift.manifests.placeholders import Trail
from undrift.manifests.specs import Trial
from undrift.place import Place

_CONTAINER = "vpcId"  # a name need only be unique within it


def rivals(trials: Iterable[Trial], home: Place) -> Iterator[Fault]:
    owners: dict[Hashable, Trial] = {}
    for trial in trials:
        manifest = trial.entry.manifest
        place = manifest.place(home)
        scope = (manifest.kind, place.account, place.region if manifest.model.scope == "region" else "")
        for trail, identity in _identities(trial):
            first = owners.setdefault((scope, identity), trial)
            if first is not trial and not _adopt_different(first, trial):
                message = (
                    f"this is the same {manifest.kind} in AWS as {first.entry.manifest.address}"
                    f" at {first.entry.document.where}; one resource has one manifest"
                )
                yield trial.entry.document.fault(trail, message)
                break


def _adopted(trial: Trial) -> str | None:
    manifest = trial.entry.manifest
    return manifest.model.identify(manifest.control.adopt) if isinstance(manifest.control.adopt, str) else None


def _adopt_different(one: Trial, other: Trial) -> bool:
    """Every VPC has a group called `default`: with ids given, such manifests need not name their VPCs."""
    ids = {_adopted(one), _adopted(other)}
    return len(ids) == 2 and None not in ids


def _identities(trial: Trial) -> Iterator[tuple[Trail, Hashable]]:
    if id := _adopted(trial):
        yield ("control", "adopt"), (id, None, ())
    spec, manifest = trial.spec, trial.entry.manifest
    if spec is not None and (name := spec.aws_name()):
        container = spec.get(_CONTAINER) if _CONTAINER in spec.fields_with(FIXED) else None
        # Examples are all alike, so it is the references that tell two apart.
        naming = [
            field
            for field in sorted(trial.unknown.keys() & spec.attributes().keys())
            if field == _CONTAINER or spec.having({field: ""}).aws_name() != name
        ]
        references = tuple(reference for field in naming for reference in trial.unknown[field])
        yield ("spec" if "name" in manifest.spec else "metadata", "name"), (name, container, references)
