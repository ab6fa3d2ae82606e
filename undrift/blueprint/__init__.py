"""A deployment as plain data, which both the stack and the sandbox are built from."""
