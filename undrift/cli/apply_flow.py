"""The steps of every command that changes desired state: show the plan, confirm, store and wait."""

import sys
from collections.abc import Collection
from typing import Any

from undrift.cli import connection, output, waiting
from undrift.cli.options import OutputFormat
from undrift.cli.views import adoptions, git_sources, pipelines, plans, resource_status
from undrift.engine.apply.apply import Proposal, store_proposal
from undrift.engine.apply.validation import Confirmation, Unconfirmed
from undrift.engine.plan.build import ResourcePlan, build_plan, without_empty_deletions
from undrift.engine.plan.change_effects import with_claim_effects
from undrift.engine.query.git_status import GitSourceStatus, git_statuses
from undrift.engine.query.pipeline_status import pipeline_statuses
from undrift.engine.query.resource_status import overview
from undrift.engine.runtime import Runtime


def make_plan(runtime: Runtime, proposal: Proposal, *, calls: bool = True) -> tuple[Proposal, list[ResourcePlan]]:
    """Plans each resource, and drops the data-deletion confirmation for those that hold no data."""
    with output.progress("Reading AWS") as update:
        resource_plans = build_plan(runtime, proposal, calls=calls, progress=update)
    return with_claim_effects(without_empty_deletions(proposal, resource_plans), runtime.home), resource_plans


def confirm_and_store(
    runtime: Runtime,
    proposal: Proposal,
    *,
    yes: bool,
    allow: Collection[Confirmation] = (),
    wait: float | None = None,
    format: OutputFormat = OutputFormat.TEXT,
    list_adoptions: bool = True,
) -> int:
    """Returns the exit code. `wait` is how many seconds to wait for the resources, or None not to wait."""
    as_json = format is OutputFormat.JSON
    proposal, resource_plans = make_plan(runtime, proposal, calls=not yes)
    plans.show(proposal, adoptions.fold(resource_plans, runtime.home, list_all=list_adoptions), stderr=as_json)
    unconfirmed = proposal.unconfirmed(allow)
    if unconfirmed and (yes or not sys.stdin.isatty()):
        raise Unconfirmed(unconfirmed)
    if proposal.changes_anything and not yes:
        output.confirm("Apply these changes?")
        for what, addresses in unconfirmed.items():
            output.confirm(f"{what.describe(addresses)} Continue?")
    with output.progress("Storing") as update:
        store_proposal(runtime, proposal, [*allow, *unconfirmed], update)
    result = plans.as_json(runtime, proposal, resource_plans) | {"revision": proposal.revision.id}
    if wait is None:
        if as_json:
            output.print_json(result)
        elif proposal.changes_anything:
            output.echo("Stored. Follow the changes with `undrift status`.")
        return 0
    return _wait_and_show(runtime, proposal, connection.clock() + wait, result if as_json else None)


def _wait_and_show(runtime: Runtime, proposal: Proposal, deadline: float, result: dict[str, Any] | None) -> int:
    """Prints JSON if `result` is given, with those keys too."""
    source, names = proposal.revision.source, proposal.changed_pipelines
    released = {item.source for item in proposal.items.values() if item.manifest.pipeline in names}
    # Unchanged ones count too, or applying again would turn a fault or a timeout into a success.
    concerned = {*names, *proposal.revision.pipelines}
    if not (synced := waiting.until_synced(runtime, concerned, deadline)):
        output.warn("Timed out before every Pipeline was synced. If this lasts, run `undrift doctor`.")
    followed = pipeline_statuses(runtime, concerned)
    taken_in = {one.source for status in followed if status.item.name in names for one in status.sources}
    pulled, pulled_code = _wait_for_git(runtime, proposal, deadline)
    sources = {source, *released, *taken_in, *proposal.changed_git_sources}
    items = waiting.until_sources_settled(runtime, sources, deadline)
    resources = overview(runtime, items).resources
    if result is not None:
        shown = {"resources": resource_status.as_json(resources), "pipelines": pipelines.as_json(followed)}
        output.print_json(result | shown | {"gitSources": git_sources.as_json(pulled)})
    else:
        pipelines.show(followed)
        git_sources.show(pulled)
        if resources:
            resource_status.show(resources, include_in_sync=False)
        elif not any((followed, pulled)):
            output.echo(f"Source {source} has no resources.")
    for warning in filter(None, (status.warning for status in followed)):
        output.warn(warning)
    return resource_status.exit_code(resources) or pipelines.exit_code(followed) or (pulled_code if synced else 2)


def _wait_for_git(runtime: Runtime, proposal: Proposal, deadline: float) -> tuple[list[GitSourceStatus], int]:
    """How the GitSources that the source declares stand after their first check, and the exit code for that."""
    if not (names := proposal.revision.git_sources):
        return [], 0
    in_time = waiting.until_pulled(runtime, names, deadline)
    statuses = git_statuses(runtime, names)
    return statuses, git_sources.exit_code(statuses) if in_time else 2
