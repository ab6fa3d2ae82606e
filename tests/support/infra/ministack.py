"""Runs ministack on loopback with IAM enforced, which needs TLS."""

import ipaddress
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from signal import SIGKILL
from urllib.parse import urlsplit

import boto3
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.infra.tools import cdk, tool
from undrift.aws.claims_api import ClaimsApi
from undrift.aws.clients import Clients

HOST, ACCOUNT, REGION = "127.0.0.1", "000000000000", "us-east-1"


def eventually(check, why=lambda: "it never came true", seconds=90):
    """Other processes do the work here, so there is no clock to move."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, why()
        time.sleep(0.2)
    return result


@contextmanager
def ministack(folder):
    """Yields the environment that its clients need."""
    certificate, key = self_signed(folder)
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port = probe.getsockname()[1]
    url = f"https://{HOST}:{port}"
    clients = {
        **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "test"),
        **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), REGION),
        **dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), url),
        **dict.fromkeys(("AWS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"), str(certificate)),
        "AWS_EC2_METADATA_DISABLED": "true",
        "CDK_HOME": str(folder / "cdk"),
    }
    server = {
        "AUTH": "true",
        "USE_SSL": "1",
        "MINISTACK_SSL_CERT": str(certificate),
        "MINISTACK_SSL_KEY": str(key),
        "GATEWAY_PORT": str(port),
        "BIND_HOST": HOST,
        "MINISTACK_HOST": HOST,
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "TMPDIR": str(folder),
    }
    command = [tool("ministack/bin/python"), "-m", "hypercorn", "patched:app", "--bind", f"{HOST}:{port}"]
    shutil.copy(Path(__file__).with_name("patched_ministack.py"), folder / "patched.py")
    with (folder / "ministack.log").open("w") as log:
        process = subprocess.Popen(
            [*command, "--certfile", certificate, "--keyfile", key],
            cwd=folder,
            env=os.environ | clients | server,
            stdout=log,
            stderr=log,
            start_new_session=True,  # so that the handlers it starts end with it
        )
    try:
        eventually(lambda: process.poll() is not None or _listens(port))
        assert process.poll() is None, (folder / "ministack.log").read_text()
        yield clients
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, SIGKILL)
        process.wait()


@contextmanager
def bootstrapped(tmp_path_factory):
    """Runs ministack with the CDK's bootstrap stack, and points this process at it. Yields the MonkeyPatch."""
    with ministack(tmp_path_factory.mktemp("ministack")) as clients, pytest.MonkeyPatch.context() as environment:
        for name in [name for name in os.environ if name.startswith("AWS_ENDPOINT_URL")]:
            environment.delenv(name)
        for name, value in clients.items():
            environment.setenv(name, value)
        cdk("bootstrap", f"aws://{ACCOUNT}/{REGION}", cwd=tmp_path_factory.mktemp("empty"))
        yield environment


def clients_of(role, deployment):
    keys = boto3.Session().client("sts").assume_role(RoleArn=role, RoleSessionName="ci")["Credentials"]
    return Clients(boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"]), deployment)


def claims_api(clients, found_by):
    """ministack's own URL has a host name that nothing resolves, so the same API is reached by its path."""
    api = urlsplit(ClaimsApi(found_by).url).netloc.split(".")[0]
    return ClaimsApi(clients, f"{os.environ['AWS_ENDPOINT_URL']}/_aws/execute-api/{api}/$default")


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def self_signed(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string(f"CN={HOST}"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, paths = serialization.Encoding.PEM, (folder / "certificate.pem", folder / "key.pem")
    paths[0].write_bytes(certificate.public_bytes(pem))
    paths[1].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return paths
