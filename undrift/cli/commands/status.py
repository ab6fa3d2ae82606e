"""`undrift status`: shows the stored status of resources, claims and Pipelines."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Annotated

from typer import Option

from undrift.cli import completion, connection, output
from undrift.cli.options import (
    At,
    InAccount,
    InRegion,
    Labels,
    Output,
    OutputFormat,
    Selectors,
    parse_selection,
    parse_time,
    with_connection_options,
)
from undrift.cli.views import claims, coverage, current_status, git_sources, past_status, pipelines, resource_status
from undrift.cli.views.current_status import CurrentStatus
from undrift.durations import format_duration, format_time
from undrift.engine.claims.status import claims_of
from undrift.engine.query.coverage import source_coverage
from undrift.engine.query.git_status import GitSourceStatus, git_statuses
from undrift.engine.query.past_status import PastStatus, status_at
from undrift.engine.query.pipeline_status import PipelineStatus, of_sources, pipeline_statuses
from undrift.engine.query.resource_status import ResourceStatus, overview, select
from undrift.engine.runtime import Runtime
from undrift.errors import UndriftError
from undrift.manifests.suggestions import suggest
from undrift.store.guards import Pause
from undrift.store.health import TICK_TIMEOUT
from undrift.store.pipelines import possible_maintainers
from undrift.store.resources import ResourceItem
from undrift.store.status import State

_STATES = {name.lower(): name for name in (*map(str, State), past_status.UNKNOWN)}
States = Annotated[
    list[str] | None,
    Option(
        "--state",
        metavar="STATE",
        help=f"Limit to this state, in any letter case: {', '.join(State)} or, with --at, Unknown. Can be repeated.",
        autocompletion=completion.in_any_case(_STATES.values()),
    ),
]


@with_connection_options
def command(
    selectors: Selectors = None,
    labels: Labels = None,
    state_names: States = None,
    source: Annotated[str | None, Option(metavar="NAME", help="Limit to this source.")] = None,
    account: InAccount = None,
    region: InRegion = None,
    at: At = None,
    format: Output = OutputFormat.TEXT,
) -> int:
    """Show what needs attention, and each managed resource's state, mode and dependencies."""
    states = _parse_states(state_names or (), past=at is not None)
    selection, runtime = parse_selection(selectors, labels), connection.connect()
    if at is not None:
        time = parse_time(at, "--at", runtime.clock())
        with output.progress("Reading the history"):
            past = status_at(runtime, time, selection, source)
        return _show_past(past, time, account, region, states, format)
    items = select(runtime, selection)
    current, now = overview(runtime, items), runtime.clock()
    in_any_state = [resource for resource in current.resources if _matches(resource, source, account, region)]
    resources = [resource for resource in in_any_state if _in_states(resource.state, states)]
    narrowed = any((selection, account, region, states))
    selected = resources if narrowed else None
    followed, pulled = _pipelines(runtime, source, selected), _git_sources(runtime, source, selected)
    if not any((in_any_state, followed, pulled)):
        _explain_no_match(runtime, source, account, region)
    claim_rows = _claims(runtime, in_any_state, states)
    # Coverage is of whole sources, and selectors and states show only a part of one.
    covered = {} if selection or states else source_coverage(runtime, items, _sources(resources, followed))
    status = CurrentStatus(resources, claim_rows, followed, pulled, covered, current.guards.active_pauses(now))
    _warn_if_stopped(runtime, now)
    if braked_at := current.guards.brake.engaged:
        output.warn(f"The brake has been on since {format_time(braked_at)}. `undrift resume --brake` releases it.")
    if format is OutputFormat.JSON:
        output.print_json(_as_json(status, now) | {"brake": bool(braked_at)})
    else:
        pauses = _pauses_on(status.pauses, resources, items) if any((narrowed, source)) else status.pauses
        current_status.show(replace(status, pauses=pauses), now, states)
        _explain_no_state(in_any_state, resources)
    of_writers = max(pipelines.exit_code(followed), git_sources.exit_code(pulled))
    return _exit_code(resources, claim_rows, braked=bool(braked_at)) or of_writers


def _warn_if_stopped(runtime: Runtime, now: float) -> None:
    """The table outlives a stack that was destroyed or has broken, and goes on saying InSync."""
    if (last := runtime.last_tick) and now - last > TICK_TIMEOUT:
        output.warn(
            f"undrift's scheduled function has not run for {format_duration(now - last)}, "
            "so these states may be out of date. Run `undrift doctor`."
        )


def _parse_states(names: Sequence[str], *, past: bool) -> set[str]:
    for name in names:
        if name.lower() not in _STATES:
            raise UndriftError(f"--state: there is no state {name!r}. The states are {', '.join(State)}.")
    states = {_STATES[name.lower()] for name in names}
    if past_status.UNKNOWN in states and not past:
        raise UndriftError("--state Unknown needs --at: only an earlier state can be unknown.")
    return states


def _in_states(state: str, states: Collection[str]) -> bool:
    return not states or state in states


def _claims(runtime: Runtime, resources: list[ResourceStatus], states: set[str]) -> list[claims.ClaimJson]:
    """A claim has a state of its own: one that cannot be updated is Blocked while its resources are InSync."""
    rows = (status.as_json() for status in claims_of(runtime, resources))
    return [row for row in rows if _in_states(row["state"], states)]


def _pauses_on(pauses: Sequence[Pause], resources: list[ResourceStatus], items: list[ResourceItem]) -> list[Pause]:
    """A pause of everything is kept even if no resource is shown, as the brake is."""
    addresses = {resource.address for resource in resources}
    shown = [item for item in items if item.address in addresses]
    return [pause for pause in pauses if not pause.selection or any(map(pause.covers, shown))]


def _as_json(status: CurrentStatus, now: float) -> dict[str, object]:
    return {
        "resources": resource_status.as_json(status.resources),
        "claims": status.claims,
        "pipelines": pipelines.as_json(status.pipelines),
        "gitSources": git_sources.as_json(status.git_sources),
        "coverage": coverage.sources_as_json(status.coverage),
        "pauses": [_pause_as_json(pause, now) for pause in status.pauses],
    }


def _show_past(
    past: list[PastStatus], time: float, account: str | None, region: str | None, states: set[str], format: OutputFormat
) -> int:
    in_place = [one for one in past if _matches(one.resource, None, account, region)]
    if past and not in_place:
        output.warn(f"No resource was declared in {' '.join(filter(None, [account, region]))} at that time.")
    shown = [one for one in in_place if _in_states(past_status.state_of(one), states)]
    if format is OutputFormat.JSON:
        output.print_json(past_status.as_json(shown, time))
    else:
        past_status.show(shown, time, states)
    return past_status.exit_code(shown)


def _explain_no_state(in_any_state: list[ResourceStatus], shown: list[ResourceStatus]) -> None:
    """An empty result must not hide the trouble that is in another state."""
    if in_any_state and not shown:
        output.info(f"Without --state, there would be {resource_status.summary(in_any_state)}")


def _pipelines(runtime: Runtime, source: str | None, selected: list[ResourceStatus] | None) -> list[PipelineStatus]:
    """Those that maintain the selected resources, or else those that the source declares or is maintained by."""
    if selected is not None:
        sources = {resource.source for resource in selected if resource.source}
        names = {name for one in sources for name in possible_maintainers(one)}
        return of_sources(pipeline_statuses(runtime, names), sources)
    every = pipeline_statuses(runtime)
    if source is None:
        return every
    return [one for one in every if source in (one.item.name, one.item.declared_in)] or of_sources(every, {source})


def _git_sources(runtime: Runtime, source: str | None, selected: list[ResourceStatus] | None) -> list[GitSourceStatus]:
    """Chosen as the Pipelines are."""
    if selected is not None:
        return git_statuses(runtime, {resource.source for resource in selected if resource.source})
    return [one for one in git_statuses(runtime) if source in (None, one.item.name, one.item.declared_in)]


def _sources(resources: list[ResourceStatus], followed: list[PipelineStatus]) -> set[str]:
    """A Pipeline's source may have no resource that undrift can see."""
    maintained = {one.source for status in followed for one in status.sources}
    return maintained | {resource.source for resource in resources if resource.source}


def _matches(resource: ResourceStatus, source: str | None, account: str | None, region: str | None) -> bool:
    place = resource.place
    return source in (None, resource.source) and account in (None, place.account) and region in (None, place.region)


def _explain_no_match(runtime: Runtime, source: str | None, account: str | None, region: str | None) -> None:
    """A mistyped filter must not look like a healthy result."""
    if source is not None and not runtime.store.sources.head(source):
        known = [head.source for head in runtime.store.sources.heads()]
        raise UndriftError(f"There is no source {source!r}{suggest(source, known)}")
    if account or region:
        place = " ".join(filter(None, [account, region]))
        output.warn(f"No resource is managed in {place}. `undrift status` shows where the resources are.")


def _pause_as_json(pause: Pause, now: float) -> dict[str, object]:
    return {
        "selector": str(pause.selection),
        "by": pause.by.arn,
        "until": format_time(pause.until),
        "reason": pause.describe(now) if pause.handover_failed(now) else pause.reason,
        "handover": pause.handover or None,
        "handoverFailed": pause.handover_failed(now),
    }


def _exit_code(resources: list[ResourceStatus], claim_rows: Sequence[claims.ClaimJson], *, braked: bool) -> int:
    needs_attention = braked or any(claim["state"] == State.BLOCKED for claim in claim_rows)
    return resource_status.exit_code(resources) or (2 if needs_attention else 0)
