"""`undrift unmanaged`: lists the resources that no source owns."""

from typing import Annotated, Any

from typer import Option

from undrift.cli import completion, connection, import_options, output
from undrift.cli.options import InAccount, InRegion, Output, OutputFormat, with_connection_options
from undrift.durations import format_time
from undrift.engine.query.unmanaged import UnmanagedListing, UnmanagedResource
from undrift.errors import UndriftError
from undrift.importing.unmanaged.listing import list_unmanaged, listable_kinds
from undrift.manifests.suggestions import suggest


@with_connection_options
def command(
    kinds: Annotated[
        list[str] | None,
        Option("--kind", metavar="KIND", help="Limit to this kind. Can be repeated.", autocompletion=completion.kinds),
    ] = None,
    account: InAccount = None,
    region: InRegion = None,
    flagged: Annotated[bool, Option("--flagged", help="Limit to resources with risky access.")] = False,
    format: Output = OutputFormat.TEXT,
) -> int:
    """List the resources that undrift does not manage, and flag risky access. This only reads AWS."""
    runtime = connection.connect()
    import_options.parse_place(runtime.home, account, region)
    wanted = _kinds_named(kinds, listable_kinds(runtime, kinds)) if kinds else []
    with output.progress("Reading AWS"):
        listing = list_unmanaged(runtime, wanted, account, region)
    shown = [one for one in listing.resources if one.flags or not flagged]
    if format is OutputFormat.JSON:
        output.print_json({"resources": [_as_json(one) for one in shown]})
    else:
        _show(shown)
        _show_summary(listing, len(shown), recording=runtime.store.sources.settings()[0].unmanaged == "report")
    for line in listing.unread:
        output.error(f"Not read: {line}")
    return 1 if listing.unread else 0


def _kinds_named(names: list[str], listable: list[str]) -> list[str]:
    by_case = {name.lower(): name for name in listable}
    for name in names:
        if name.lower() not in by_case:
            hint = suggest(name, listable) or "."
            raise UndriftError(f"This deployment cannot list {name!r}{hint}\nIts kinds are {', '.join(listable)}.")
    return list(dict.fromkeys(by_case[name.lower()] for name in names))


def _as_json(one: UnmanagedResource) -> dict[str, Any]:
    kind, place, id = one.resource
    return {
        "kind": kind,
        "id": id,
        "account": place.account,
        "region": place.region,
        "creator": one.creator.arn if one.creator else None,
        "created": format_time(one.creator.time) if one.creator else None,
        "flags": one.flags,
    }


def _show(resources: list[UnmanagedResource]) -> None:
    """Those that open access come last, next to the prompt."""
    width = max((len(one.resource.kind) for one in resources), default=0)
    for one in sorted(resources, key=lambda one: (one.opens, bool(one.flags))):
        kind, place, id = one.resource
        output.echo(f"{kind:<{width}}  {id}", (f"  {place.account} {place.region}", "dim"))
        if one.creator:
            output.echo((f"    created {format_time(one.creator.time)} by {one.creator.arn}", "dim"))
        for flag in one.flags:
            output.echo(("    flag: ", "bold red" if one.opens else "yellow"), flag)
    if resources:
        output.echo()


def _show_summary(listing: UnmanagedListing, shown: int, *, recording: bool) -> None:
    count, opening = len(listing.resources), sum(one.opens for one in listing.resources)
    found = output.plural(count, "unmanaged resource") + (f", {opening:,} with risky access" if opening else "")
    output.echo(found, " among those that could be read." if listing.unread else ".")
    if shown < count:
        output.echo(f"{count - shown:,} without a flag {'is' if count - shown == 1 else 'are'} not listed.")
    if shown:
        output.echo("To manage one, run `undrift import live --id ID --out DIR`.")
    if count and not recording:
        output.echo(
            "To record who creates new ones, and get a notice if one opens access, set `unmanaged: report` in Settings."
        )
