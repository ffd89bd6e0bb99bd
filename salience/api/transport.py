"""Speaking to the HTTP API, with the standard library alone."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlencode, urlsplit

_CONNECT_SECONDS = 10.0
_BUSY_ATTEMPTS = 60


class ClientError(Exception):
    """The server refused or could not be reached, and the message says why."""

    def __init__(self, message: str, status: int | None = None, type: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        """None if no answer came."""
        self.type = type
        """The name of the error that `Mind` would have raised, such as `NotFoundError`."""


def route(operation: str) -> str:
    """An operation's name under /v1: `list_notes` is at /v1/notes."""
    return operation.removeprefix("get_").removeprefix("list_")


def encode(value: object) -> bytes:
    return json.dumps(value, default=_plain).encode()


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, set | frozenset) else str(value)


class Transport:
    def __init__(self, url: str, token: str | None, timeout: float | None = None) -> None:
        try:
            self._url = urlsplit(url)
            usable = self._url.scheme in ("http", "https") and self._url.port != 0
        except ValueError:
            usable = False
        if not (usable and self._url.hostname):
            raise ClientError(f"{url!r} is not a URL such as http://127.0.0.1:7411")
        token = (token or "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise ClientError("a token is needed: set SALIENCE_TOKEN from `salience token create`")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._timeout = timeout

    def ask(self, name: str, mind: str | None, body: bytes | None) -> bytes:
        """POST the body, or GET without one. A busy server is asked again when it says."""
        with self._response(name, mind, body) as response:
            return response.read()

    def stream(self, mind: str | None, after: int | None) -> Iterator[bytes]:
        with self._response("stream", mind, None, after=after) as response:
            for line in response:
                if line.startswith(b"data:"):
                    yield line.removeprefix(b"data:")

    @contextmanager
    def _response(
        self, name: str, mind: str | None, body: bytes | None, **query: object
    ) -> Iterator[HTTPResponse]:
        given = {key: value for key, value in (query | {"mind": mind}).items() if value is not None}
        path = f"{self._url.path.rstrip('/').removesuffix('/v1')}/v1/{name}?{urlencode(given)}"
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        connection = kind(self._url.hostname or "", self._url.port, timeout=_CONNECT_SECONDS)
        try:
            for _ in range(_BUSY_ATTEMPTS):
                connection.close()
                connection.connect()
                connection.sock.settimeout(self._timeout)
                connection.request("GET" if body is None else "POST", path, body, self._headers)
                response = connection.getresponse()
                if response.status != HTTPStatus.TOO_MANY_REQUESTS:
                    break
                wait = response.getheader("Retry-After", "")
                time.sleep(int(wait) if wait.isdigit() else 1)
            if response.status != HTTPStatus.OK:
                raise _refusal(response)
            yield response
        except (OSError, HTTPException) as error:
            where = f"{self._url.hostname}:{connection.port}"
            raise ClientError(f"no answer from Salience at {where}: {error}") from error
        finally:
            connection.close()


def _refusal(response: HTTPResponse) -> ClientError:
    try:
        failure = json.loads(response.read())
        return ClientError(failure["error"], response.status, failure["type"])
    except (ValueError, LookupError, TypeError):
        message = f"the server answered {response.status} {response.reason}: is it Salience?"
        return ClientError(message, response.status)
