"""Cuts long text into pieces that the model reads whole, at the most natural breaks there are."""

import re
from collections.abc import Callable, Iterator

# Strongest first: paragraphs, lines that end a sentence, any line, sentences, words.
_BREAKS = tuple(
    re.compile(pattern)
    for pattern in (r"\n\s*\n", r"[.!?。！？)\]]\n", r"\n", r"[.!?]\s+|[。！？]", r"\s+")
)
# Of the model's limit. One vector blurs a full window of text, so what must be cut is cut smaller.
_CUT_SHARE = 0.6
# A tokenizer may count a blob of any length as one unknown token.
_MAX_CHARACTERS_PER_TOKEN = 12
_MARKER_TOKENS = 2


class Chunker:
    def __init__(self, count_tokens: Callable[[str], int], max_tokens: int) -> None:
        self._count_tokens = count_tokens
        self._max_tokens = max_tokens
        self._target = max(1, int(max_tokens * _CUT_SHARE))
        self._overhead = count_tokens("")

    def split(self, text: str) -> list[str]:
        """Slices of the text, in order. Only white space at the cuts is left out."""
        if self.fits(text):
            return [text]
        chunks: list[list[str]] = [[]]
        used = 0
        for piece, size in self._pieces(text, level=0):
            if chunks[-1] and used + size > self._target:
                chunks.append([])
                used = 0
            chunks[-1].append(piece)
            used += size
        return [chunk for pieces in chunks if (chunk := "".join(pieces).strip())]

    def fits(self, text: str) -> bool:
        if len(text) > self._max_tokens * _MAX_CHARACTERS_PER_TOKEN:
            return False
        if len(text.encode()) + _MARKER_TOKENS <= self._max_tokens:
            return True
        return self._count_tokens(text) <= self._max_tokens

    def _pieces(self, text: str, level: int) -> Iterator[tuple[str, int]]:
        for piece in self._cut(text, level):
            size = self._size(piece)
            if size <= self._target or len(piece) == 1:
                yield piece, size
            else:
                yield from self._pieces(piece, level + 1)

    def _size(self, text: str) -> int:
        by_length = len(text) // _MAX_CHARACTERS_PER_TOKEN
        if by_length > self._target:
            return by_length
        return max(by_length, self._count_tokens(text) - self._overhead)

    def _cut(self, text: str, level: int) -> list[str]:
        if level < len(_BREAKS):
            ends = [found.end() for found in _BREAKS[level].finditer(text)]
        else:
            step = min(self._target, (len(text) + 1) // 2)
            ends = list(range(step, len(text), step))
        return [text[a:b] for a, b in zip([0, *ends], [*ends, len(text)], strict=True) if a < b]
