"""Validation, exclusions and redaction: what may enter, and in what form."""
