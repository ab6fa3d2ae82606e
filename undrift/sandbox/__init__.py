"""A local cloud: moto with what it lacks, and a deployment running in it."""
