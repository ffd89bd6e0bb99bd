"""What an erase selects, and what it leaves of a text that other events also showed."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from schemas.event import Event

# Between two words: white space as it is shown, and as JSON and URLs spell it.
_GAP = "(?:[\\s+\u00a0]|%20|\\\\[nrt])+"
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Selection:
    """Every criterion that is given must hold. With none, everything is selected."""

    match: str | None = None
    ids: tuple[str, ...] = ()
    app: str | None = None
    since: float | None = None
    until: float | None = None

    @property
    def by_time_alone(self) -> bool:
        return not (self.match or self.ids or self.app)

    @property
    def pattern(self) -> str | None:
        """`match` in any case and however it is wrapped, for Python's `re` and for RE2."""
        if not self.match:
            return None
        forms = {unicodedata.normalize("NFC", self.match), unicodedata.normalize("NFD", self.match)}
        spellings = (_GAP.join(map(_literal, form.split())) for form in sorted(forms))
        return f"(?i){'|'.join(spellings)}"

    def covers(self, time: float) -> bool:
        return (self.since is None or time >= self.since) and (
            self.until is None or time < self.until
        )


def _literal(word: str) -> str:
    return "".join(map(_character, word))


def _character(character: str) -> str:
    """As it is written, escaped in JSON, or escaped in a URL."""
    if character.isascii() and character.isalnum():
        return character
    in_url = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
    written = f"\\x{ord(character):02x}" if character.isascii() else character
    in_json = r"\\?" if character in '"\\' else ""
    return f"(?:{in_json}{written}|{in_url})"


def words_of(texts: Iterable[str | None]) -> set[str]:
    return {word for text in texts if text for word in _WORD.findall(text.lower())}


def shown_by(events: Iterable[Event]) -> set[str]:
    return words_of(
        text for event in events for text in (event.text, event.title, event.url, event.app)
    )


def without_words(text: str, words: set[str]) -> str:
    """The text less these words, and less the lines that had no others."""
    if words.isdisjoint(words_of([text])):
        return text
    lines = (
        _WORD.sub(lambda word: "" if word[0].lower() in words else word[0], line)
        for line in text.split("\n")
    )
    return "\n".join(" ".join(line.split()) for line in lines if _WORD.search(line))
