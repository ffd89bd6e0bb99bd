"""Times given to an operation. This is the only place where one reads the clock."""

import time
from datetime import tzinfo

from schemas.errors import UsageError
from schemas.operations import When
from schemas.times import localize, parse_instant


def now(at: When | None, zone: tzinfo) -> float:
    """The present, unless `at` stands in for it."""
    return time.time() if at is None else instant(at, zone, time.time())


def instant(when: When, zone: tzinfo, present: float) -> float:
    try:
        return localize(parse_instant(when), zone).timestamp()
    except ValueError as error:
        raise UsageError(f"cannot read the time {when!r}: {error}") from None


def span(
    since: When | None, until: When | None, zone: tzinfo, present: float
) -> tuple[float | None, float | None]:
    start = None if since is None else instant(since, zone, present)
    end = None if until is None else instant(until, zone, present)
    if start is not None and end is not None and start > end:
        raise UsageError(f"since ({since}) is later than until ({until})")
    return start, end
