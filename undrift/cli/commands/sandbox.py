"""`undrift sandbox`."""

from typing import Annotated

from typer import Option


def command(
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1. 0 takes any free one.")] = 4566,
    no_events: Annotated[bool, Option("--no-events", help="Drop CloudTrail's events, to show the sweep.")] = False,
) -> None:
    """Run a local AWS with undrift deployed in it, for any client."""
    from undrift.sandbox.serve import serve

    serve(port, events=not no_events)
