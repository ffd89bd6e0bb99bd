"""The HTTP door of `salience run`."""
