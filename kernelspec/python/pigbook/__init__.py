"""The Python side of Pigbook. The kernel itself is the `pigbook` program."""
