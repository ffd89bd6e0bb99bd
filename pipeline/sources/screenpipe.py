"""screenpipe: the answers of its search API, and every generation of its database."""

import heapq
import json
import re
from collections.abc import Iterator

from pipeline.sources.base import (
    NO_TEXT,
    Fields,
    Format,
    ReadOptions,
    Skipped,
    at_microseconds,
    present,
    seconds_of,
    unix_microseconds,
)
from pipeline.sources.database import Database, database_of, has_tables, is_database
from pipeline.sources.inputs import Input
from pipeline.sources.json_records import first_object, map_records, records, records_under
from pipeline.sources.ordering import in_time_order
from pipeline.sources.trees import is_secret, texts_of, tree_text
from schemas.intake import Row

SOURCE = "screenpipe"
PASSWORD_FIELD = "password field"

_TYPES = ("OCR", "UI", "Audio", "Input", "Memory", "Parsed")
_PAGE = re.compile(
    r'\s*\{\s*(?:"pagination"\s*:\s*\{[^{}]*\}\s*,\s*)?"data"\s*:\s*\[\s*'
    r'(?:\]|\{\s*(?:"type"\s*:\s*"[^"]*"\s*,\s*)?"content"\s*:\s*\{)'
)


def item_fields(item: Fields) -> Fields:
    """One search result. The same frame has the same id here and in the database."""
    kind, content = item["type"], item["content"]
    if kind not in _TYPES:
        raise ValueError("type: not a kind of screenpipe result")
    micro = unix_microseconds(content["created_at" if kind == "Memory" else "timestamp"])
    fields = present(
        time=at_microseconds(micro),
        source=SOURCE,
        app=content.get("app_name"),
        title=content.get("window_name") or content.get("window_title"),
        url=content.get("browser_url"),
    )
    texts = (content.get(key) for key in ("transcription", "text", "text_content", "content"))
    text = next((text for text in texts if text and text.strip()), None)
    on_screen = kind in ("OCR", "UI", "Parsed")
    if text is None:
        if not (on_screen and ("app" in fields or "title" in fields)):
            raise Skipped(NO_TEXT)
        return fields | {"kind": "window"}
    if kind == "Input" and is_secret(content.get("element_role")):
        raise Skipped(PASSWORD_FIELD)
    fields |= {"kind": "snapshot" if on_screen else "message", "text": text}
    if kind == "Audio":
        # A chunk's id is shared by its segments, so the content has to serve as the identity.
        speaker = content.get("speaker") or {}
        start, end = content.get("start_time") or 0, content.get("end_time") or 0
        length = end - start if end > start else None
        return fields | present(app="audio", actor=speaker.get("name"), duration=length)
    if kind == "Memory":
        fields |= present(app=SOURCE, provenance="reported", tags=content.get("tags"))
    # Numbers start again in a new database, so the time is part of the id.
    number = content.get("frame_id") if kind in ("OCR", "Parsed") else content.get("id")
    family = "frame" if kind in ("OCR", "UI") else kind.lower()
    return fields | ({} if number is None else {"id": f"{family}-{number}-{micro // 1000}"})


def _frame_fields(frame: Fields) -> Fields:
    frame["text"] = _with_roles(frame["text"] or "", frame["tree"])
    return item_fields({"type": "OCR", "content": frame})


def _with_roles(text: str, tree: str | None) -> str:
    """The tree stands in only if it has the same words: the text may be redacted or hold OCR."""
    try:
        elements = json.loads(tree or "[]")
        words = {word for one in elements for part in texts_of(one) for word in part.split()}
        return tree_text(elements) if words == set(text.split()) or not text.strip() else text
    except (ValueError, TypeError, AttributeError, RecursionError):
        return text


def _frames_query(database: Database) -> str:
    def first_of(*columns: str) -> str:
        known = (database.column(*column.split(".")) for column in columns)
        return "coalesce(" + "".join(f"nullif({one}, ''), " for one in known) + "NULL)"

    joined = "ocr_text" in database.tables
    return f"""
        SELECT frames.id AS frame_id, frames.timestamp,
               {first_of("frames.full_text", "frames.accessibility_text", "ocr_text.text")} AS text,
               {first_of("frames.app_name", "ocr_text.app_name")} AS app_name,
               {first_of("frames.window_name", "ocr_text.window_name")} AS window_name,
               {first_of("frames.browser_url")} AS browser_url,
               {first_of("frames.accessibility_tree_json")} AS tree
        FROM frames {"LEFT JOIN ocr_text ON ocr_text.frame_id = frames.id" if joined else ""}
        ORDER BY julianday(frames.timestamp), frames.id"""


_OTHER_TABLES = {
    "audio_transcriptions": ("Audio", "transcription", "start_time", "end_time"),
    "ui_events": (
        *("Input", "id", "text_content", "app_name", "window_title", "browser_url"),
        "element_role",
    ),
    "ui_monitoring": ("UI", "id", "text_output", "app", "window"),
}
_API_NAMES = {"text_output": "text", "app": "app_name", "window": "window_name"}


def _table_rows(database: Database, table: str) -> Iterator[Row]:
    kind, *names = _OTHER_TABLES[table]
    columns = ", ".join(f"{database.column(table, n)} AS {_API_NAMES.get(n, n)}" for n in names)
    query = f"SELECT timestamp, {columns} FROM {table} ORDER BY julianday(timestamp), rowid"
    return database.rows(query, lambda row: item_fields({"type": kind, "content": row}))


def _read_database(source: Input, options: ReadOptions) -> Iterator[Row]:
    database = database_of(source)
    tables = [table for table in _OTHER_TABLES if "timestamp" in database.columns(table)]
    source.total_rows = sum(map(database.count, ["frames", *tables]))
    frames = _numbered(database.rows(_frames_query(database), _frame_fields))
    others = [_table_rows(database, table) for table in tables]
    return heapq.merge(frames, *others, key=lambda row: seconds_of(row, options.zone) or 0)


def _numbered(rows: Iterator[Row]) -> Iterator[Row]:
    """In the first generation, one frame has a row of text for each window on the screen."""
    last, repeat = None, 0
    for row in rows:
        if isinstance(row.fields, dict) and "id" in row.fields:
            repeat = repeat + 1 if row.fields["id"] == last else 0
            last = row.fields["id"]
            row.fields["id"] += f"-{repeat}" if repeat else ""
        yield row


def _recognises(source: Input) -> bool:
    if is_database(source):
        return has_tables(source, "frames") and "timestamp" in database_of(source).columns("frames")
    first = first_object(source)
    is_item = first.get("type") in _TYPES and "content" in first and "time" not in first
    return is_item or bool(_PAGE.match(source.head_text))


def _read(source: Input, options: ReadOptions) -> Iterator[Row]:
    if is_database(source):
        return _read_database(source, options)
    if _PAGE.match(source.head_text):
        rows = map_records(source, records_under(source, "data"), item_fields)
        return in_time_order(source, rows, options)
    rows = map_records(source, records(source), item_fields)
    return rows if source.live else in_time_order(source, rows, options)


FORMAT = Format(SOURCE, _recognises, _read)
