"""The command line."""

from undrift.cli.app import main

__all__ = ["main"]
