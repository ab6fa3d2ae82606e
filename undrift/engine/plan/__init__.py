"""Dry runs for `plan`, `check`, `accept` and `repair`. The last two also store a request. Nothing writes to AWS."""
