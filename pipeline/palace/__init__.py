"""The memory palace: what goes on the map, and where."""
