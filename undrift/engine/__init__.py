"""Reconciling, and everything that leads to it: events, sweeps, applies and what people ask for."""
