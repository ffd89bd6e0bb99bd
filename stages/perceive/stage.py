"""Perceive: rows in; for each one a percept, a skip or a rejection out. It opens no store."""

import json
from collections import OrderedDict
from collections.abc import Mapping
from datetime import tzinfo
from functools import lru_cache

from pydantic import ValidationError

from schemas.errors import UsageError, describe
from schemas.event import DEFAULT_MIND, Event
from schemas.intake import Rejection, Row, Skip
from schemas.limits import MAX_EVENT_CHARACTERS
from schemas.messages import Percept
from schemas.times import localize
from stages.hashing import digest
from stages.knowledge.statements import claims_in
from stages.perceive import salvage
from stages.perceive.echo import OWN_OUTPUT, is_own_line, is_own_record, without_own_output
from stages.perceive.policy import Policy
from stages.perceive.redaction import redact, redact_event

# Identical rows share their time, so they stand close together; a live pipe must not grow for ever.
_REMEMBERED_ROWS = 200_000
_REMEMBERED_TEXTS = 16


class Perceive:
    """One instance serves one file, call or message: it numbers the identical rows in it."""

    def __init__(self, zone: tzinfo, mind: str | None = None, policy: Policy | None = None) -> None:
        """`mind` is the Kafka key or the mind that was named; an event may not contradict it."""
        self._zone = zone
        self._mind = mind
        self._policy = policy or Policy()
        # Most frames of a screen, and most titles, repeat one of the last few.
        self._redact = lru_cache(_REMEMBERED_TEXTS)(redact)
        self._seen: OrderedDict[tuple[str, bytes], int] = OrderedDict()

    def __call__(self, row: Row) -> Percept | Skip | Rejection:
        if row.skip:
            return Skip(rule=row.skip)
        if isinstance(row.fields, Mapping) and is_own_record(row.fields):
            return Skip(rule=OWN_OUTPUT)
        if row.problem:
            return self._reject(row, row.problem)
        try:
            event = Event.model_validate(row.fields)
        except ValidationError as error:
            return self._reject(row, describe(error))
        if event.mind and self._mind and event.mind != self._mind:
            return self._reject(row, f"mind: the event is for {event.mind!r}, not {self._mind!r}")
        mind = event.mind or self._mind or DEFAULT_MIND
        if event.time.tzinfo is None:
            event = event.model_copy(update={"time": localize(event.time, self._zone)})
        if rule := self._policy.rule_for(event, mind):
            return Skip(rule=rule)
        if not (theirs := without_own_output(event)):
            return Skip(rule=OWN_OUTPUT)
        event = redact_event(theirs, self._redact)
        try:
            claims_in(event, self._zone)
        except UsageError as error:
            return self._reject(row, str(error))
        if event.id is None:
            event = event.model_copy(update={"id": self._default_id(event, f"{mind}/{row.origin}")})
        return Percept(mind=mind, event=event)

    def _default_id(self, event: Event, origin: str) -> str:
        content = digest(
            event.source, f"{event.seconds:.6f}", event.kind,
            event.app, event.actor, event.title, event.url, event.text,
            size=12,
        )  # fmt: skip
        ordinal = self._seen.pop((origin, content), 0)
        self._seen[origin, content] = ordinal + 1
        if len(self._seen) > _REMEMBERED_ROWS:
            self._seen.popitem(last=False)
        return f"{content.hex()}-{ordinal}" if ordinal else content.hex()

    def _reject(self, row: Row, cause: str) -> Rejection | Skip:
        """A bad row is kept aside, unless a rule would have left it out had it been good."""
        raw = _as_written(row)[: 2 * MAX_EVENT_CHARACTERS]
        raw = raw.encode(errors="backslashreplace").decode()
        if is_own_line(raw):
            return Skip(rule=OWN_OUTPUT)
        rule = self._policy.exclusions.rule_for(salvage.window_of(raw, row.fields))
        if not rule and (time := salvage.time_of(raw, self._zone)) is not None:
            rule = self._policy.rule_at(time, self._mind or DEFAULT_MIND)
        if rule:
            return Skip(rule=rule)
        return Rejection(
            origin=redact(row.origin),
            line=row.line,
            cause=redact(cause),
            raw=salvage.redact_raw(raw),
        )


def _as_written(row: Row) -> str:
    if row.raw is not None:
        return row.raw
    if isinstance(row.fields, Event):
        return row.fields.model_dump_json(exclude_defaults=True)
    try:
        return json.dumps(row.fields, ensure_ascii=False, default=str, skipkeys=True)
    except (ValueError, RecursionError):
        return "(not expressible as JSON)"
