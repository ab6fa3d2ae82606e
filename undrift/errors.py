"""The errors that undrift explains to a person."""


class UndriftError(Exception):
    """Its text names the cause and what to do next, so it is shown without a traceback."""
