"""One owner per mind: who holds it, and how everyone else reaches it."""
