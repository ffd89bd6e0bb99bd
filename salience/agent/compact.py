"""Answers for a language model: a line each, with captured text fenced as data."""

from collections.abc import Iterable

from schemas.marks import GUTTER
from schemas.memory import Memory
from schemas.operations.beliefs import Believed
from schemas.operations.browse import Trail
from schemas.operations.methods import Appraisal, Fix
from schemas.operations.recall import Answer, Recalled
from schemas.operations.resume import Resumption
from schemas.operations.review import Timeline
from schemas.operations.tasks import Task
from stages.knowledge.context import FENCE_CLOSES, FENCE_OPENS, excerpt, inert

_IN_A_LIST = 400
_IN_FULL = 8_000
_SOURCES_SHOWN = 20
_BLOCKS_SHOWN = 60


def fenced(lines: Iterable[str]) -> str:
    # The gutter keeps these lines from being recorded again when the agent's screen is.
    return "\n".join([FENCE_OPENS, *(f"{GUTTER} {inert(line)}" for line in lines), FENCE_CLOSES])


def line(memory: Memory, length: int = _IN_A_LIST) -> str:
    if isinstance(memory, Recalled) and memory.snippet and len(memory.text) > length:
        return f"{_about(memory)} {memory.snippet}"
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
    if (period := found.period) and period.applied:
        notes.append(f"Searched from {period.since or 'the start'} to {period.until or 'now'}.")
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


def timeline(period: Timeline) -> str:
    heading = f"{period.since[:16]} to {period.until[:16]}: {period.seconds / 60:.0f} min active."
    longest = sorted(period.blocks, key=lambda block: -block.seconds)[:_BLOCKS_SHOWN]
    if shorter := len(period.blocks) - len(longest):
        heading += f" {shorter} short blocks are left out: ask for a shorter period."
    lines = [
        f"{block.start[:16]}, {block.seconds / 60:.0f} min, {block.project or 'no project'}: "
        + "; ".join(f"[{d.id}] {excerpt(d.title, 80)}" for d in block.documents[:3])
        for block in period.blocks
        if block in longest
    ]
    return f"{heading}\n{fenced(lines)}" if lines else heading


def resumption(left: Resumption) -> str:
    if left.outcome == "none":
        return "No such work is remembered."
    lines = [f"Project: {left.project or 'none'}, last touched {(left.time or 'never')[:16]}"]
    touched = {"Document": left.documents, "Command": left.commands, "Commit": left.commits}
    for name, things in touched.items():
        for thing in things:
            about = ", ".join(fact for fact in (thing.outcome, thing.place) if fact)
            lines.append(f"{name} [{thing.id}] {excerpt(thing.text, _IN_A_LIST)} ({about})")
    for failure in left.failures:
        lines.append(
            f"Never fixed [{failure.id}] {failure.command}: {failure.error or 'no output'}"
        )
        lines += map(_fix, failure.fixes)
    return fenced([*lines, *map(_task, left.tasks)])


def appraisal(judged: Appraisal) -> str:
    if judged.risk is None:
        return "no evidence: nothing like it is remembered."
    lines = [
        f"[{past.id}] {excerpt(past.text, 200)}: failed {past.failures}, worked {past.successes}, "
        f"last {past.last_outcome} on {past.last_time[:10]}. {past.error or ''}"
        for past in judged.episodes
    ]
    record = f"{judged.failures} failures, {judged.successes} successes"
    heading = f"risk: {judged.level} ({judged.risk:.0%}; {record})"
    return f"{heading}\n{fenced([*lines, *map(_fix, judged.fixes)])}"


def task(told: Task) -> str:
    return fenced([_task(told)])


def _task(told: Task) -> str:
    facts = (told.state, told.project, told.due and f"due {told.due[:10]}", *told.obstacles)
    return f"Task [{told.id}] {told.text} ({', '.join(fact for fact in facts if fact)})"


def _fix(fix: Fix) -> str:
    steps = "; then ".join(f"{step.kind} `{step.text}`" for step in fix.steps)
    record = f"{fix.state}, worked {fix.worked}, failed {fix.failed}"
    return f"Fix{f' [{fix.id}]' if fix.id else ''} ({record}): {steps}; check `{fix.check}`"
