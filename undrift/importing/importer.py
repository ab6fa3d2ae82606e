"""Runs one import: drafts a manifest for each resource in an inventory, and merges them into a folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from undrift.aws.clients import Clients
from undrift.errors import UndriftError
from undrift.importing.coverage import imported_manifests, record_listings
from undrift.importing.draft.drafting import (
    ManifestDraft,
    assign_addresses,
    draft_manifests,
    find_missing,
    linker_of,
    manifest_of,
    with_addresses,
)
from undrift.importing.draft.tolerated import without_tolerated_members
from undrift.importing.inventory import ImportFindings, ImportNote, Inventory, ListedResource, ResourceIdentity
from undrift.importing.output.folder import ExistingManifest, ImportedResource, OutputFolder, as_read
from undrift.importing.output.merging import digests, merged
from undrift.kinds import is_generic, is_kind, kind
from undrift.manifests.model import Manifest
from undrift.manifests.references.resolve import referenced_addresses
from undrift.manifests.settings import Settings
from undrift.manifests.tool_listing import ToolListing
from undrift.manifests.yaml_io.round_trip import same_data
from undrift.place import Place


@dataclass
class ImportResult:
    findings: ImportFindings
    # Each resource's address and draft, and "added", "updated" or "unchanged".
    resources: list[tuple[str, ManifestDraft, str]] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    observed: int = 0  # how many that protect mode could repair are in observe mode, by default or by --mode
    listings: list[ToolListing] = field(default_factory=list)  # with `manifests`, these give the coverage
    manifests: list[Manifest] = field(default_factory=list)


def import_into(
    clients: Clients,
    settings: Settings,
    inventory: Inventory,
    out: Path,
    *,
    namespace: str = "default",
    control: Mapping[str, str] | None = None,
) -> ImportResult:
    """Reads AWS and writes only files. `control` holds `mode` and `onMissing`, if the user gave them."""
    home, findings = clients.deployment.place, inventory.findings
    folder, result = OutputFolder(out, home), ImportResult(findings)
    records = folder.record.resources
    found = draft_manifests(clients, settings, inventory)
    _check_some_exist(inventory)
    existing = _existing_manifests(folder, found)
    gone = _gone_from_aws(clients, folder, inventory, found)
    _follow_replacements(folder, found, existing, gone)
    found = _without_deleted_manifests(folder, found, existing, findings)

    fixed = {identity: one.address for identity, one in existing.items()}
    assigned = assign_addresses(found, namespace, fixed, {one.address for one in folder.written}, home)
    linker, added = linker_of(found, assigned), []
    documents = {one.address: one.document.data for one in folder.written}
    for draft in sorted(found, key=lambda draft: assigned[draft.identity]):
        address, last = assigned[draft.identity], records.get(_record_key(draft.identity))
        chosen = {"mode": "observe", **(last.chosen if last else {}), **(control or {})}
        written = existing.get(draft.identity)
        own = without_tolerated_members(draft, written.tolerated if written else {}, inventory.secrets)
        manifest = manifest_of(own, address, linker, chosen)
        if last and last.tool and not inventory.tool:
            findings.skipped.append(
                ImportNote(address, f"it was imported from {last.tool}, which knows what is declared")
            )
            continue
        if written:
            documents[address], outcome = _update(folder, written, last, manifest, findings)
        else:
            documents[address], outcome = manifest.document(), "added"
            added.append(manifest)
        result.resources.append((address, draft, outcome))
        result.observed += chosen["mode"] == "observe" and not is_generic(manifest.kind)
        records[_record_key(draft.identity)] = ImportedResource(
            tool=inventory.tool,
            origin=draft.listed.origin,
            chosen=chosen,
            parts=digests(as_read(manifest)),
            listing=last.listing if last else "",
        )
    result.removed = _remove(folder, gone, documents, findings)
    listings = record_listings(folder.record, inventory, found)
    result.listings = list(listings.values())
    result.manifests = imported_manifests(folder, documents, (address for address, _, _ in result.resources), listings)
    folder.save(added)
    findings.flagged = with_addresses(findings.flagged, found, assigned)
    findings.notes = with_addresses(findings.notes, found, assigned)
    return result


def _record_key(identity: ResourceIdentity) -> str:
    return "/".join(identity)


def _check_some_exist(inventory: Inventory) -> None:
    count = inventory.findings.not_found
    needed = [one for one in inventory.resources if not one.optional]
    if inventory.tool and 0 < count == len(needed):
        place = needed[0].place
        raise UndriftError(
            f"None of the {count:,} resources that {inventory.tool} lists exists in account {place.account}, "
            f"{place.region}. Check the profile, the region and AWS_ENDPOINT_URL."
        )


def _existing_manifests(folder: OutputFolder, found: list[ManifestDraft]) -> dict[ResourceIdentity, ExistingManifest]:
    """Also drops the record of a deleted manifest whose resource --id names, so that it is imported afresh."""
    existing = {}
    for draft in found:
        if written := folder.find(draft.identity, draft.live.spec.aws_name()):
            existing[draft.identity] = written
        elif draft.listed.explicit and not draft.listed.origin:
            folder.record.resources.pop(_record_key(draft.identity), None)
    return existing


def _follow_replacements(
    folder: OutputFolder,
    found: list[ManifestDraft],
    existing: dict[ResourceIdentity, ExistingManifest],
    gone: dict[ResourceIdentity, ExistingManifest],
) -> None:
    """A resource that the tool replaced has a new id. It takes over the old manifest, so that references follow."""
    records = folder.record.resources
    for draft in found:
        same_kind = (key for key in gone if key.kind == draft.listed.kind)
        old = next((key for key in same_kind if _replaces(draft, records[_record_key(key)])), None)
        if old and draft.identity not in existing:
            existing[draft.identity] = gone.pop(old)
            records[_record_key(draft.identity)] = records.pop(_record_key(old))


def _replaces(draft: ManifestDraft, old: ImportedResource) -> bool:
    """The name in AWS must match too, because a bound manifest's name cannot change."""
    name = digests({"metadata": {}, "spec": draft.spec}).get("spec.name")
    return bool(old.origin) and old.origin == draft.listed.origin and old.parts.get("spec.name") == name


def _without_deleted_manifests(
    folder: OutputFolder,
    found: list[ManifestDraft],
    existing: Mapping[ResourceIdentity, ExistingManifest],
    findings: ImportFindings,
) -> list[ManifestDraft]:
    """A resource that was imported before and has no manifest was deleted by the user, and stays out."""
    kept = []
    for draft in found:
        if draft.identity in existing or _record_key(draft.identity) not in folder.record.resources:
            kept.append(draft)
        else:
            reason = "its manifest was deleted; `import live --id` brings it back"
            findings.skipped.append(ImportNote(str(draft.listed), reason))
    return kept


def _update(
    folder: OutputFolder,
    written: ExistingManifest,
    last: ImportedResource | None,
    manifest: Manifest,
    findings: ImportFindings,
) -> tuple[dict[str, object], str]:
    """Merges the import into an existing manifest. Returns its document, and "updated" or "unchanged"."""
    data = written.document.data
    wanted, conflicts = merged(last.parts if last else None, data, as_read(manifest))
    findings.notes += [
        ImportNote(written.address, "kept your edit, which differs from the imported value", path) for path in conflicts
    ]
    if same_data(wanted, data):
        return data, "unchanged"
    if folder.change(written, wanted):
        return wanted, "updated"
    reason = f"has changed, and {written.document.where} shares text with another manifest; edit it by hand"
    findings.failed.append(ImportNote(written.address, reason))
    return data, "unchanged"


def _gone_from_aws(
    clients: Clients, folder: OutputFolder, inventory: Inventory, found: list[ManifestDraft]
) -> dict[ResourceIdentity, ExistingManifest]:
    """Manifests from an earlier import of the same tool whose resources no longer exist.

    AWS is asked, because this import may only be narrower than that one.
    """
    present = {draft.identity for draft in found} | {one.identity for one in inventory.resources if inventory.tool}
    unlisted = {}
    for key, last in folder.record.resources.items():
        identity = ResourceIdentity(*key.split("/", 3))
        candidate = last.tool == inventory.tool and identity not in present and is_kind(identity.kind)
        if candidate and (written := folder.find(identity)):
            unlisted[identity] = written
    home = clients.deployment.place
    gone = find_missing(clients, [_adopted_by(written, identity, home) for identity, written in unlisted.items()])
    return {identity: written for identity, written in unlisted.items() if identity in gone}


def _adopted_by(written: ExistingManifest, identity: ResourceIdentity, home: Place) -> ListedResource:
    """Takes the id and region from the manifest: an identity may be lower-cased, and a global kind's has no region."""
    control = written.document.data.get("control", {})
    adopt = control.get("adopt")
    id = kind(identity.kind).identify(adopt) if isinstance(adopt, str) else None
    place = Place(identity.account, str(control.get("region", home.region)))
    return ListedResource(identity.kind, id or identity.id, place)


def _remove(
    folder: OutputFolder,
    gone: Mapping[ResourceIdentity, ExistingManifest],
    documents: Mapping[str, object],
    findings: ImportFindings,
) -> list[str]:
    """Removes the manifests of deleted resources, unless they were edited or a remaining manifest refers to them."""
    records, removed = folder.record.resources, []
    edited = {key for key, one in gone.items() if digests(one.document.data) != records[_record_key(key)].parts}
    staying = documents.keys() - {one.address for key, one in gone.items() if key not in edited}
    needed: set[str] = set()
    while more := {target for address in staying for target in _references(address, documents[address])} - needed:
        needed, staying = needed | more, staying | (more & documents.keys())
    for key, one in gone.items():
        if one.address not in staying and folder.remove(one):
            removed.append(one.address)
            del records[_record_key(key)]
        else:
            why = "it was edited" if key in edited else "another manifest needs it"
            findings.notes.append(ImportNote(one.address, f"no longer exists in AWS, and is kept because {why}"))
    return removed


def _references(address: str, document: object) -> set[str]:
    namespace = address.partition("/")[0]
    return referenced_addresses(Manifest(kind="", name="", namespace=namespace, spec={"": document}))
