"""The page of `salience ui`: plain files in `static/`, which call the HTTP API."""
