"""Wraps another tool's run, and takes in what it changed."""
