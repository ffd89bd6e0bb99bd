"""Offers the fix for an error that has been met before, and holds back those for other errors.

Stored methods are joined by what the events themselves show, so nothing waits for a sleep.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from pipeline.engine import Engine
from pipeline.index.word_faults import WordIndexError, failures
from pipeline.store import acts, links, memories, sightings
from pipeline.work import methods as stored
from pipeline.work.methods import Known
from schemas.memory import MOMENT
from schemas.operations.methods import Fix
from schemas.times import DAY, HOUR, MINUTE
from schemas.work import METHOD, Episode, MethodDetails
from stages.attend.terms import cue_terms
from stages.geometry import Mask
from stages.work import methods
from stages.work.episodes import find_episodes
from stages.work.errors import Error, words_of
from stages.work.terminals import SHOWN_WITHIN, last_printed
from stages.work.trouble import asks, error_lines, is_pasted

_MOST_FIXES = 2
# These bound the work, whatever the size of the store.
_WORDS_SOUGHT = 12
_MOMENTS_READ = 24
_METHODS_READ = 16
_SIGHTINGS_READ = 4
_FAILURES_READ = 10
_SOURCES_READ = 400
# The same error has at least this share of a paste's words, or else this many.
_SHARE_OF_WORDS, _ENOUGH_WORDS = 0.5, 4
# A failure is still the matter at hand for this long.
_FRESH = 30 * MINUTE


class Advice:
    def __init__(
        self,
        engine: Engine,
        error: Error | None = None,
        fits: Callable[[MethodDetails], bool] | None = None,
        withholds: bool | None = False,
    ) -> None:
        """With `withholds` None, that depends on whether a known error looks like this one."""
        self._engine, self._error, self._withholds = engine, error, withholds
        self._known: list[Known] = []
        self._read: set[int] = set()
        """The failures that have been looked into."""
        self.offered: list[Known] = []
        """The best proven first."""
        if error and fits and error.words and acts.any_failure(engine.db):
            self._look_up(error)
            fitting = [known for known in self._known if fits(known.details)]
            self.offered = [
                known
                for known in sorted(fitting, key=lambda known: methods.rank(known.details))
                if methods.state_of(known.details) != "rejected"
                and not stored.is_hidden(engine, known)
            ][:_MOST_FIXES]
            if withholds is None:
                errors = (methods.error_of(k.details.episodes[-1]) for k in self._known)
                self._withholds = not fitting and any(known.resembles(error) for known in errors)
        else:
            self._withholds = False

    def fixes(self) -> list[Fix]:
        return stored.described(self._engine, self.offered)

    def memories(self, allowed: Mask) -> list[int]:
        """Each method or, failing that, its steps' moments. One with neither is not offered."""
        numbers: list[int] = []
        for known in list(self.offered):
            if known.record and allowed[known.record.number]:
                numbers.append(known.record.number)
                continue
            steps = stored.moments_of(self._engine, methods.steps_of(known.details))
            if allowed[steps].any():
                pages = stored.moments_of(self._engine, known.details.episodes[-1].pages)
                numbers += [number for number in steps + pages if allowed[number]]
            else:
                self.offered.remove(known)
        return list(dict.fromkeys(numbers))

    def before(self, recalled: dict[int, float]) -> dict[int, float]:
        """What came to mind, led by the fix, and without the fixes for other errors."""
        catalog, unwanted = self._engine.catalog, self.misleading(list(recalled))
        first = (
            self.memories(catalog["recallable"] & ~catalog["suppressed"]) if self.offered else []
        )
        rest = {n: score for n, score in recalled.items() if n not in unwanted and n not in first}
        return dict.fromkeys(first, 1.0) | rest

    def other_methods(self) -> list[int]:
        if not self._withholds:
            return []
        offered = {known.record.number for known in self.offered if known.record}
        everything = np.flatnonzero(self._engine.catalog.having("kind", METHOD)).tolist()
        return [number for number in everything if number not in offered]

    def misleading(self, found: Sequence[int]) -> set[int]:
        """Those that would pass for a fix and are for another error, with the rest of that fix."""
        engine, error = self._engine, self._error
        if not (found and error and self._withholds):
            return set()
        records = memories.fetch(engine.db, found)
        beneath = links.sources(engine.db, [n for n in found if records[n].kind != MOMENT])
        self._look_behind(found, [n for some in beneath.values() for n in some[:_SOURCES_READ]])
        right = {
            q.text for known in self.offered for e in known.details.episodes for q in e.quotes()
        }
        wrong = [
            quote
            for known in self._known
            for episode in known.details.episodes
            for quote in (*episode.steps, *episode.pages)
            if quote.text not in right and quote.kind != "edit"
        ]
        steps = set(stored.moments_of(engine, wrong)) if wrong else set()
        texts = {quote.text for quote in wrong if quote.kind != "page"}
        for number, record in records.items():
            quotes_one = any(text in record.text for text in texts)
            if quotes_one or not steps.isdisjoint(beneath.get(number, ())):
                steps.add(number)
            # Whatever shows the very error that was pasted is still an answer to it.
            if error.words <= words_of(record.text) and error.is_same(Error(record.text)):
                steps.discard(number)
        return steps

    def _look_up(self, error: Error) -> None:
        """Read the methods and the failures that have most of this error's words."""
        engine, db = self._engine, self._engine.db
        words = sorted(error.words, key=lambda word: (-len(word), word))[:_WORDS_SOUGHT]
        least = min(math.ceil(len(words) * _SHARE_OF_WORDS), _ENOUGH_WORDS)
        if numbers := np.flatnonzero(engine.catalog.having("kind", METHOD)).tolist():
            self._add(map(Known.of, acts.mentioning(db, numbers, words, _METHODS_READ)))
        printing = acts.failures_printing(db, words, least, 2 * _FAILURES_READ)
        # From both lists in turn, as each has its best first.
        turns = sorted([*enumerate(_failures_shown(engine, error, least)), *enumerate(printing)])
        self._learn(event for _, event in turns)

    def _look_behind(self, found: Sequence[int], sources: Sequence[int]) -> None:
        """Read the methods that these memories are part of, and the failures that they followed."""
        db, is_method = self._engine.db, self._engine.catalog.having("kind", METHOD)
        if is_method.any():
            parents = {n for some in links.parents(db, [*found, *sources]).values() for n in some}
            parents -= {known.record.number for known in self._known if known.record}
            wanted = [number for number in parents if is_method[number]]
            self._add(map(Known.of, memories.fetch(db, wanted).values()))
        seen = sightings.of(db, found, limit=1).values()
        if times := list({time for each in seen for time in (each.first, each.last)}):
            self._learn(acts.failures_before(db, sorted(times, reverse=True), HOUR, 1))

    def _add(self, found: Iterable[Known]) -> None:
        for known in found:
            self._known.append(known)
            self._read.update(known.details.worked)
            self._read.update(event for e in known.details.episodes for event in e.retries)

    def _learn(self, failed: Iterable[int]) -> None:
        new = [event for event in dict.fromkeys(failed) if event not in self._read]
        seeds = acts.failures_numbered(self._engine.db, new[:_FAILURES_READ])
        details = [known.details for known in self._known]
        unread = []
        for episode in stored.episodes_around(self._engine, seeds):
            if episode.command.event not in self._read:
                unread.append(episode)
            self._read.update([episode.command.event, *episode.retries])
        methods.learn(details, unread)
        self._read.update(seed.event for seed in seeds)
        self._known += [Known(method) for method in details[len(self._known) :]]


def for_cue(engine: Engine, cue: str) -> Advice:
    """A question about an error may be offered its fix, but only a paste has any held back."""
    error = Error(cue)
    withholds = True if is_pasted(cue) else False if asks(cue) else None
    return Advice(engine, error, lambda method: methods.applies(method, error), withholds)


def for_episode(engine: Engine, episode: Episode) -> Advice:
    # Where the error was not recorded, the command is all there is to go by.
    error = methods.error_of(episode) if episode.output else Error(episode.command.text)
    return Advice(
        engine, error, lambda method: methods.recurs_in(method, episode), bool(episode.output)
    )


def for_present(engine: Engine, time: float) -> Advice:
    """For the latest failure, unless it has been fixed. `time` is that of the latest sighting."""
    recent = acts.between(engine.db, time - _FRESH, time + DAY)
    order = {act.event: place for place, act in enumerate(recent)}
    if unfixed := [episode for episode in find_episodes(recent) if not episode.check]:
        latest = max(unfixed, key=lambda e: order[(e.retries or [e.command.event])[-1]])
        is_shown = stored.unsuppressed(engine, [latest])
        return for_episode(engine, latest) if is_shown else Advice(engine)
    # With no command recorded, the error may be only on screen.
    last = next((act for act in reversed(recent) if act.kind in ("command", "snapshot")), None)
    printed = last_printed(last, recent) if last and last.kind == "snapshot" else ""
    return for_cue(engine, printed) if error_lines(printed) else Advice(engine)


def _failures_shown(engine: Engine, error: Error, least: int) -> list[int]:
    """The commands just before the screens and messages that are most like the error."""
    try:
        with failures():
            search = engine.words.search(cue_terms("\n".join(error.stated)))
            found = search.best(_MOMENTS_READ, engine.catalog.having("kind", MOMENT)).tolist()
    except WordIndexError:
        return []  # Recall's own search meets the same fault, and reports it.
    records = memories.fetch(engine.db, found).values()
    scored = [(len(error.words & words_of(r.text)), r.time, r.number) for r in records]
    alike = [number for shared, _, number in sorted(scored, reverse=True) if shared >= least]
    seen = sightings.of(engine.db, alike, limit=_SIGHTINGS_READ) if alike else {}
    times = [
        time
        for number in alike
        if (sighted := seen.get(number))
        for time in (*(time for time, _ in sighted.matching), sighted.first)
    ]
    return acts.failures_before(engine.db, times, SHOWN_WITHIN, 2) if times else []
