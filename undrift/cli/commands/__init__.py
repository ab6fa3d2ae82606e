"""One module a command. Each offers `command`: a function, or a Typer group."""
