"""Following screenpipe's search API.

It pages by offset from the newest, drops items after paging, and adds rows with past times. So each
content type is read alone, up to a fixed end, until its total is passed, and with an overlap.
"""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from pipeline.sources.base import make_row, unix_microseconds
from pipeline.sources.screenpipe import item_fields
from pipeline.watching.follower import Batch, Follower
from pipeline.watching.server import Server, StatusError, rfc3339, walk_forward
from pipeline.watching.state import Cursor
from schemas.times import MINUTE

PAGE_ITEMS = 100
BATCH_ITEMS = 2_000
# How long after its time an item may appear. `ui` is the old name of `accessibility`.
_LATENESS_SECONDS = {
    "ocr": 2 * MINUTE,
    "accessibility": 2 * MINUTE,
    "ui": 2 * MINUTE,
    "input": 2 * MINUTE,
    "audio": 30 * MINUTE,
}
_UNKNOWN_TYPE = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)


class ScreenpipeFollower(Follower):
    pause = 5.0

    def __init__(self, server: Server, since: float | None) -> None:
        self._server = server
        self._floor = max(0.0, since or 0)
        self._delivered: set[str] = set()

    def check(self) -> None:
        self._search("ocr", limit=1)

    def poll(self, cursor: Cursor, present: float) -> Iterator[Batch]:
        latest = {kind: min(cursor.times.get(kind, 0), present) for kind in _LATENESS_SECONDS}

        def start_of(kind: str) -> float:
            return max(self._floor, latest[kind] - _LATENESS_SECONDS[kind])

        def fetch(end: float, whole: bool) -> dict[str, list[Any]] | None:
            page = {}
            for kind in (kind for kind in latest if start_of(kind) <= end):
                if (items := self._items(kind, start_of(kind), end, whole)) is None:
                    return None
                page[kind] = items
            return page

        for page in walk_forward(min(map(start_of, latest)), present, fetch):
            items = {_identity(item): item for items in page.values() for item in reversed(items)}
            new = sorted((v for k, v in items.items() if k not in self._delivered), key=_time)
            latest |= {kind: max([latest[kind], *map(_time, page[kind])]) for kind in page}
            if new:
                rows = [make_row(self._server.url, n, v, item_fields) for n, v in enumerate(new, 1)]
                yield Batch(rows, Cursor(times=latest))
            self._delivered = set(items)

    def _items(self, kind: str, start: float, end: float, whole: bool) -> list[Any] | None:
        span = {"start_time": rfc3339(start), "end_time": rfc3339(end)}
        items: list[Any] = []
        offset = 0
        while True:
            try:
                page, total, limit = self._search(kind, limit=PAGE_ITEMS, offset=offset, **span)
            except StatusError as error:
                if kind != "ocr" and error.status in _UNKNOWN_TYPE:
                    return []
                raise
            items += page
            if max(total, len(items)) > BATCH_ITEMS and not whole:
                return None
            offset += limit
            if offset >= total and len(page) < limit:
                return items

    def _search(self, kind: str, limit: int, **query: object) -> tuple[list[Any], int, int]:
        """The items, their total, and the page size that the server used."""
        answer = self._server.get("/search", content_type=kind, limit=limit, **query)
        try:
            paging = answer["pagination"]
            return list(answer["data"]), int(paging["total"]), int(paging.get("limit") or limit)
        except (LookupError, TypeError, ValueError):
            raise self._server.strange() from None


def _identity(item: Any) -> str:
    """One frame can come back as two types and with two texts."""
    row = make_row("", 0, item, item_fields, " ")
    if isinstance(row.fields, dict):
        return str(row.fields.get("id") or row.fields)
    return repr(item)


def _time(item: Any) -> float:
    try:
        return unix_microseconds(item["content"]["timestamp"]) / 1e6
    except (ValueError, LookupError, TypeError):
        return 0.0
