"""Calendar arithmetic. It is done on the wall clock, so a day may last 23 or 25 hours."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

Unit = Literal["second", "minute", "hour", "day", "week", "month", "year"]

_ELAPSED_SECONDS = {"second": 1, "minute": 60, "hour": 3_600}
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "year": 12}
# The longest wait for a 29 February.
_LEAP_YEARS = 9


@dataclass(frozen=True, slots=True)
class Stretch:
    """[start, end). `point` is what it means where an instant is wanted, if not its start."""

    start: datetime
    end: datetime
    point: datetime | None = None


def shift(instant: datetime, count: int, unit: Unit) -> datetime:
    if unit in _ELAPSED_SECONDS:
        elapsed = timedelta(seconds=count * _ELAPSED_SECONDS[unit])
        return (instant.astimezone(UTC) + elapsed).astimezone(instant.tzinfo)
    if unit in _DAYS:
        return instant + timedelta(days=count * _DAYS[unit])
    year, month = divmod(instant.year * 12 + instant.month - 1 + count * _MONTHS[unit], 12)
    first = instant.replace(year=year, month=month + 1, day=1)
    last_day = ((first + timedelta(days=31)).replace(day=1) - timedelta(days=1)).day
    return first.replace(day=min(instant.day, last_day))


def around(instant: datetime, unit: Unit) -> Stretch:
    """The day, week (from Monday), month or year that holds the instant."""
    start = instant.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    if unit == "week":
        start -= timedelta(days=start.weekday())
    elif unit in _MONTHS:
        start = start.replace(day=1, month=1 if unit == "year" else start.month)
    return Stretch(start, shift(start, 1, unit))


def latest_date(now: datetime, year: int | None, month: int, day: int) -> datetime:
    """Without a year, the last such date up to today. Raises ValueError if there is none."""
    if year is not None:
        return datetime(year, month, day, tzinfo=now.tzinfo)
    for candidate in range(now.year, now.year - _LEAP_YEARS, -1):
        try:
            date = datetime(candidate, month, day, tzinfo=now.tzinfo)
        except ValueError:
            continue
        if date <= now:
            return date
    raise ValueError("no such date")
