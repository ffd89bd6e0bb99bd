"""Which moments an event shows."""

from collections.abc import Callable

from schemas.event import Event
from stages.cache.ledger import Ledger
from stages.shelf import Shelf


class Content:
    def __init__(self, shelf: Shelf, count_tokens: Callable[[str], int], max_tokens: int) -> None:
        self._width = 3 * max_tokens

    def absorb(self, event: Event, ledger: Ledger) -> None:
        text = event.text or event.title or event.url or event.app or ""
        for start in range(0, len(text), self._width):
            ledger.sight(ledger.moment(text[start : start + self._width]))
