"""The DuckDB store, which is the truth. All SQL lives here, a module per table or topic."""
