"""From paths or a pipe to one sequence of rows."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO

from pipeline.sources import formats
from pipeline.sources.base import Format, ReadOptions, seconds_of
from pipeline.sources.inputs import DamagedInput, Input, explain
from pipeline.sources.spool import Spool
from schemas.errors import InputError
from schemas.intake import Row

BEFORE_SINCE = "before --since"

Progress = Callable[[float], None]
_ROWS_THAT_SHOW_THE_ORDER = 64
_ROWS_PER_REPORT = 100


def read_inputs(
    paths: Sequence[Path], options: ReadOptions, on_progress: Progress | None = None
) -> Iterator[Row]:
    """One input keeps its order, unless it runs newest first. Several are merged by time.

    `on_progress` is given the fraction handed over so far.
    """
    report = on_progress or (lambda fraction: None)
    if options.format:
        formats.named(options.format)
    files = list({path.resolve(): path for given in paths for path in _expand(given)}.values())
    if len(files) == 1:
        with Input.open(files[0]) as source:
            yield from _alone(source, options, report)
    else:
        rows = chain.from_iterable(_whole(path, options, path in paths) for path in files)
        yield from _by_time(rows, options, report)
    report(1.0)


def read_stream(stream: BinaryIO, options: ReadOptions, origin: str = "stdin") -> Iterator[Row]:
    """Each row comes as soon as its last line has arrived."""
    with Input(origin, stream) as source:
        yield from read_input(source, options)


def read_input(source: Input, options: ReadOptions) -> Iterator[Row]:
    line = 0
    try:
        found = _format_of(source, options)
        for row in found.read(source, options) if found else ():
            line = max(line, row.line)
            seconds = None if options.since is None else seconds_of(row, options.zone)
            if seconds is not None and options.since is not None and seconds < options.since:
                row = replace(row, fields=None, raw=None, skip=BEFORE_SINCE)
            yield row
    except DamagedInput as damage:
        if not line:
            raise InputError(f"{source.origin}: {damage}") from damage
        yield Row(source.origin, line + 1, problem=f"the rest is unreadable: {damage}", raw="")


def _format_of(source: Input, options: ReadOptions) -> Format | None:
    """On a pipe, this waits only while the lines so far could hold no row."""
    forced = formats.named(options.format) if options.format else None
    while True:
        if not source.live or _ends_a_telling_line(source.head_text):
            found = formats.recognise(source)
            if found or (forced and forced.name != "csv"):
                return forced or found
        if not source.look_further():
            break
    if not source.head_text.strip() and not (source.path and source.path.is_dir()):
        return forced if not source.exhausted else None
    if found := forced or formats.recognise(source):
        return found
    raise formats.unrecognised(source)


def _ends_a_telling_line(head: str) -> bool:
    """Whether the head holds a whole line, and more than the opening of a printed object."""
    complete = head[: head.rfind("\n") + 1].strip()
    if complete.startswith(("{", "[")):
        return "}" in complete
    return bool(complete)


def _expand(path: Path) -> list[Path]:
    """A folder stands for the files directly in it, unless a format claims the folder."""
    try:
        if not path.is_dir() or formats.recognise(Input.open(path)):
            return [path]
        files = sorted(p for p in path.iterdir() if p.is_file() and not p.name.startswith("."))
    except OSError as error:
        raise InputError(explain(error, path)) from error
    if not files:
        raise InputError(f"{path} is a folder that holds no files and is no git repository")
    return [file for file in files if not file.name.endswith(("-wal", "-shm", "-journal"))]


def _whole(path: Path, options: ReadOptions, was_named: bool) -> Iterator[Row]:
    try:
        with Input.open(path) as source:
            yield from read_input(source, options)
    except InputError as error:
        if was_named:
            raise
        yield Row(str(path), 1, problem=str(error).removeprefix(str(path)).lstrip(": "), raw="")


def _alone(source: Input, options: ReadOptions, report: Progress) -> Iterator[Row]:
    rows = read_input(source, options)
    if source.path is None:
        yield from rows
        return
    first = list(islice(rows, _ROWS_THAT_SHOW_THE_ORDER))
    size = source.path.stat().st_size or 1
    times = [s for row in first if (s := seconds_of(row, options.zone)) is not None]
    if times and times[0] > times[-1] and all(a >= b for a, b in pairwise(times)):
        yield from _by_time(chain(first, rows), options, report)
        return
    for count, row in enumerate(chain(first, rows)):
        if count % _ROWS_PER_REPORT == 0:
            report(
                min(
                    1.0,
                    count / source.total_rows if source.total_rows else source.bytes_read / size,
                )
            )
        yield row


def _by_time(rows: Iterable[Row], options: ReadOptions, report: Progress) -> Iterator[Row]:
    spool: Spool[Row] = Spool()
    for row in rows:
        seconds = seconds_of(row, options.zone)
        spool.add(-math.inf if seconds is None else seconds, row)
    for count, row in enumerate(spool.drain()):
        if count % _ROWS_PER_REPORT == 0:
            report(count / spool.count)
        yield row
