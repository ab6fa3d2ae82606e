"""Checks what the deployment records in its table: ticks, sweeps, the canary, the brake, due work and notices."""

from collections.abc import Iterator
from functools import partial

from undrift.blueprint.alarms import alarms
from undrift.deployment import LambdaFunction
from undrift.durations import format_duration, format_time
from undrift.engine.tick import CANARY_TIMEOUT, canary_overdue
from undrift.inspection.doctor.deployment_info import DeploymentInfo
from undrift.inspection.doctor.probe import NO_TABLE, CheckStatus, Probe, ProbeResult, failed, ok, warning
from undrift.lists import first_few, plural
from undrift.store.health import TICK_TIMEOUT
from undrift.store.layout import Family

_OVERDUE = 900


def probes(info: DeploymentInfo) -> Iterator[Probe]:
    checks = {
        "tick": _check_tick,
        "sweep": _check_sweep,
        "canary": _check_canary,
        "brake": _check_brake,
        "work": _check_overdue_work,
        "notices": _check_notices,
    }
    for check, run in checks.items():
        yield Probe(check, f"The table {info.deployment.table}", info.home, partial(run, info), NO_TABLE)


def _check_tick(info: DeploymentInfo) -> Iterator[ProbeResult]:
    last, now = info.runtime.store.health.heartbeat().last_tick, info.now
    if last and now - last <= TICK_TIMEOUT:
        yield ok(f"The last tick was {format_duration(now - last)} ago.")
    elif not last and info.deployed and now - info.deployed <= TICK_TIMEOUT:
        yield ProbeResult(
            CheckStatus.SKIPPED, "The deployment is new, and has not ticked yet.", "Check again in a minute."
        )
    else:
        when = f"for {format_duration(now - last)}" if last else "yet"
        fix = f"Fix any rule or function reported here, or read {info.logs_command(LambdaFunction.TICK)}."
        yield failed(f"No tick has run {when}, so retries and waits are stalled, and pauses do not end.", fix)


def _check_sweep(info: DeploymentInfo) -> Iterator[ProbeResult]:
    health, now = info.runtime.store.health, info.now
    sweep = health.sweep()
    last = sweep and sweep.last_completed
    since = now - (last or health.heartbeat().first_tick or info.deployed or now)
    if since < alarms(info.deployment, info.sweep_minutes)["sweep-stopped"].threshold:
        yield ok(
            f"The last sweep finished {format_duration(since)} ago." if last else "The first sweep has not run yet."
        )
        return
    stuck = (
        f" The latest has read {sweep.done} of {plural(sweep.shards, 'shard')}." if sweep and not sweep.complete else ""
    )
    fix = f"Run `undrift sweep --wait`. If it does not finish, read {info.logs_command(LambdaFunction.SWEEP)}."
    yield failed(
        f"No sweep has finished for {format_duration(since)}, so drift without an event is missed.{stuck}", fix
    )


def _check_canary(info: DeploymentInfo) -> Iterator[ProbeResult]:
    heartbeat, now = info.runtime.store.health.heartbeat(), info.now
    waited = now - (heartbeat.canary_pending_since or now)
    lost = f"A test write made {format_duration(waited)} ago has not arrived as an event"
    if canary_overdue(heartbeat, now):
        fix = f"Fix any trail, rule or queue reported here, or read {info.logs_command(LambdaFunction.TICK)}."
        yield failed(f"{lost}, so only sweeps find drift.", fix)
    elif waited > CANARY_TIMEOUT:
        yield warning(f"{lost}.", "AWS occasionally loses an event. Check again in 15 minutes.")
    elif heartbeat.canary_seen:
        yield ok(f"A test write arrived as an event {format_duration(now - heartbeat.canary_seen)} ago.")
    else:
        yield ProbeResult(
            CheckStatus.SKIPPED, "The first test write has not arrived as an event yet.", "Check again in a minute."
        )


def _check_brake(info: DeploymentInfo) -> Iterator[ProbeResult]:
    guards = info.runtime.store.guards.read()
    if guards.brake.engaged:
        fix = "Read `undrift status`, fix the manifests if they are wrong, then run `undrift resume --brake`."
        since = format_time(guards.brake.engaged)
        yield failed(f"The brake has been on since {since}, so repairs have stopped, except those that protect.", fix)
    else:
        yield ok("The brake is off.")
    for pause in guards.pauses:
        if not pause.selection and pause.active(info.now):
            message = f"Everything is paused until {format_time(pause.until)}, by {pause.by.arn}: {pause.reason}"
            yield warning(message, "When the incident is over, run `undrift resume --all`.")
    for pause in guards.failed_handovers(info.now):
        fix = f"Run the handover again. To revert what it wrote instead, run `undrift resume {pause.subject}`."
        yield failed(pause.describe(info.now), fix)


def _check_overdue_work(info: DeploymentInfo) -> Iterator[ProbeResult]:
    table, since = info.runtime.store.table, info.now - _OVERDUE
    due = [key for key, _ in table.due(since)]
    # A Pipeline or a GitSource stays due while the sync holds its lease.
    polled = table.get_many(key for key in due if key[0] in (Family.PIPELINE, Family.GIT))
    due = [key for key in due if polled.get(key, {}).get("leaseUntil", 0) <= since]
    # A sweep is due for as long as it runs, and has its own check.
    if late := [name for family, name in due if family != Family.SWEEP]:
        fix = f"Fix any tick, mapping or function reported here, or read {info.logs_command(LambdaFunction.WORKER)}."
        yield failed(f"Work on {first_few(late)} has been due for over {format_duration(_OVERDUE)}.", fix)
    else:
        yield ok("No work is overdue.")


def _check_notices(info: DeploymentInfo) -> Iterator[ProbeResult]:
    waiting = sorted(info.runtime.store.notices.undelivered(), key=lambda notice: notice.time)
    reasons = {channel: reason for notice in waiting for channel, reason in notice.failures.items()}
    for channel, reason in reasons.items():
        number = sum(channel in notice.failures for notice in waiting)
        fix = "Fix the cause. They will be retried within the hour."
        yield failed(f"{plural(number, 'notice')} did not reach {channel}: {reason}", fix)
    if not reasons:
        yield ok("No notice has failed.")
