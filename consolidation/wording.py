"""Saying what a group of moments shares, in their own words. Suppressed ones are never quoted."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from consolidation.words import WORD, Glossary, plain, segments, terms

QUOTE_CHARACTERS = 90
_NAME_CHARACTERS = 60
_QUOTES = 3
_PHRASES = 3
_PHRASE_WORDS = 6
# What a moment weighs in naming a project, beyond the time that was measured on it.
_GLANCE_SECONDS = 15
# A document's whole title reads better than a piece of it, so a phrase must beat it by this factor.
_PHRASE_MARGIN = 1.2
# The share of a phrase's uses that must lie in the group, and of the group that must use it.
_OWN_SHARE = 0.25
_SPREAD, _MOST_SPREAD = 0.2, 4
# A later phrase is named only if it is this telling beside the first.
_RUNNER_UP = 0.35
_CLOSE_SECOND = 0.6
_CLAUSE = re.compile(r"\s+[-–—|·•]+\s+|[\n,;:!?()\[\]{}\"“”*/\\]+|\.(?:\s|$)")
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_LEAD_IN = re.compile(r"^(?:(?:re|fwd?):\s*|\d{6,8}[ _-]+)+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    terms: frozenset[str]
    members: frozenset[int]
    score: float


def clip(text: str, most: int = QUOTE_CHARACTERS) -> str:
    flat = " ".join(text.split())
    if len(flat) <= most:
        return flat
    head = flat[: most - 1]
    return (head.rpartition(" ")[0] if " " in head[most // 2 :] else head).rstrip(" ,;:-") + "…"


def schema_line(glossary: Glossary, members: Sequence[int]) -> str | None:
    """The phrase that members share, then a few of them. `members` go most telling first."""
    members = _quotable(glossary, members)
    weights = {member: _weight(glossary, member) for member in members}
    phrases = shared_phrases(glossary, members, weights)[:1]
    shared = glossary.shared(members)
    topical = set().union(*(phrase.terms for phrase in phrases))

    def worth(rank: int) -> float:
        member = members[rank]
        on_topic = 1 + 2 * bool(topical & glossary.terms[member])
        return on_topic * weights[member] / (rank + _QUOTES)

    quotes: list[str] = []
    said: set[str] = set()
    for rank in sorted(range(len(members)), key=worth, reverse=True):
        words = _LEAD_IN.sub("", quote(glossary, members[rank], shared))
        own = terms(words) & glossary.terms[members[rank]]
        if len(quotes) < _QUOTES and len(own - said) > len(own) / 3:
            quotes.append(words.rstrip("."))
            said |= own
    if not quotes:
        return None
    topic = phrases[0].text if phrases else ""
    # Among titles, one plain word such as "map" or "bad" names nothing that the quotes do not.
    is_vague = topic.isalpha() and topic.islower() and glossary.is_title(members[0])
    if is_vague or quotes[0].lower().startswith(topic.lower()):
        topic = ""
    return f"{topic}: {'; '.join(quotes)}" if topic else "; ".join(quotes)


def project_name(
    glossary: Glossary, members: Sequence[int], ties: dict[int, float]
) -> tuple[str, list[int]] | None:
    """A name, and the one or two members that it is taken from.

    It is the main document, by time spent and by ties to the rest, unless a phrase runs through
    more of the work.
    """
    members = _quotable(glossary, members)
    if not members:
        return None
    weights = {
        member: math.sqrt(
            (glossary.traces[member].seconds + _GLANCE_SECONDS) * ties.get(member, 1.0)
        )
        for member in members
    }
    spent: dict[str, float] = defaultdict(float)
    source: dict[str, int] = {}
    for member in members:
        if (title := glossary.documents[member]) and not glossary.traces[member].actor:
            name = clip(_LEAD_IN.sub("", glossary.short_title(title)), _NAME_CHARACTERS)
            if telling := terms(name) & glossary.terms[member]:
                spent[name] += weights[member] * _fullness(len(telling))
                source.setdefault(name, member)
    phrases = shared_phrases(glossary, members, weights, naming=True)
    main = max(spent, key=lambda name: spent[name], default="")
    if phrases and phrases[0].score > _PHRASE_MARGIN * spent.get(main, 0.0):
        return phrases[0].text, [min(phrases[0].members)]
    if main:
        names = _with_second(main, spent)
        most = _NAME_CHARACTERS * 3 // (2 + len(names))
        return " + ".join(clip(name, most) for name in names), [source[name] for name in names]
    return clip(quote(glossary, members[0], {}), _NAME_CHARACTERS), members[:1]


def _with_second(main: str, spent: dict[str, float]) -> list[str]:
    """Where no document leads by much, two of them say more than one."""
    others = [name for name in spent if terms(name).isdisjoint(terms(main))]
    second = max(others, key=lambda name: spent[name], default=None)
    if not second or spent[second] < _CLOSE_SECOND * spent[main]:
        return [main]
    return [main, second]


def quote(glossary: Glossary, member: int, shared: dict[str, float]) -> str:
    """A title, or the sentence that has most of what is shared."""
    text = glossary.traces[member].text
    if glossary.is_title(member):
        return clip(glossary.short_title(text))

    def worth(sentence: str) -> float:
        own = terms(sentence[: QUOTE_CHARACTERS + 1]) & glossary.terms[member]
        return sum(shared.get(term, 0.0) + 0.05 for term in sorted(own))

    return clip(max(_SENTENCE.split(text), key=worth))


def shared_phrases(
    glossary: Glossary,
    members: Sequence[int],
    weights: dict[int, float] | None = None,
    naming: bool = False,
) -> list[Phrase]:
    """The few runs of words that are common here and rare elsewhere, with no word in common.

    For `naming` a project, the end of a title counts too: an editor shows the workspace there.
    """
    shared = glossary.shared(members)
    users: dict[tuple[str, ...], set[int]] = defaultdict(set)
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for member in members:
        for key, spelling in _runs(glossary, member, shared, whole_title=naming):
            users[key].add(member)
            spellings[key][spelling] += 1
    found = []
    for key, using in users.items():
        if len(using) < max(2, 0 if naming else min(_SPREAD * len(members), _MOST_SPREAD)):
            continue
        own = len(using) / len(set.intersection(*(glossary.having[term] for term in key)))
        if own >= _OWN_SHARE:
            mass = sum(weights[member] for member in sorted(using)) if weights else len(using)
            text = spellings[key].most_common(1)[0][0]
            words = len(key) + sum("-" in term for term in key)
            # One word is a full name where titles set it apart, as an editor does its workspace.
            if naming and sum(text in segments(glossary.documents[m] or "")[1:] for m in using) > 1:
                words = max(words, 2)
            score = mass * own * _fullness(words) + words / 1e3
            found.append(Phrase(text, frozenset(key), frozenset(using), score))
    chosen: list[Phrase] = []
    for phrase in sorted(found, key=lambda phrase: (-phrase.score, phrase.text)):
        if len(chosen) == _PHRASES or (chosen and phrase.score < _RUNNER_UP * chosen[0].score):
            break
        if all(phrase.terms.isdisjoint(other.terms) for other in chosen):
            chosen.append(phrase)
    return chosen


def _runs(
    glossary: Glossary, member: int, shared: dict[str, float], whole_title: bool
) -> Iterator[tuple[tuple[str, ...], str]]:
    """Runs that begin and end with a shared term, and hold no other that says something."""
    text = glossary.texts[member]
    if (title := glossary.documents[member]) and not whole_title:
        text = text.replace(plain(title), glossary.short_title(title))
    for clause in _CLAUSE.split(text):
        words = [(match, glossary.term(match[0])) for match in WORD.finditer(clause)]
        for start, (first, opening) in enumerate(words):
            if opening not in shared:
                continue
            key: tuple[str, ...] = ()
            for last, term in words[start : start + _PHRASE_WORDS + 1]:
                if term and (term not in shared or len(key) == _PHRASE_WORDS):
                    break
                if term:
                    key += (term,)
                    yield key, clause[first.start() : last.end()]


def _quotable(glossary: Glossary, members: Sequence[int]) -> list[int]:
    return [member for member in members if not glossary.traces[member].suppressed]


def _weight(glossary: Glossary, member: int) -> float:
    """Minutes spent, damped so that one long look does not drown the rest."""
    return math.sqrt(1 + glossary.traces[member].seconds / 60)


def _fullness(words: int) -> float:
    """One word is a poor name, and three are enough."""
    return (0.0, 0.4, 0.9)[words] if words < 3 else 1.0
