"""Compares the time to import the worker with that of boto3, pydantic and Powertools alone."""

import os
import statistics
import subprocess
import sys
import tempfile

from bench import Figure, report

RUNS = 15
# pydantic and Powertools load their parts on first use, so these are the parts that any such handler needs.
LIBRARIES = """
import boto3
from pydantic import BaseModel, Field
from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.utilities.batch import BatchProcessor
"""
UNCOLLECTED = f"import gc; gc.disable(){LIBRARIES}"  # as the worker imports them
WORKER = "import undrift.handlers.worker"


def milliseconds(code: str, environment: dict[str, str]) -> float:
    """The CPU time of a new process until the code has run. Its exit is left out, as Lambda never waits for that."""
    command = [sys.executable, "-c", f"{code}\nimport time; print(time.process_time())"]
    return 1000 * float(subprocess.run(command, env=environment, check=True, capture_output=True).stdout)


def main() -> None:
    scripts = ("pass", LIBRARIES, UNCOLLECTED, WORKER)
    with tempfile.TemporaryDirectory() as bytecode:
        # The bundle holds bytecode, so a first round compiles and is not counted.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        rounds = [[milliseconds(code, environment) for code in scripts] for _ in range(RUNS + 1)]
    start, libraries, uncollected, worker = map(statistics.median, zip(*rounds[1:], strict=True))
    report(
        [
            Figure("boto3, pydantic and Powertools", round(libraries - start), "ms of CPU"),
            Figure("The same, without garbage collection", round(uncollected - start), "ms of CPU"),
            Figure("The worker", round(worker - start), "ms of CPU"),
            Figure("Ratio", (worker - start) / (libraries - start), at_most=1.3),
            Figure("Ratio, when neither collects garbage", (worker - start) / (uncollected - start)),
        ]
    )
