"""Tells text that is being typed from text that has changed."""

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from stages.cache.likeness import NEGATIONS, Likeness, changes_digit, likeness
from stages.cache.words import Line, Word, ends_sentence, fold, has_digit

# More than this between two frames, after a full stop, has arrived rather than been typed.
_MAX_BURST_WORDS = 20
# A narrower line was ended by its writer, not by the edge of the window.
_MIN_WRAPPED_CHARACTERS = 30
_CHARACTERS_PER_MISREADING = 6


def has_insertion(old: str, new: str) -> bool:
    kept = Prefix.similarity(old, new)
    return len(new) > len(old) and kept > 0 and kept + Postfix.similarity(old, new) >= len(old)


def grew(old: Line, new: Line, typing: bool) -> bool:
    """`new` is `old` with more typed into it, or, while typing, with its last words retyped."""
    if not old.steady or not new.steady:
        return False
    if len(old.steady) > 1 and Levenshtein.distance(old.steady[0], new.steady[0]) > 2:
        return False
    before, after = _steady(old), _steady(new)
    head = _shared(before, after)
    if head == len(before) == len(after) and after[-1].key.startswith(before[-1].key):
        return after[-1].key != before[-1].key and (typing or not has_digit(before[-1].raw))
    tail = _shared(before[head:][::-1], after[head:][::-1])
    removed, added = before[head : len(before) - tail], after[head : len(after) - tail]
    if not added:
        return False
    if removed:
        completed = len(removed) == 1 and added[0].key.startswith(removed[0].key)
        if any(has_digit(word.raw) for word in removed):
            return completed and (typing or len(added) > 1)
        return completed or (typing and head >= max(2, len(removed)))
    if not head or all(word.key in NEGATIONS or has_digit(word.raw) for word in added):
        return typing and head > 0
    if new.opens_turn(new.words.index(added[0])):
        return False  # someone else's turn
    after_stop = ends_sentence(new.text[: after[head - 1].end])
    return not after_stop or len(added) <= _MAX_BURST_WORDS


def was_sent(draft: Line, new: Line) -> bool:
    """The draft has moved into the conversation, behind a name or a prompt."""
    return len(draft.steady) > 1 and "".join(draft.steady) in "".join(new.steady)


def wraps(above: Line, below: Line) -> bool:
    """One sentence runs over both lines."""
    return (
        above.prose
        and len(above.text) >= _MIN_WRAPPED_CHARACTERS
        and above.text[-1].isalpha()
        and below.text[0].islower()
    )


def is_rereading(old: Line, new: Line, doubts: list[str]) -> bool:
    """The lines are alike, and `new` repeats a reading that was in doubt."""
    if not any(key in new.steady for key in doubts):
        return False
    before, after = ("".join(word.raw for word in _steady(line)) for line in (old, new))
    limit = max(2, len(before) // _CHARACTERS_PER_MISREADING)
    close = Levenshtein.distance(fold(before), fold(after), score_cutoff=limit) <= limit
    return close and not changes_digit(before, after)


def _steady(line: Line) -> list[Word]:
    return [word for word in line.words if word.key]


def _shared(before: list[Word], after: list[Word]) -> int:
    for count, (old, new) in enumerate(zip(before, after, strict=False)):
        if old.key != new.key and likeness(new.raw, old.raw) > Likeness.SLIP:
            return count
    return min(len(before), len(after))
