"""One HTML page of the estate, which needs nothing but a browser."""
