"""Tasks and methods, wired to the store."""
