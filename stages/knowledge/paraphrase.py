"""Decides whether two notes say the same thing.

An embedding cannot: "I like tea" is closer to "I dislike tea" than to most of its paraphrases. So
each note is reduced to its gist (the stems that carry meaning, one wording for each), and two notes
are the same only if every word of each is accounted for in the other. The embedding is asked about
single words alone. When in doubt the notes differ: a needless note costs less than a lost one.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache, lru_cache
from typing import Literal

import Stemmer

from stages.knowledge import lexicon
from stages.knowledge.wording import plain

WordSimilarity = Callable[[str, str], float]

# Cosine of two single words. Synonyms ("sofa", "couch") lie above; siblings ("cat", "dog") below.
_SYNONYM_COSINE = 0.8
# More unmatched words than this on each side make a different sentence, whatever they mean.
_MOST_SUBSTITUTIONS = 2
_TOKEN = re.compile(r"\d+(?:[.:]\d+)*|[^\W\d]\w*(?:[./@]\w+)*[+#]*|[/~$€£%<>]|-(?=\d)(?<!\w-)")
_NOT, _LIKE, _DISLIKE, _WANT = "not", "like", "dislik", "want"


class Likeness(Enum):
    SAME = "same"
    OPPOSITE = "opposite"
    DIFFERENT = "different"


@dataclass(frozen=True, slots=True)
class Gist:
    terms: tuple[str, ...]
    """In order of first appearance."""
    spellings: dict[str, str]
    exact: frozenset[str]
    """Names, numbers and identifiers, for which nothing else may stand."""
    subject: Literal["speaker", "listener", "acts on speaker", "other"]
    directions: frozenset[tuple[str, str]]
    """Such as ("to", "leeds")."""
    reversible: bool
    """Whether the order of the words is free: true of a statement about the speaker."""


def compare(first: str, second: str, similarity: WordSimilarity) -> Likeness:
    one, other = gist(first), gist(second)
    if not one.terms or not other.terms:
        same = first.casefold().split() == second.casefold().split()
        return Likeness.SAME if same else Likeness.DIFFERENT
    only_one = [term for term in one.terms if term not in other.terms]
    only_other = [term for term in other.terms if term not in one.terms]
    unmatched = {*only_one, *only_other}
    if unmatched in ({_NOT}, {_LIKE, _DISLIKE}):
        return Likeness.OPPOSITE
    if _roles_are_swapped(one, other):
        return Likeness.DIFFERENT
    # "I prefer short answers", "I want short answers" and "Keep answers short" are one wish.
    if unmatched and unmatched <= {_LIKE, _WANT} and "answer" in one.terms:
        return Likeness.SAME
    # A light word may be missing or stand for "take", but "eat" does not stand for "drink".
    slight = unmatched <= _vocabulary().light and (len(unmatched) < 2 or "take" in unmatched)
    if slight and len(one.terms) - len(only_one) > 1:
        return Likeness.SAME
    if len(only_one) != len(only_other) or len(only_one) > _MOST_SUBSTITUTIONS:
        return Likeness.DIFFERENT
    if unmatched & (one.exact | other.exact):
        return Likeness.DIFFERENT
    for term in only_one:
        twin = next(
            (
                candidate
                for candidate in only_other
                if not _contrast(term, candidate)
                and similarity(one.spellings[term], other.spellings[candidate]) >= _SYNONYM_COSINE
            ),
            None,
        )
        if twin is None:
            return Likeness.DIFFERENT
        only_other.remove(twin)
    return Likeness.SAME


@lru_cache(maxsize=4096)
def gist(note: str) -> Gist:
    note = unicodedata.normalize("NFKC", plain(note)).strip()
    names = {word.casefold() for word in re.findall(r"(?<=[\w,] )[A-Z]\w+", note)}
    text = note.casefold()
    for phrase, rewrite in lexicon.PHRASES:
        text = re.sub(phrase, rewrite, text)
    text = re.sub(r"(?<=\d) ?([ap])\.?m\b\.?", r" \1.m", text)
    spellings: dict[str, str] = {}
    exact = set()
    for word in _TOKEN.findall(text):
        if word in _vocabulary().filler:
            continue
        term = _vocabulary().meanings.get(word) or _meaning(word)
        spellings.setdefault(term, word)
        if word in names or not term.isalpha() or not term.isascii():
            exact.add(term)
    # "7am in the morning" says no more than "7am".
    if "a.m" in spellings:
        spellings.pop("morn", None)
    if "a.m" in spellings or "p.m" in spellings:
        spellings.pop("day", None)
    about_speaker = bool(re.search(r"\b(?:i|me|my|your?)\b", text))
    directions = frozenset(re.findall(r"\b(to|from) (?:the |my |an? )?(\w+)", text))
    subject = _subject(text)
    return Gist(tuple(spellings), spellings, frozenset(exact), subject, directions, about_speaker)


def _subject(text: str) -> Literal["speaker", "listener", "acts on speaker", "other"]:
    if re.match(r"your?\b", text):
        return "listener"
    if not re.search(r"\bi\b", text) and re.search(r"\w \w+(?<!with)(?<!for) me\b", text):
        return "acts on speaker"
    return "speaker" if re.match(r"(?:i|my)\b", text) else "other"


def _roles_are_swapped(one: Gist, other: Gist) -> bool:
    if {one.subject, other.subject} == {"speaker", "listener"}:
        return True
    places = {place for _, place in one.directions - other.directions}
    if places & {place for _, place in other.directions - one.directions}:
        return True
    # "I owe Sam" and "Sam owes me". A feeling reads both ways: "Spiders scare me".
    turned = {one.subject, other.subject} == {"speaker", "acts on speaker"}
    if turned and not _vocabulary().feelings.intersection(one.terms):
        return True
    shared = [term for term in one.terms if term in other.terms]
    theirs = [term for term in other.terms if term in one.terms]
    if shared == theirs:
        return False
    numbers = [[term for term in terms if term[0].isdigit()] for terms in (shared, theirs)]
    if len(numbers[0]) > 1:
        return True
    # Two words that change places around the same others have changed roles.
    moved = [(mine, yours) for mine, yours in zip(shared, theirs, strict=True) if mine != yours]
    exchanged = len(moved) == 2 and moved[0] == moved[1][::-1]
    if exchanged and (
        (not (one.reversible or other.reversible) and len(shared) > 2)
        or _pair_of_kind(one, *moved[0])
    ):
        return True
    for pivot in _vocabulary().pivots.intersection(shared):
        before = [set(terms[: terms.index(pivot)]) - {_LIKE} for terms in (shared, theirs)]
        if before[0] - before[1] and before[1] - before[0]:
            return True
    return False


def _pair_of_kind(note: Gist, first: str, second: str) -> bool:
    if first[0].isdigit() != second[0].isdigit():
        return False  # "March 14" is "14 March".
    return {first, second} <= note.exact or _contrast(first, second)


def _contrast(first: str, second: str) -> bool:
    if any(first in group and second in group for group in _vocabulary().contrasts):
        return True
    shorter, longer = sorted((first, second), key=len)
    return bool(re.fullmatch(rf"(?:un|in|im|ir|il|dis|non|anti|de){re.escape(shorter)}\w*", longer))


def _meaning(word: str) -> str:
    stem = _stem(word)
    return _vocabulary().meanings.get(stem, stem)


def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one; making one takes a microsecond.
    return str(Stemmer.Stemmer("english", 0).stemWord(word)) if word.isalpha() else word


@dataclass(frozen=True, slots=True)
class _Vocabulary:
    filler: frozenset[str]
    meanings: dict[str, str]
    contrasts: tuple[frozenset[str], ...]
    pivots: frozenset[str]
    light: frozenset[str]
    feelings: frozenset[str]


@cache
def _vocabulary() -> _Vocabulary:
    meanings = {word: str(value) for value, word in enumerate(lexicon.NUMBERS.split())}
    meanings |= {word: str(value) for word, value in lexicon.TENS.items()}
    meanings |= dict.fromkeys(lexicon.NEGATIONS.split(), _NOT)
    for words in map(str.split, lexicon.SYNONYMS.strip().splitlines()):
        meanings |= {_stem(word): _stem(words[0]) for word in words}

    def terms(line: str) -> frozenset[str]:
        return frozenset(meanings.get(_stem(word), _stem(word)) for word in line.split())

    contrasts = tuple(map(terms, lexicon.CONTRASTS.strip().splitlines()))
    return _Vocabulary(
        frozenset(lexicon.FILLER.split()),
        meanings,
        contrasts,
        terms(lexicon.PIVOTS),
        terms(lexicon.LIGHT),
        terms(lexicon.FEELINGS),
    )
