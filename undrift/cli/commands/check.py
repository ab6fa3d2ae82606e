"""`undrift check`."""

from contextlib import suppress
from functools import partial

from botocore.exceptions import ClientError

from undrift.aws.executor import Executor
from undrift.cli import connection, files, output, standings
from undrift.cli.options import Format, Output, Paths
from undrift.compose.loading import load
from undrift.engine.claims.files import as_pinned
from undrift.engine.desired import StoredLookup
from undrift.engine.preview import Preview
from undrift.manifests.faults import InvalidManifests


def command(paths: Paths = None, format: Output = Format.TEXT) -> int:
    """Compare manifests with live AWS. It only reads, and needs no deployment."""
    named, clients = files.named(paths), connection.aws()
    preview = Preview(clients.deployment.place, partial(Executor, clients))
    try:
        with output.progress("Reading the manifests"):
            bundle = load(named, home=preview.home).bundle
    except InvalidManifests as alone:
        # They may lean on another source's resources or targets, which only a deployment knows.
        try:
            runtime = connection.connect(clients)
        except (connection.NoDeployment, ClientError):
            raise alone from None
        bundle, preview.stored = files.bundle(named, runtime), StoredLookup(runtime.store)
    files.refuse_empty(bundle, paths)
    manifests = bundle.resources
    if bundle.claims:  # a deployment, if there is one, knows their Namespaces and the revisions that they are on
        with suppress(connection.NoDeployment, ClientError):
            runtime = connection.connect(clients)
            manifests, preview.stored = as_pinned(runtime, bundle), StoredLookup(runtime.store)
    with output.progress("Checking") as preview.progress:
        findings = preview.of(manifests)
    resources = [findings[address].standing for address in sorted(findings)]
    if format is Format.JSON:
        output.emit({"resources": standings.as_json(resources)})
    else:
        standings.show(resources, every=False)
    return standings.exit_code(resources)
