"""`undrift schema`."""

from undrift.cli import output
from undrift.cli.options import Format, Output
from undrift.manifests.schema import schema


def command(format: Output = Format.JSON) -> None:
    """Print the manifests' JSON Schema, for editors."""
    output.emit(schema())
