"""`undrift plan`."""

from undrift.cli import connection, files, output, plans, storing
from undrift.cli.options import CopySource, CopyTo, Format, Output, Paths, Prune, Ttl, lifetime, source_for
from undrift.engine.apply import propose


def command(
    paths: Paths = None,
    source: CopySource = None,
    namespace: CopyTo = None,
    ttl: Ttl = None,
    prune: Prune = False,
    format: Output = Format.TEXT,
) -> int:
    """Show what `apply` would store, and the AWS calls that would follow."""
    whole, runtime = files.whole_source(paths, prune), connection.connect()
    bundle = files.bundle(paths, runtime, namespace, lifetime(ttl))
    proposal = propose(runtime, bundle, source_for(source, namespace, ttl), prune=whole)
    proposal, effects = storing.foresee(runtime, proposal)
    if format is Format.JSON:
        output.emit(plans.as_json(runtime, proposal, effects))
    else:
        plans.show(proposal, effects)
        for what, addresses in proposal.confirmations.items():
            output.warn(f"{what.describe(addresses)} Applying it needs --allow {what}.")
    return 1 if any(effect.trouble == "Error" for effect in effects) else 2 * proposal.changes_anything
