"""Sleep: the run, and the steps that wire `consolidation` to the store."""
