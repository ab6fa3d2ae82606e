"""Makes and keeps boto3 clients, one for each account, region and service."""

from collections.abc import Callable
from threading import RLock
from typing import Any

import boto3
from botocore.config import Config
from botocore.credentials import DeferredRefreshableCredentials

from undrift import __version__
from undrift.deployment import Deployment
from undrift.place import Place

Client = Any


class Clients:
    """`session` is of the deployment's account. Any other account is reached through its member role."""

    def __init__(self, session: boto3.Session, deployment: Deployment) -> None:
        self.session = session
        self.deployment = deployment
        self._clients: dict[tuple[str, Place, bool], Client] = {}
        self._members: dict[str, DeferredRefreshableCredentials] = {}
        self._lock = RLock()  # a session is not thread-safe, though its clients are

    def get(self, service: str, place: Place | None = None, *, retries: bool = True) -> Client:
        key = (service, place or self.deployment.place, retries)
        with self._lock:
            if key not in self._clients:
                self._clients[key] = self._make(*key)
            return self._clients[key]

    def _make(self, service: str, place: Place, retries: bool) -> Client:
        # Short, so that a call with all its retries ends well inside a lease.
        config = Config(
            connect_timeout=3,
            read_timeout=15,
            retries={"mode": "standard", "total_max_attempts": 3 if retries else 1},
            max_pool_connections=16,
            user_agent_extra=f"undrift/{__version__}",
        )
        client = self.session.client(service, region_name=place.region, config=config)
        if place.account != self.deployment.place.account:
            # A session for each account would load every service model again, at tens of megabytes each time.
            client._request_signer._credentials = self._member(place)
        return client

    def _member(self, place: Place) -> DeferredRefreshableCredentials:
        if place.account not in self._members:
            self._members[place.account] = DeferredRefreshableCredentials(self._assume(place), "sts-assume-role")
        return self._members[place.account]

    def _assume(self, place: Place) -> Callable[[], dict[str, str]]:
        role = place.fill("arn:{partition}:iam::{account}:role/{role}", role=self.deployment.member_role)

        def credentials() -> dict[str, str]:
            issued = self.get("sts").assume_role(RoleArn=role, RoleSessionName=self.deployment.name)["Credentials"]
            return {
                "access_key": issued["AccessKeyId"],
                "secret_key": issued["SecretAccessKey"],
                "token": issued["SessionToken"],
                "expiry_time": issued["Expiration"].isoformat(),
            }

        return credentials
