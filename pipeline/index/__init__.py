"""The derived indexes. They catch up from the store, and can be deleted at any time."""
