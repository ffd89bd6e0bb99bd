"""The waking summary."""
