"""Offers the fix for an error that has been met before, and holds back those for look-alikes.

Stored methods are joined by what the events themselves show, so nothing waits for a sleep.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pipeline.engine import Engine
from pipeline.index.words import WordIndexError, failures
from pipeline.store import acts, links, memories, sightings
from pipeline.work import methods as stored
from pipeline.work.methods import Known
from schemas.memory import MOMENT, Record
from schemas.operations.methods import Fix
from schemas.times import DAY, MINUTE
from schemas.work import METHOD, Episode
from stages.attend.query import Outcome
from stages.attend.selection import Winner
from stages.attend.terms import cue_terms
from stages.geometry import Mask
from stages.work import methods
from stages.work.episodes import find_episodes
from stages.work.errors import Error, words_of
from stages.work.terminals import last_printed
from stages.work.trouble import error_lines, is_pasted

_MOST_FIXES = 2
# These bound the work, whatever the size of the store.
_WORDS_SOUGHT = 8
_MOMENTS_READ = 24
_METHODS_READ = 16
_SIGHTINGS_READ = 4
_FAILURES_READ = 8
# A failure is still the matter at hand for this long.
_FRESH = 30 * MINUTE


@dataclass(slots=True)
class Advice:
    offered: list[Known] = field(default_factory=list)
    """The best proven first."""
    withheld: list[int] = field(default_factory=list)
    """Memories that would pass for a fix, and are for another error."""

    def fixes(self, engine: Engine) -> list[Fix]:
        return stored.described(engine, self.offered)

    def memories(self, engine: Engine, allowed: Mask) -> list[int]:
        """Each method or, if there is none yet or it is not allowed, the moments of its steps."""
        numbers: list[int] = []
        for known in list(self.offered):
            if known.record and allowed[known.record.number]:
                numbers.append(known.record.number)
                continue
            latest = known.details.episodes[-1]
            steps = stored.moments_of(engine, methods.steps_of(known.details))
            if allowed[steps].any():
                numbers += [n for n in steps + stored.moments_of(engine, latest.pages) if allowed[n]]
            else:
                self.offered.remove(known)
        return list(dict.fromkeys(numbers))

    def lead(
        self, engine: Engine, outcome: Outcome, allowed: Mask, seats: int, budget: int | None
    ) -> Outcome:
        """The answer with the fix in its first seats."""
        first = self.memories(engine, allowed)
        if not first:
            return outcome
        top = max((winner.relevance for winner in outcome.winners), default=1.0)
        ranked = [Winner(number, top, {"fix": top}, 1.0, []) for number in first]
        ranked += [winner for winner in outcome.winners if winner.number not in first]
        winners, left = [], np.inf if budget is None else budget
        for winner in ranked:
            if (length := int(engine.catalog["length"][winner.number])) <= left:
                winners.append(winner)
                left -= length
        return replace(outcome, winners=winners[:seats])


def for_cue(engine: Engine, cue: str) -> Advice:
    """A question about an error may be offered its fix, but only a paste has any held back."""
    error = Error(cue)
    known = _known_near(engine, error)
    fitting = [each for each in known if methods.applies(each.details, error)]
    return _advice(engine, fitting, known, error if is_pasted(cue) else None)


def for_episode(engine: Engine, episode: Episode) -> Advice:
    error = methods.error_of(episode) if episode.output else None
    # Where the error was not recorded, now or then, the command is all there is to go by.
    known = _known_near(engine, error or Error(episode.command.text))
    fitting = [each for each in known if methods.recurs_in(each.details, episode)]
    return _advice(engine, fitting, known, error)


def for_present(engine: Engine, time: float) -> Advice:
    """For the latest failure, unless it has been fixed. `time` is that of the latest sighting."""
    recent = acts.between(engine.db, time - _FRESH, time + DAY)
    episodes = find_episodes(recent)
    order = {act.event: place for place, act in enumerate(recent)}
    if unfixed := [episode for episode in episodes if not episode.check]:
        latest = max(unfixed, key=lambda e: order[(e.retries or [e.command.event])[-1]])
        return for_episode(engine, latest) if stored.unsuppressed(engine, [latest]) else Advice()
    # With no shell hook, the error may be only on screen.
    if any(act.kind == "command" for act in recent):
        return Advice()
    printed = next((text for act in reversed(recent) if (text := last_printed(act))), "")
    return for_cue(engine, printed) if error_lines(printed) else Advice()


def _advice(
    engine: Engine, fitting: list[Known], known: Sequence[Known], pasted: Error | None
) -> Advice:
    fitting.sort(key=lambda each: methods.rank(each.details))
    offered = [
        each
        for each in fitting
        if methods.state_of(each.details) != "rejected" and not stored.is_hidden(engine, each)
    ]
    if pasted is None:
        return Advice(offered[:_MOST_FIXES])
    wrong = [each for each in known if each not in offered and _resembles(each, pasted)]
    right = [q for each in offered for e in each.details.episodes for q in e.quotes()]
    withheld = _traces(engine, wrong, pasted) - set(stored.moments_of(engine, right) if right else ())
    withheld.update(np.flatnonzero(engine.catalog.having("kind", METHOD)).tolist())
    withheld -= {each.record.number for each in offered if each.record}
    return Advice(offered[:_MOST_FIXES], sorted(withheld))


def _resembles(known: Known, error: Error) -> bool:
    return any(words_of(e.output.text) & error.words for e in known.details.episodes if e.output)


def _traces(engine: Engine, wrong: Sequence[Known], error: Error) -> set[int]:
    """The moments of their steps, the screens that show those, and what sleep made of either."""
    episodes = [episode for each in wrong for episode in each.details.episodes]
    if not episodes:
        return set()
    steps = [step for episode in episodes for step in episode.steps if step.kind != "edit"]
    own = set(stored.moments_of(engine, steps + [page for e in episodes for page in e.pages]))
    texts = {step.text for step in steps}
    near = own.union(*(_moments_like(engine, text) for text in list(texts)[:_METHODS_READ]))
    traces = {
        record.number
        for record in memories.fetch(engine.db, near).values()
        if record.number in own or any(text in record.text for text in texts)
        # Whatever shows the very error that was pasted is still an answer to it.
        if not error.words <= words_of(record.text) or not error.is_same(Error(record.text))
    }
    parents = {n for numbers in links.parents(engine.db, traces).values() for n in numbers}
    return traces | parents


def _known_near(engine: Engine, error: Error) -> list[Known]:
    """The methods, stored or not, whose errors have words in common with this one."""
    words = sorted(error.words, key=lambda word: (-len(word), word))[:_WORDS_SOUGHT]
    if not words:
        return []
    db, least = engine.db, min(len(words), 2)
    numbers = np.flatnonzero(engine.catalog.having("kind", METHOD)).tolist()
    records = acts.mentioning(db, numbers, words, _METHODS_READ) if numbers else []
    known = [Known.of(record) for record in records]
    printing = acts.failures_printing(db, words, least, _FAILURES_READ)
    shown = _failures_shown(engine, error, least)
    learned = {event for each in known for event in each.details.worked}
    # From both lists in turn, as each has its best first.
    turns = sorted([*enumerate(shown), *enumerate(printing)])
    seeds = [event for event in dict.fromkeys(e for _, e in turns) if event not in learned]
    episodes = stored.episodes_around(engine, acts.failures_numbered(db, seeds[:_FAILURES_READ]))
    details = [each.details for each in known]
    for episode in episodes:
        if episode.command.event not in learned:
            methods.learn(details, episode)
    return known + [Known(method) for method in details[len(known) :]]


def _failures_shown(engine: Engine, error: Error, least: int) -> list[int]:
    """The commands just before the screens and messages that are most like the error."""
    records = memories.fetch(engine.db, _moments_like(engine, "\n".join(error.stated))).values()

    def overlap(record: Record) -> int:
        return len(error.words & words_of(record.text))

    alike = sorted((r for r in records if overlap(r) >= least), key=lambda r: (-overlap(r), -r.time))
    if not alike:
        return []
    seen = sightings.of(engine.db, [record.number for record in alike], limit=_SIGHTINGS_READ)
    times = [
        time
        for record in alike
        if (sighted := seen.get(record.number))
        for time in (*(time for time, _ in sighted.matching), sighted.first)
    ]
    return acts.failures_before(engine.db, times) if times else []


def _moments_like(engine: Engine, text: str) -> list[int]:
    try:
        with failures():
            search = engine.words.search(cue_terms(text))
            found: list[int] = search.best(_MOMENTS_READ, engine.catalog.having("kind", MOMENT)).tolist()
    except WordIndexError:
        return []  # Recall's own search meets the same fault, and reports it.
    return found
