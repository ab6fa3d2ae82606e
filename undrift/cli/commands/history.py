"""`undrift history`: queries the audit history."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from undrift.cli import connection, output
from undrift.cli.options import Labels, Selectors, parse_selection, parse_time, with_connection_options
from undrift.cli.views import history
from undrift.engine.query.history import HistoryQuery, query_history
from undrift.errors import UndriftError
from undrift.store.history import Action

_DEFAULT_TEXT_LIMIT = 50
_SINCE_HELP = "Start of the period: a date, a time (UTC unless it has an offset), or an age such as 7d."


class HistoryFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"


@with_connection_options
def command(
    selectors: Selectors = None,
    labels: Labels = None,
    since: Annotated[str | None, Option(metavar="WHEN", help=_SINCE_HELP)] = None,
    until: Annotated[
        str | None, Option(metavar="WHEN", help="End of the period, written like --since. A date includes that day.")
    ] = None,
    actor: Annotated[
        str,
        Option(
            metavar="TEXT",
            help="Limit to callers whose ARN contains this text or matches this glob.",
            show_default=False,
        ),
    ] = "",
    actions: Annotated[
        list[Action] | None,
        Option("--action", metavar="ACTION", help="Limit to this action, such as repaired. Can be repeated."),
    ] = None,
    limit: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help=f"Show only the newest N entries. Default: {_DEFAULT_TEXT_LIMIT} for text, otherwise all.",
        ),
    ] = None,
    format: Annotated[
        HistoryFormat, Option("--output", "-o", help="Output format. With json or csv, stdout holds only that.")
    ] = HistoryFormat.TEXT,
) -> None:
    """Show what changed, who changed it and what undrift did, oldest first."""
    now = connection.clock()
    start = parse_time(since, "--since", now) if since else 0
    end = parse_time(until, "--until", now) if until else now + 3600  # allows for clock skew
    if since and until and start > end:
        raise UndriftError("--since is later than --until.")
    limit = limit or (_DEFAULT_TEXT_LIMIT if format is HistoryFormat.TEXT else None)
    query = HistoryQuery(parse_selection(selectors, labels), start, end, actor, frozenset(actions or ()))
    with output.progress("Reading the history"):
        entries, more = query_history(connection.connect(), query, limit)
    if more:
        output.info(
            (f"Showing the newest {len(entries)}. Give a larger --limit, or --until, to see earlier ones.", "dim")
        )
    if format is HistoryFormat.JSON:
        output.print_json({"events": history.as_json(entries)})
    elif format is HistoryFormat.CSV:
        history.print_csv(entries)
    elif entries:
        history.show(entries)
    else:
        output.echo("No history entry matches.")
