"""The worker's health check. The image has no curl."""

import os
from http.client import HTTPConnection

connection = HTTPConnection("127.0.0.1", int(os.environ.get("SALIENCE_SERVER__PORT", "7411")))
connection.request("GET", "/healthz")
raise SystemExit(connection.getresponse().status != 200)
