"""Times a cold worker from its start to the repair, on the real bundle, against a cold script of two boto3 calls."""

import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import Figure, report
from bench.harness import workload
from bench.harness.runner import NETWORK_DELAY, BenchmarkRunner, machine_load, start_runner
from bench.imports import LIBRARIES
from bench.latency import REVOKE, SSH
from undrift.blueprint.functions import FUNCTIONS, environment
from undrift.deployment import Deployment, InternalQueue, LambdaFunction
from undrift.infra import bundle
from undrift.sandbox.cloud import loopback

RUNS = 7
DEPLOYMENT = Deployment(loopback.HOME)
# Each script prints when its imports ended, as its last line.
START = "import json, sys, time, types; sys.path.insert(0, sys.argv[1]); event = json.load(sys.stdin)\n"
BARE = f"""{START}{LIBRARIES}
imported = time.time()
group = json.loads(event["Records"][0]["body"])["detail"]["requestParameters"]["groupId"]
ec2 = boto3.client("ec2")
ec2.describe_security_groups(GroupIds=[group])
ec2.revoke_security_group_ingress(GroupId=group, IpPermissions={SSH})
print(imported)
"""
UNCOLLECTED = f"import gc; gc.disable()\n{BARE}"  # the worker collects no garbage while it imports
WORKER = f"""{START}
from {FUNCTIONS[LambdaFunction.WORKER].handler.rpartition(".")[0]} import handler
imported = time.time()
names = dict(function_name="", aws_request_id="", invoked_function_arn="", memory_limit_in_mb=0)
reply = handler(event, types.SimpleNamespace(get_remaining_time_in_millis=lambda: 120_000, **names))
assert not reply["batchItemFailures"]
print(imported)
"""


class Sample(NamedTuple):
    """Milliseconds since the process was started."""

    imported: float
    repaired: float


def unpack(archive: Path, folder: Path, *, bytecode: bool) -> Path:
    """As Lambda has it in /var/task: read-only, and without the files' times."""
    with zipfile.ZipFile(archive) as zipped:
        zipped.extractall(folder, [name for name in zipped.namelist() if bytecode or not name.endswith(".pyc")])
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))
        path.chmod(0o555)
    return folder


def sample(runner: BenchmarkRunner, script: str, code: Path, group: str) -> Sample:
    """Opens the group, and has a new process close it."""
    emulator = runner.emulator
    loopback.bound_session(runner.url).client("ec2").authorize_security_group_ingress(GroupId=group, IpPermissions=SSH)
    (record,) = emulator.receive(InternalQueue.WORK, 1)
    emulator.finish(InternalQueue.WORK, [record["messageId"]])
    variables = loopback.environment(runner.url) | environment(DEPLOYMENT, kinds=runner.kinds, read_only=False)
    variables["AWS_LAMBDA_FUNCTION_NAME"] = DEPLOYMENT.function(LambdaFunction.WORKER)
    variables["AWS_ACCESS_KEY_ID"] = emulator.key(LambdaFunction.WORKER)
    # It sees only the bundle and the standard library, and writes no bytecode, even as root.
    command = [sys.executable, "-I", "-S", "-B", "-c", script, str(code)]
    began = time.time()
    done = subprocess.run(
        command, input=json.dumps({"Records": [record]}), env=variables, capture_output=True, text=True
    )
    repaired = emulator.last_answered_at(REVOKE)
    assert done.returncode == 0, done.stderr
    assert repaired > began, f"No repair was made.\n{done.stdout}"
    while records := emulator.receive(InternalQueue.WORK, 10):  # the event of the revoke
        emulator.finish(InternalQueue.WORK, [one["messageId"] for one in records])
    return Sample(1000 * (float(done.stdout.splitlines()[-1]) - began), 1000 * (repaired - began))


def medians(samples: list[Sample]) -> Sample:
    return Sample(*map(median, zip(*samples, strict=True)))


def main() -> None:
    resources = workload.generate(100)
    with start_runner() as runner:
        bundle.build(archive := runner.folder / "code.zip", bundle.this_machine())
        code = unpack(archive, runner.folder / "task", bytecode=True)
        source = unpack(archive, runner.folder / "source", bytecode=False)
        _, ids = runner.manage(resources)
        groups = (id for resource, id in zip(resources, ids, strict=True) if resource.kind == "SecurityGroup")
        runner.emulator.set_delay(NETWORK_DELAY)
        # They take turns, so that a busy machine slows all. The first round warms the emulator and the disk's cache.
        scripts = (BARE, UNCOLLECTED, WORKER)
        rounds = [[sample(runner, script, code, next(groups)) for script in scripts] for _ in range(RUNS + 1)]
        uncompiled = sample(runner, WORKER, source, next(groups))
    bare, uncollected, ours = (medians(list(samples)) for samples in zip(*rounds[1:], strict=True))
    print(f"Medians of {RUNS} processes, on Python {bundle.this_machine().python}. {machine_load()}\n")
    report(
        [
            Figure("The script: start and imports", round(bare.imported), "ms"),
            Figure("The script: start to revoke", round(bare.repaired), "ms"),
            Figure("The script without garbage collection: start to revoke", round(uncollected.repaired), "ms"),
            Figure("The worker: start and imports", round(ours.imported), "ms"),
            Figure("The worker: start to repair", round(ours.repaired), "ms"),
            Figure("Ratio", ours.repaired / bare.repaired, at_most=1.5),
            Figure("Ratio to the script without garbage collection", ours.repaired / uncollected.repaired),
            Figure("The worker without bytecode, once: start to repair", round(uncompiled.repaired), "ms"),
        ]
    )
