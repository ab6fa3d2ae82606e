"""10,000 steps of the stateful property test: applies, changes by hand, pauses and every kind of fault."""

from collections import Counter
from itertools import count

from bench import Figure, report
from tests.simulation.machine import explore
from tests.simulation.processes import FAULTS

STEPS = 10_000


def main() -> None:
    """A broken invariant raises, with the shortest run that Hypothesis finds for it."""
    tally: Counter[str] = Counter()
    for seed in count(100):
        tally += explore(25, start=seed)
        if tally["steps"] >= STEPS:
            break
    report(
        [
            Figure("Steps, with no invariant broken", tally["steps"], at_least=STEPS),
            Figure("Runs that converged", tally["runs"]),
            Figure("Calls to the table", tally["table"]),
            Figure("Writes to resources", tally["write"]),
            *(Figure(f"Faults: {fault}", tally[fault], at_least=1) for fault in FAULTS),
        ]
    )
