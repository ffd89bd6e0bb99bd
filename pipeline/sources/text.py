"""Bytes to text and text to lines, as they arrive and within the line limit."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from schemas.limits import MAX_LINE_BYTES

TOO_LONG = f"the record is longer than {MAX_LINE_BYTES // 2**20} MiB"
KEPT_CHARACTERS = 2_000
"""How much of an overlong record is kept aside: enough to find it again."""

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WINDOWS_1252 = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]
_AS_WINDOWS_1252 = "salience.windows-1252"
# Western text has an accent here and there. Whole words of stray bytes are another script.
_STRAY_WORD = re.compile("[\udc80-\udcff]{4,}")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class Line(NamedTuple):
    number: int
    text: str
    """Without its line ending."""
    too_long: bool = False
    ended: bool = True


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return "".join(_WINDOWS_1252[b] for b in error.object[error.start : error.end]), error.end


codecs.register_error(_AS_WINDOWS_1252, _read_as_windows_1252)


def encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    start = head[:64]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 3 and min(even, odd) < len(start) / 16:
        return "utf-16-be" if even > odd else "utf-16-le"
    return _other_script(head) or "utf-8-sig"


def _other_script(head: bytes) -> str | None:
    text = head.decode("utf-8", "surrogateescape")
    words = _STRAY_WORD.findall(text)
    stray = len(_STRAY_BYTE.findall(text))
    well_formed = sum(not character.isascii() for character in text) - stray if words else 0
    if len(words) < 3 or sum(map(len, words)) < stray / 3 or well_formed > stray:
        return None
    from charset_normalizer import from_bytes

    best = from_bytes(head[: head.rfind(b"\n") + 1] or head).best()
    return best.encoding if best else None


def decode(blocks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """In UTF-8, stray bytes are read as Windows-1252, which also covers a file that mixes both."""
    errors = _AS_WINDOWS_1252 if encoding.startswith("utf-8") else "replace"
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    for block in blocks:
        if text := decoder.decode(block):
            yield text
    if text := decoder.decode(b"", final=True):
        yield text


def decode_bytes(data: bytes) -> str:
    return data.decode("utf-8", _AS_WINDOWS_1252)


def line_ending(head: str) -> str:
    """Spreadsheets on a Mac may still end rows with a bare carriage return."""
    return "\r" if "\r" in head.partition("\n")[0].rstrip("\r") else "\n"


def split_lines(chunks: Iterable[str], ending: str = "\n") -> Iterator[Line]:
    number, size = 1, 0
    parts: list[str] = []
    for chunk in chunks:
        *complete, rest = chunk.split(ending)
        for last in complete:
            yield _line(number, "".join(parts) + last, size + len(last), ended=True)
            number, size, parts = number + 1, 0, []
        size += len(rest)
        parts.append(rest)
        if size > MAX_LINE_BYTES:
            parts = ["".join(parts)[:KEPT_CHARACTERS]]
    if size:
        yield _line(number, "".join(parts), size, ended=False)


def _line(number: int, text: str, size: int, ended: bool) -> Line:
    if size > MAX_LINE_BYTES:
        return Line(number, text[:KEPT_CHARACTERS], True, ended)
    return Line(number, text.rstrip("\r"), False, ended)
