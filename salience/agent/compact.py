"""Answers for a language model: a line each, with captured text fenced as data."""

from collections.abc import Iterable

from schemas.marks import GUTTER
from schemas.memory import Memory
from schemas.operations.beliefs import Believed
from schemas.operations.browse import Trail
from schemas.operations.recall import Answer
from stages.knowledge.context import FENCE_CLOSES, FENCE_OPENS, excerpt, inert

_IN_A_LIST = 400
_IN_FULL = 8_000
_SOURCES_SHOWN = 20


def fenced(lines: Iterable[str]) -> str:
    # The gutter keeps these lines from being recorded again when the agent's screen is.
    return "\n".join([FENCE_OPENS, *(f"{GUTTER} {inert(line)}" for line in lines), FENCE_CLOSES])


def line(memory: Memory, length: int = _IN_A_LIST) -> str:
    return f"{_about(memory)} {excerpt(memory.text, length)}"


def _about(memory: Memory) -> str:
    title = None if memory.title in (None, memory.text) else memory.title
    state = None if memory.state == "active" else memory.state
    facts = (memory.time[:16], memory.provenance, state, memory.app, memory.actor, title)
    about = ", ".join(excerpt(fact, 80) for fact in facts if fact)
    link = f" <{excerpt(memory.url, 200)}>" if memory.url else ""
    return f"[{memory.id}] ({about}){link}"


def answer(found: Answer) -> str:
    notes = [f"Note: {warning}" for warning in found.warnings]
    body = fenced(map(line, found.memories)) if found.memories else "Nothing matches."
    return "\n".join([f"outcome: {found.outcome}", *notes, body])


def trail(shown: Trail) -> str:
    memory = shown.memory
    lines = [_about(memory), *memory.text[:_IN_FULL].splitlines()]
    if memory.events:
        span = f"{memory.first_seen[:16]} to {memory.last_seen[:16]}"
        lines.append(f"Seen in {len(memory.events)} events, {span}.")
    lines += [f"Source: {line(source, 160)}" for source in shown.sources[:_SOURCES_SHOWN]]
    if (more := len(shown.sources) - _SOURCES_SHOWN) > 0:
        lines.append(f"And {more} more sources.")
    lines += [f"Part of: {line(parent, 100)}" for parent in shown.part_of]
    lines += [f"Until {old.time[:16]}: {excerpt(old.text, 160)}" for old in shown.history[-5:]]
    return fenced(lines)


def believed(result: Believed) -> str:
    beliefs = (result.belief, *result.others)
    lines = (
        f"[{belief.id}] ({belief.provenance}, {belief.state}) {belief.text}" for belief in beliefs
    )
    return f"{result.action}\n{fenced(lines)}"
