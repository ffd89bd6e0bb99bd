"""A fictional week and a tour of it, for `make demo`."""
