"""`undrift check`."""

from functools import partial

from botocore.exceptions import ClientError

from undrift.aws.executor import Executor
from undrift.cli import connection, files, output, standings
from undrift.cli.options import Format, Output, Paths
from undrift.engine.desired import StoredLookup
from undrift.engine.preview import Preview
from undrift.manifests.loading import InvalidManifests, load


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
    with output.progress("Checking") as preview.progress:
        findings = preview.of(bundle.resources)
    resources = [findings[address].standing for address in sorted(findings)]
    if format is Format.JSON:
        output.emit({"resources": standings.as_json(resources)})
    else:
        standings.show(resources, every=False)
    return standings.exit_code(resources)
