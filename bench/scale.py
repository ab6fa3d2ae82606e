"""validate, plan, apply, a sweep and status, with 1,000 and then 10,000 resources in 10 accounts and 2 regions."""

import json

from bench import Figure, report, table
from bench.rig import estate
from bench.rig.stage import load, staged
from undrift.deployment import Function

SMALL, LARGE = 1_000, 10_000
LOOKS = 200  # that the worker makes itself: each kind in each place, twice or more


def measure(count):
    """Each step's measurements, and each function's peak memory."""
    things = estate.things(count, estate.ORGANISATION)
    with staged() as stage:
        folder = estate.write(things, stage.folder / "desired")
        stage.emulator.build(things)
        stage.emulator.deploy()
        # So that no step's time includes the emulator's loading of a service.
        stage.undrift("check", estate.write(things[:80], stage.folder / "warming"))
        steps = {
            "validate": stage.undrift("validate", folder),
            "plan": stage.undrift("plan", folder, expect=2),
            "apply": stage.undrift("apply", folder, "--yes"),
        }
        stage.settle(stage.container(Function.WORKER), LOOKS)
        sweepers = stage.sweepers()
        steps["sweep"] = stage.sweep(lambda: sweepers)
        stage.invoke(stage.container(Function.TICK), {})  # which closes the sweep
        assert stage.emulator.sweep().closed
        steps["status"] = stage.undrift("status", "--output", "json")
        assert len(json.loads(steps["status"].used.output)["resources"]) == count
        return steps, {one.function: one.peak for one in sorted(stage.invocations, key=lambda one: one.peak)}


def main() -> None:
    (small, _), (large, peaks) = measure(SMALL), measure(LARGE)
    header = ["Step", "Resources", "AWS calls", "Seconds", "Its CPU", "Emulator's CPU", "Peak MB"]
    rows = [
        (step, f"{count:,}", f"{run.calls:,}", *(f"{value:.1f}" for value in times), round(run.used.peak))
        for step in small
        for count, run in ((SMALL, small[step]), (LARGE, large[step]))
        for times in [(run.used.seconds, run.used.cpu, run.emulator)]
    ]
    print(table(header, rows), load(), sep="\n\n", end="\n\n")
    growth = {step: large[step].used.seconds / small[step].used.seconds for step in small}
    report(
        [
            *(Figure(f"{step}: growth in time", ratio, "times", at_most=12) for step, ratio in growth.items()),
            *(Figure(f"The {name}'s peak memory", round(peak), "MB", at_most=256) for name, peak in peaks.items()),
        ]
    )
