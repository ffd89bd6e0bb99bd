"""Opens and closes tasks from ordinary events, as part of the Cache step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pipeline.engine import Engine
from pipeline.store import sightings
from pipeline.work import tasks
from schemas.event import Event
from schemas.memory import MOMENT, Record, memory_id
from schemas.messages import StoredEvent
from schemas.work import TASK, TaskDetails, TaskState
from stages.work.promises import Promise, deeds_in, fulfils, promises_in


@dataclass(frozen=True, slots=True)
class Bearing:
    """What one event does to the open work."""

    promises: Sequence[Promise]
    finished: Sequence[Record]


class Commitments:
    """For one batch. Each event with a bearing must be applied before the next is looked at."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._names = engine.settings.notes.owner_names

    @cached_property
    def _pending(self) -> list[Record]:
        return [task for task in tasks.of_kind(self._engine, TASK) if task.state in tasks.PENDING]

    @cached_property
    def _checked(self) -> list[Record]:
        return [task for task in self._pending if "done_when" in task.details]

    def bearing(self, event: Event) -> Bearing | None:
        if event.kind == "message":
            promises, finished = promises_in(event, self._names), self._reported_done(event)
        elif event.kind == "command":
            promises, finished = [], self._shown_done(event)
        else:
            return None
        finished = [task for task in finished if task.time <= event.seconds]
        return Bearing(promises, finished) if promises or finished else None

    def _reported_done(self, event: Event) -> list[Record]:
        """Words that fit two tasks close neither."""
        deeds = deeds_in(event, self._names)
        fitting = ([task for task in self._pending if fulfils(deed, task.text)] for deed in deeds)
        return list({found[0].number: found[0] for found in fitting if len(found) == 1}.values())

    def _shown_done(self, event: Event) -> list[Record]:
        if event.outcome != "success":
            return []
        words = (event.text or "").split()
        return [
            task
            for task in self._checked
            if words and task.details["done_when"].split() == words
            if tasks.can_vouch(event, task) and not tasks.unfinished_steps(task, self._pending)
        ]

    def apply(self, bearing: Bearing, stored: StoredEvent, moments: Sequence[int]) -> None:
        engine, event = self._engine, stored.event
        for task in bearing.finished:
            shown = event.kind == "command" and moments
            by = memory_id(MOMENT, moments[0]) if shown else "owner"
            tasks.set_state(engine, task, "done", event.seconds, by)
            tasks.add_sources(engine, task, moments)
            self._pending.remove(task)
            self.__dict__.pop("_checked", None)
        for promise in bearing.promises:
            said = promise.sentence.casefold()
            if known := [task for task in self._pending if task.text.casefold() == said]:
                sightings.attach(engine.db, [(known[0].number, stored)])
                continue
            project = event.details.get("project")
            details = TaskDetails(
                origin="promised",
                due=promise.due,
                project=project if isinstance(project, str) else None,
            )
            state: TaskState = "open" if promise.firm else "suggested"
            task = tasks.create(
                engine, promise.sentence, details, stored, moments, state, event.provenance
            )
            self._pending.append(task)
