"""Writes manifests for what already exists, and takes in what another tool changes."""
