"""What every check of one self-test shares: the deployment, the caller's clients, the stored run, and waiting."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

from undrift.aws.clients import Clients
from undrift.aws.member_credentials import MemberCredentials
from undrift.deployment import LambdaFunction
from undrift.engine.runtime import Runtime
from undrift.errors import UndriftError
from undrift.inspection.doctor.deployment_info import DeploymentInfo
from undrift.store.selftests import SelfTestRun, SelfTests

DEFAULT_MEMBER_ROLE = "OrganizationAccountAccessRole"
_SHORT_TIMEOUT = 120  # seconds; a healthy deployment may need longer, for a slow event or the next tick


@dataclass(frozen=True)
class SelfTest:
    runtime: Runtime
    info: DeploymentInfo
    run: SelfTestRun
    clients: Clients  # the caller's own rights, in every account
    timeout: float  # for each wait
    sleep: Callable[[float], None]

    @classmethod
    def prepare(cls, runtime: Runtime, member_role: str, timeout: float, sleep: Callable[[float], None]) -> Self:
        by = runtime.caller("selftest")
        run = SelfTestRun(id=secrets.token_hex(5), by=by.arn, started=by.time, member_role=member_role)
        return cls(runtime, DeploymentInfo.read(runtime), run, clients_as(runtime, member_role), timeout, sleep)

    @property
    def runs(self) -> SelfTests:
        return SelfTests(self.runtime.store.table)

    @property
    def is_emulated(self) -> bool:
        """The sandbox is not such an emulator: it lacks nothing that the self-test needs."""
        return self.runtime.home.is_emulated

    @property
    def short_timeout_advice(self) -> str:
        """The first thing to try after a wait has run out."""
        return "The --timeout may be too short for AWS: try the default. " if self.timeout < _SHORT_TIMEOUT else ""

    def fix_for_silence(self, function: LambdaFunction) -> str:
        """What to do when a function has not done its work."""
        logs = self.info.logs_command(function)
        return f"{self.short_timeout_advice}Fix any other failure reported here, or read {logs}."

    def save(self) -> None:
        self.runs.save(self.run)

    def polls(self, seconds: float, longest_pause: float = 3) -> Iterator[None]:
        """Yields at once, and then at growing intervals for that long."""
        deadline, pause = self.runtime.clock() + seconds, 0.2
        yield
        while (left := deadline - self.runtime.clock()) > 0:
            self.sleep(min(pause, left))
            pause = min(pause * 1.3, longest_pause)
            yield

    def wait(self, at_most: float = float("inf")) -> Iterator[None]:
        """Polls until the timeout, and stops the run if a later one has removed its resources."""
        for _ in self.polls(min(self.timeout, at_most)):
            if not self.runs.is_current(self.run):
                raise UndriftError("Another self-test has started, so this one stopped. Run one at a time.")
            yield


def clients_as(runtime: Runtime, member_role: str) -> Clients:
    """undrift's roles in a member will not do: people may assume only the one that reads."""
    clients = Clients(runtime.clients.session, runtime.deployment, clock=runtime.clock)
    clients.members = MemberCredentials(lambda: clients.get("sts"), runtime.deployment, member_role, runtime.clock)
    return clients
