"""A check of 400 resources that have not drifted, beside `tofu plan` and Cloud Custodian."""

import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from bench import Figure, Missed, report, table
from bench.rig import estate
from bench.rig.peers import CHINA, Custodian, OpenTofu
from bench.rig.stage import NETWORK, load, staged
from undrift.place import Place

ROOT = Path(__file__).resolve().parents[1]
DELAYS = (0, NETWORK)
OURS = ("undrift check", "undrift's sweep")
PEERS = {"tofu plan": 1 / 4, "custodian run": 1 / 2}  # the most that ours may take of each one's time


def measure(stage):
    """By tool and delay. undrift is deployed last, or Custodian would read its roles too."""
    things, emulator, results = estate.things(400), stage.emulator, {}

    def run(tool, measuring):
        for delay in DELAYS:
            emulator.delay(delay)
            results[tool, delay] = measuring()
        emulator.delay(0)

    ids = emulator.build(things)
    queues = [one for one in things if one.kind == "Queue"]
    emulator.build_unmanaged([replace(one, place=Place(one.place.account, CHINA)) for one in queues])
    tofu = OpenTofu(things, ids, stage.folder / "tofu", stage.url)
    custodian = Custodian(stage.folder / "custodian", stage.url)
    folder = estate.write(things, stage.folder / "desired")
    stage.undrift("check", folder)  # so that nobody's time includes the emulator's loading of a service
    run("tofu plan", lambda: stage.measure(tofu.check))
    run("custodian run", lambda: stage.measure(custodian.check))
    run("undrift check", lambda: stage.undrift("check", folder))
    stage.manage(things)
    run("undrift's sweep", lambda: stage.sweep(lambda: stage.sweepers(2)))  # one for each shard, started cold
    return results


def figures(results):
    for ours in OURS:
        runs = [results[ours, delay] for delay in DELAYS]
        yield Figure(f"{ours}: AWS calls", max(run.calls for run in runs), at_most=700)
        yield Figure(f"{ours}: peak memory", round(max(run.used.peak for run in runs)), "MB", at_most=150)
        for peer, most in PEERS.items():
            for delay, run in zip(DELAYS, runs, strict=True):
                ratio = run.used.seconds / results[peer, delay].used.seconds
                yield Figure(f"{ours}: time over that of {peer}, {delay * 1000:.0f} ms added", ratio, at_most=most)


def main() -> None:
    if not os.environ.get("UNDRIFT_LOOPBACK"):
        again = [sys.executable, "-c", "from bench.peers import main; main()"]
        if subprocess.call([ROOT / ".ci" / "loopback", *again], cwd=ROOT):
            raise Missed("what is shown above")
        return
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise Missed("everything: the peers run only in a network namespace that has nothing but loopback")
    with staged() as stage:
        results = measure(stage)
    header = ["Tool", "Added to a call", "AWS calls", "Seconds", "Its CPU", "Emulator's CPU", "Peak MB"]
    rows = [
        (tool, f"{delay * 1000:.0f} ms", f"{run.calls:,}", *(f"{value:.1f}" for value in times), round(run.used.peak))
        for (tool, delay), run in results.items()
        for times in [(run.used.seconds, run.used.cpu, run.emulator)]
    ]
    print(table(header, rows), load(), sep="\n\n", end="\n\n")
    report(figures(results))
