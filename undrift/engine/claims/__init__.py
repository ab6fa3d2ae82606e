"""Claims and previews as stored state. An apply that has neither imports none of this."""
