"""Salience."""
