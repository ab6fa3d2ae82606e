"""`undrift plan`."""

from undrift.cli import connection, files, output, plans, storing
from undrift.cli.options import Format, Output, Paths, Prune, Source
from undrift.engine.apply import propose


def command(paths: Paths = None, source: Source = "default", prune: Prune = False, format: Output = Format.TEXT) -> int:
    """Show what `apply` would store, and the AWS calls that would follow."""
    whole, runtime = files.whole_source(paths, prune), connection.connect()
    proposal, effects = storing.foresee(runtime, propose(runtime, files.bundle(paths, runtime), source, prune=whole))
    if format is Format.JSON:
        output.emit(plans.as_json(runtime, proposal, effects))
    else:
        plans.show(proposal, effects)
        for what, addresses in proposal.confirmations.items():
            output.warn(f"{what.describe(addresses)} Applying it needs --allow {what}.")
    return 1 if any(effect.trouble == "Error" for effect in effects) else 2 * proposal.changes_anything
