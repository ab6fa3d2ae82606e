"""The engine's dependencies (clients, table, queues and clock), passed in so that tests can replace them."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import boto3

from undrift.aws.clients import Clients
from undrift.aws.executor import Executor
from undrift.deployment import SWEEP_MINUTES, Deployment
from undrift.engine.queues import Queues
from undrift.kinds import DEFAULT_KINDS, is_generic
from undrift.kinds.listed import Listed, with_wildcard
from undrift.place import Place
from undrift.store.inbox import Actor
from undrift.store.store import Store


@dataclass(frozen=True)
class Runtime:
    deployment: Deployment
    clients: Clients
    store: Store
    queues: Queues
    clock: Callable[[], float]
    kinds: frozenset[str]  # those that the deployment enforces, and the generic types that it watches
    read_only: bool
    slack_secret: str = ""
    claim_operators: tuple[str, ...] = ()  # ARNs of the claims API's operators
    writable_types: frozenset[str] = frozenset()  # the generic types that it may also create, repair and delete
    sweep_minutes: int = SWEEP_MINUTES
    last_tick: float | None = None  # as of when a command connected

    @classmethod
    def connect(
        cls,
        session: boto3.Session,
        deployment: Deployment,
        *,
        kinds: Collection[str] = DEFAULT_KINDS,
        writable_types: Collection[str] = (),
        read_only: bool = False,
        clock: Callable[[], float] = time.time,
        slack_secret: str = "",
        from_cli: bool = False,
        may_write: bool = False,
    ) -> Self:
        """The command line (`from_cli`) may not send to the queues, so it invokes the tick instead.

        Only a runtime that `may_write` asks member accounts for the role that can write.
        """
        clients = Clients(session, deployment, writes=may_write and not read_only, clock=clock)
        store = Store(clients.get("dynamodb"), deployment.table)
        queues = Queues(clients, clock, through_tick=from_cli)
        listed, writable = Listed([*with_wildcard(kinds), *with_wildcard(writable_types)]), Listed(writable_types)
        return cls(deployment, clients, store, queues, clock, listed, read_only, slack_secret, writable_types=writable)

    @property
    def home(self) -> Place:
        return self.deployment.place

    def may_write(self, kind: str) -> bool:
        return not self.read_only and (not is_generic(kind) or kind in self.writable_types)

    def executor_for(self, place: Place) -> Executor:
        return Executor(self.clients, place)

    def caller(self, command: str) -> Actor:
        """Whoever holds this runtime's credentials, for the history."""
        return Actor(arn=self._caller_arn, event_name=command, time=self.clock())

    @cached_property
    def _caller_arn(self) -> str:
        return str(self.clients.get("sts").get_caller_identity()["Arn"])
