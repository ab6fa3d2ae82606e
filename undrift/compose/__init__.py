"""From XRDs, Compositions, Namespaces and claims to ordinary manifests. Nothing here reaches AWS."""
