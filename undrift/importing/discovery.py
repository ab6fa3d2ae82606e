"""Lists what exists in AWS for `import live`: by kind, by tag or by id."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from undrift.aws.clients import Clients
from undrift.aws.errors import Failure
from undrift.aws.executor import Executor
from undrift.engine.survey import each, observe_all
from undrift.errors import UndriftError
from undrift.importing.inventory import Inventory, Listed, Note
from undrift.kinds import NAMES, kind
from undrift.kinds.core import Live, Taggable
from undrift.manifests.suggestions import suggest
from undrift.place import Place

KINDS = tuple(name for name in NAMES if name != "ConnectionSecret")  # which only a claim makes
_OF_A_VPC = ("Vpc", "Subnet", "RouteTable", "InternetGateway")


def kinds_named(names: Collection[str]) -> list[str]:
    by_case = {name.lower(): name for name in KINDS}
    for name in names:
        if name.lower() not in by_case:
            raise UndriftError(f"There is no kind {name!r}{suggest(name, KINDS)}. The kinds are {', '.join(KINDS)}.")
    return list(dict.fromkeys(by_case[name.lower()] for name in names)) or list(KINDS)


def live_inventory(
    clients: Clients,
    kinds: Collection[str] = KINDS,
    tags: Mapping[str, str | None] | None = None,
    ids: Collection[str] = (),
) -> Inventory:
    """A resource must have every one of `tags`, where None takes any value, and be one of `ids`."""
    inventory, unmatched, place = Inventory(), set(ids), clients.deployment.place
    names = [name for name in kinds if not tags or issubclass(kind(name), Taggable)]
    listings = each(lambda name: sorted(kind(name).discover(Executor(clients, place))), names)
    stock = _default_network(clients, place) if set(kinds) & set(_OF_A_VPC) and not ids else set()
    for name, listing in zip(names, listings, strict=True):
        if isinstance(listing, Failure):
            inventory.findings.failed.append(Note(f"Every {name}", str(listing)))
            continue
        named = {text: id for text in ids for id in _named(name, place, text, listing)}
        unmatched -= named.keys()
        found = [Listed(name, id, place, chosen=bool(ids)) for id in (sorted(set(named.values())) if ids else listing)]
        for listed in _tagged(clients, inventory, found, tags) if tags and found else found:
            if listed.id in stock:
                reason = "it is part of the default VPC; give its --id to import it"
                inventory.findings.skipped.append(Note(str(listed), reason))
            else:
                inventory.resources.append(listed)
    if unmatched and not inventory.findings.failed:
        where = f"account {place.account} in {place.region}"
        raise UndriftError(f"Nothing in {where} has the id {min(unmatched)!r}. Check it, --kind and --region.")
    return inventory


def _named(name: str, place: Place, text: str, listing: Collection[str]) -> list[str]:
    model = kind(name)
    arn = re.match(r"arn:[^:]*:[^:]*:([^:]*):([^:]*):", text)
    if arn and (arn[1] not in ("", place.region) or arn[2] not in ("", place.account)):
        return []
    id = model.identify(text)
    return [one for one in listing if id and model.key(one) == model.key(id)]


def _tagged(
    clients: Clients, inventory: Inventory, found: list[Listed], tags: Mapping[str, str | None]
) -> Iterator[Listed]:
    wanted = {listed.id: frozenset({"tags"}) for listed in found}
    seen = observe_all(kind(found[0].kind), Executor(clients, found[0].place), wanted)
    for listed in found:
        live = seen[listed.id]
        if isinstance(live, Failure):
            inventory.findings.failed.append(Note(str(listed), str(live)))
        elif isinstance(live, Live):
            has = live.spec.get("tags") or {}
            if all(key in has and value in (None, has[key]) for key, value in tags.items()):
                yield listed


def _default_network(clients: Clients, place: Place) -> set[str]:
    """The ids of what AWS put in the region when the account was opened."""
    ec2 = clients.get("ec2", place)

    def described(what: str, key: str, filters: Mapping[str, Any]) -> list[str]:
        listed = [{"Name": name, "Values": values} for name, values in filters.items()]
        return [one[f"{key}Id"] for one in getattr(ec2, f"describe_{what}")(Filters=listed)[f"{key}s"]]

    try:
        if not (vpcs := described("vpcs", "Vpc", {"is-default": ["true"]})):
            return set()
        return {
            *vpcs,
            *described("subnets", "Subnet", {"vpc-id": vpcs, "default-for-az": ["true"]}),
            *described("route_tables", "RouteTable", {"vpc-id": vpcs, "association.main": ["true"]}),
            *described("internet_gateways", "InternetGateway", {"attachment.vpc-id": vpcs}),
        }
    except (BotoCoreError, ClientError):
        return set()  # the kinds make the same calls, and their failure is reported
