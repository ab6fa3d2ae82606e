"""`undrift validate`."""

from dataclasses import asdict

from undrift.cli import files, output
from undrift.cli.options import Format, Output, Paths
from undrift.manifests.loading import InvalidManifests, load


def command(paths: Paths = None, format: Output = Format.TEXT) -> None:
    """Check manifests, and report every fault at once."""
    try:
        loaded = load(files.named(paths))
    except InvalidManifests as invalid:
        if format is Format.JSON:
            faults, warnings = ([asdict(one) for one in found] for found in (invalid.faults, invalid.warnings))
            output.emit({"valid": False, "addresses": [], "faults": faults, "warnings": warnings})
        raise
    for warning in loaded.warnings:
        output.warn(str(warning))
    addresses = sorted(loaded.bundle.resources)
    if format is Format.JSON:
        output.emit({"valid": True, "addresses": addresses, "faults": [], "warnings": [*map(asdict, loaded.warnings)]})
    else:
        output.say(("Valid: ", "green"), f"{output.count(len(addresses), 'resource')}.")
