"""Wiring and the outside world: settings, the store, indexes, sources and runners."""
