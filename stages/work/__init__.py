"""Promises, errors, and the episodes that lead from a failure to its fix."""
