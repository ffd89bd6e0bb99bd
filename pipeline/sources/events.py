"""Events in Salience's own shape, as JSON Lines or a JSON array."""

import re
from collections.abc import Iterator
from datetime import tzinfo
from functools import partial

from pipeline.sources import cloudevents
from pipeline.sources.base import Fields, Format, ReadOptions
from pipeline.sources.inputs import Input
from pipeline.sources.json_records import first_object, is_json, map_records, records, records_under
from pipeline.sources.names import CONTENT, match_names
from schemas.event import Event
from schemas.intake import Row
from schemas.times import localize, parse_instant

_WRAPPED = re.compile(r'\s*\{\s*"(events|data|items|records)"\s*:\s*\[\s*\{')


def _fields(record: Fields, zone: tzinfo) -> Fields:
    if cloudevents.is_cloudevent(record):
        return cloudevents.from_envelope(record)
    if "time" not in record or CONTENT.isdisjoint(record):
        names = match_names(record)
        if "date" in names:
            names.setdefault("time", names["date"])
        renamed = {name: field for field, name in names.items() if field in Event.model_fields}
        record = {renamed.get(name, name): value for name, value in record.items()}
    if record.get("time") is None:
        raise KeyError("time")
    try:
        return record | {"time": localize(parse_instant(record["time"]), zone)}
    except ValueError as error:
        raise ValueError(f"time: {error}") from error


def _read(source: Input, options: ReadOptions) -> Iterator[Row]:
    wrapped = _WRAPPED.match(source.head_text)
    if wrapped and "time" not in _first_line_keys(source):
        found = records_under(source, wrapped[1])
    else:
        found = records(source)
    return map_records(source, found, partial(_fields, zone=options.zone))


def _first_line_keys(source: Input) -> set[str]:
    return set(match_names(first_object(source)))


FORMAT = Format("json", is_json, _read)
