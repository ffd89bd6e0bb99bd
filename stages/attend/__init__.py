"""Maximum-volume retrieval, for a question or for the current focus."""
