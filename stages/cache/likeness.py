"""Decides whether two readings of a word are the same word."""

from enum import IntEnum

from rapidfuzz.distance import OSA, Levenshtein

from stages.cache.words import fold, has_digit

NEGATIONS = frozenset(map(fold, ("no", "not", "never", "cannot", "don't", "can't", "won't")))
_NEGATING_PREFIXES = tuple(map(fold, ("un", "in", "im", "dis", "non")))
# No word is this long, and comparing two blobs would be quadratic.
_MAX_WORD_CHARACTERS = 200
# One misread character is expected in this many.
_CHARACTERS_PER_SLIP = 10


class Likeness(IntEnum):
    SAME = 0
    SLIP = 1
    """A misread character."""
    DOUBT = 2
    """Could be misread, could be changed: the next frame will tell."""
    DIFFERENT = 3


def likeness(seen: str, known: str) -> Likeness:
    if abs(len(seen) - len(known)) > 3 or len(seen) > _MAX_WORD_CHARACTERS:
        return Likeness.SAME if seen == known else Likeness.DIFFERENT
    a, b = fold(seen), fold(known)
    if a == b:
        return Likeness.SAME
    if "=" in (a[-1:], b[-1:]) and len(a) <= 3:
        return Likeness.DIFFERENT
    length = max(len(a), len(b))
    edits = min(OSA.distance(a, b), OSA.distance(seen.lower(), known.lower()))
    if edits > min(length // 2 + 1, 3 + length // _CHARACTERS_PER_SLIP) or _negates(a, b):
        return Likeness.DIFFERENT
    if has_digit(seen) or has_digit(known):
        if changes_digit(seen, known):
            return Likeness.DIFFERENT
        if is_number(seen) or is_number(known):
            return Likeness.DOUBT if edits <= 2 else Likeness.DIFFERENT
    if length > 1 and edits <= 1 + length // _CHARACTERS_PER_SLIP:
        return Likeness.SLIP
    return Likeness.DOUBT


def is_cropped(seen: str, known: str, at_start: bool) -> bool:
    """The edge of the window has cut into the word."""
    a, b = fold(seen), fold(known)
    part = b.endswith(a) if at_start else b.startswith(a)
    return part and not has_digit(known) and not _negates(a, b)


def _negates(a: str, b: str) -> bool:
    return any(a == prefix + b or b == prefix + a for prefix in _NEGATING_PREFIXES)


def changes_digit(a: str, b: str) -> bool:
    return any(
        edit.tag == "replace" and a[edit.src_pos].isdigit() and b[edit.dest_pos].isdigit()
        for edit in Levenshtein.editops(a, b)
    )


def is_number(raw: str) -> bool:
    """Tells `E4012` and `v2` from `he1lo`."""
    digits = [c for c in raw if c.isdigit()]
    return bool(digits) and (
        len(digits) * 2 >= len(raw) or raw[-1].isdigit() or any(c not in "0158" for c in digits)
    )
