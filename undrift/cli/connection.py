"""Creates the AWS session from the usual settings, and connects to the deployment."""

import os
import time
from dataclasses import dataclass, replace

import boto3
from botocore import exceptions as boto

from undrift.aws.clients import Clients
from undrift.deployment import DEFAULT_NAME, Deployment
from undrift.engine.runtime import Runtime
from undrift.errors import UndriftError
from undrift.place import Place


@dataclass(frozen=True)
class ConnectionFlags:
    profile: str | None = None
    region: str | None = None
    deployment: str | None = None


flags = ConnectionFlags()  # of the running command; set by options.with_connection_options
# Tests replace these two, so that they never wait.
clock, sleep = time.time, time.sleep

_EXPIRED_CREDENTIALS = ("ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "UnrecognizedClientException")


class NoDeployment(UndriftError):
    pass


def aws_clients() -> Clients:
    """Works without a deployment. `.deployment.place` is the caller's account and region."""
    session = boto3.Session(profile_name=flags.profile)
    if not session.get_credentials():
        raise boto.NoCredentialsError
    # boto3 by itself reads only AWS_DEFAULT_REGION.
    region = flags.region or os.environ.get("AWS_REGION") or session.region_name
    if not region:
        raise UndriftError("No AWS region is set: give --region, or set AWS_REGION.")
    name = flags.deployment or os.environ.get("UNDRIFT_DEPLOYMENT") or DEFAULT_NAME
    account = Clients(session, Deployment(Place("", region), name)).get("sts").get_caller_identity()["Account"]
    return Clients(session, Deployment(Place(account, region), name))


def connect(clients: Clients | None = None) -> Runtime:
    """Raises NoDeployment if the deployment's table does not exist."""
    clients = clients or aws_clients()
    deployment = clients.deployment
    runtime = Runtime.connect(clients.session, deployment, clock=lambda: clock(), from_cli=True)
    try:
        heartbeat = runtime.store.health.heartbeat()
    except boto.ClientError as error:
        if error.response["Error"]["Code"] != "ResourceNotFoundException":
            raise
        raise NoDeployment(
            f"Account {deployment.place.account} has no deployment of {deployment.name} in {deployment.place.region}: "
            "give --region, or create one with `undrift init` and `cdk deploy`."
        ) from None
    runtime = replace(runtime, last_tick=heartbeat.last_tick)
    if heartbeat.kinds is None:  # until the first tick
        return runtime
    return replace(
        runtime, kinds=heartbeat.kinds, writable_types=heartbeat.writable_types, read_only=bool(heartbeat.read_only)
    )


def describe_error(error: boto.BotoCoreError | boto.ClientError) -> str:
    """The error's message, with what to do about it where that is known."""
    if isinstance(error, boto.NoCredentialsError | boto.PartialCredentialsError):
        return "No AWS credentials were found: give --profile or set AWS_PROFILE, or try `undrift demo` without any."
    if isinstance(error, boto.ProfileNotFound):
        return f"{error}: `aws configure list-profiles` lists your profiles."
    if isinstance(error, boto.ConnectionError):
        return f"{error}: check the network, the region and AWS_ENDPOINT_URL."
    if isinstance(error, boto.SSOError | boto.TokenRetrievalError):
        return f"{str(error).rstrip('.')}: run `aws sso login`."
    code = error.response.get("Error", {}).get("Code", "") if isinstance(error, boto.ClientError) else ""
    if code in _EXPIRED_CREDENTIALS:
        return f"AWS rejected these credentials ({code}): sign in again."
    if code.startswith("AccessDenied"):
        return f"{error}\nThe deployment's viewer, on-call and deployer policies grant what each command needs."
    return str(error)
