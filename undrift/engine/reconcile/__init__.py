"""One look at one resource, under its lease. Events, the sweep and applies all come here."""

from undrift.engine.reconcile.loop import reconcile

__all__ = ["reconcile"]
