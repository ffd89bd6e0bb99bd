"""The models of every message and record. Nothing here does I/O."""
