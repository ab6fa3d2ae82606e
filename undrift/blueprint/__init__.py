"""A deployment as plain data, from which both the stack and the sandbox are built."""
