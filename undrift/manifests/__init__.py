"""From YAML files to checked manifests, and from their references to values."""
