"""Talks to AWS: clients, the one executor of calls, and what each error means."""
