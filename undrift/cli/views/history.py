"""Prints history entries as text, JSON or CSV."""

import csv
import json
import sys
from collections.abc import Sequence
from typing import Any

from undrift.cli import output
from undrift.cli.views import diffs
from undrift.durations import format_duration, format_time
from undrift.store.history import Action, HistoryEntry
from undrift.store.status import EXISTS

_STYLES = {
    **dict.fromkeys((Action.REPAIRED, Action.RECREATED, Action.CREATED), "green"),
    **dict.fromkeys((Action.CHANGED, Action.DRIFTED), "yellow"),
    **dict.fromkeys((Action.BLOCKED, Action.FAILED, Action.BRAKED, Action.DELETED), "red"),
    **dict.fromkeys((Action.PAUSED, Action.RESUMED, Action.UNDONE, Action.ACCEPTED), "cyan"),
}
_COLUMNS = (
    *("time", "address", "id", "account", "region", "action", "trigger", "actors", "eventNames", "eventIds"),
    *("opened", "closed", "secondsOpen", "changes", "calls", "reason", "source", "commit"),
)


def show(entries: Sequence[HistoryEntry]) -> None:
    for entry in entries:
        remark = _time_open(entry)
        remark += f"  found by {entry.trigger}" if entry.trigger == "sweep" else ""
        remark += f"  commit {entry.commit[:12]}" if entry.commit else ""
        action = (f"{entry.action:<10} ", _STYLES.get(entry.action, ""))
        output.echo((f"{format_time(entry.time)}  ", "dim"), action, (entry.address, "bold"), (remark, "dim"))
        for name, arn in dict.fromkeys((actor.event_name, actor.arn) for actor in entry.actors):
            output.echo(f"    {name} by {arn}")
        if entry.reason:
            output.echo(f"    {entry.reason}")
        changes = [change for change in entry.changes if change.field != EXISTS]
        if entry.action is Action.UNDONE:
            diffs.show_writes(changes)
        elif entry.action is not Action.CONFIGURED:  # the apply already showed those values
            diffs.show(changes, repaired=entry.action in (Action.REPAIRED, Action.RETRIED))
        if entry.calls:
            output.echo((f"    calls {', '.join(map(_call, entry.calls))}", "dim"))


def as_json(entries: Sequence[HistoryEntry]) -> list[dict[str, Any]]:
    return [
        {
            "time": format_time(entry.time),
            "address": entry.address,
            "id": entry.resource,
            "account": entry.account,
            "region": entry.region,
            "action": entry.action,
            "trigger": entry.trigger,
            "actors": [
                {
                    "arn": actor.arn,
                    "eventName": actor.event_name,
                    "eventId": actor.event_id,
                    "time": format_time(actor.time),
                }
                for actor in entry.actors
            ],
            "opened": format_time(entry.opened) if entry.opened else None,
            "closed": format_time(entry.closed) if entry.closed else None,
            "secondsOpen": _seconds_open(entry),
            "changes": diffs.as_json(entry.changes),
            "calls": entry.calls,
            "reason": entry.reason,
            "source": entry.source,
            "commit": entry.commit,
        }
        for entry in entries
    ]


def print_csv(entries: Sequence[HistoryEntry]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for row in as_json(entries):
        for column, key in (("eventNames", "eventName"), ("eventIds", "eventId"), ("actors", "arn")):
            row[column] = " ".join(actor[key] for actor in row["actors"]).strip()
        row["changes"] = json.dumps(row["changes"]) if row["changes"] else ""
        row["calls"] = ", ".join(map(_call, row["calls"]))
        writer.writerow(_csv_cell(row[column]) for column in _COLUMNS)


def _csv_cell(value: Any) -> str:
    """Prefixes text that a spreadsheet would run as a formula."""
    text = output.printable("" if value is None else str(value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _call(call: dict[str, Any]) -> str:
    return f"{call['service']}:{call['operation']}" + ("" if call["result"] == "ok" else f" ({call['result']})")


def _time_open(entry: HistoryEntry) -> str:
    """Only an event says when a change was made. Without one, the time counts from when undrift first saw it."""
    if (seconds := _seconds_open(entry)) is None:
        return ""
    if entry.actors:
        return f"  open for {format_duration(seconds)}"
    return f"  open for at least {format_duration(seconds)}" if seconds >= 1 else ""


def _seconds_open(entry: HistoryEntry) -> float | None:
    return round(max(0, entry.closed - entry.opened), 1) if entry.opened and entry.closed else None
