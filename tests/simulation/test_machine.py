import pytest

from tests.simulation.machine import explore, recover
from tests.simulation.plans import Plan
from tests.simulation.processes import FAULTS, Fault, Faults
from tests.simulation.sabotage import no_journal, no_lease
from tests.simulation.simulation import Simulation


def test_faults_lose_nothing():
    tally = explore(12)
    assert [fault for fault in FAULTS if not tally[fault]] == []


@pytest.mark.parametrize(
    ("alter", "fault", "broken"),
    [
        (no_lease, Fault("stalls", "transact_write_items"), "nothing is created twice"),
        (no_journal, Fault("killed after", "create_vpc"), "every write is in the history"),
    ],
)
def test_the_referee_sees_a_safeguard_go(alter, fault, broken):
    def run(alter):
        with Simulation() as simulation:
            alter(simulation)
            simulation.apply(Plan({"net": 1}))
            simulation.wait(0, Faults([fault]))
            recover(simulation)
            return simulation.referee.broken

    assert run(lambda simulation: None) == {}
    assert broken in run(alter)
