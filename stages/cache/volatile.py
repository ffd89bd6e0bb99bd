"""Finds what changes on a screen by itself: clocks, ages, unread counts and meters.

Only shapes that are never an amount, a version or a code belong here. Other counters are learned
by watching them tick (see `counters.py`).
"""

import re

_D = r"[\dOoIlSBZ|]"  # a digit, as OCR may read it
_COUNT = rf"(?:\d[\d,]{{0,6}}k?|(?=\w{{0,2}}\d){_D}{{1,3}})\+?"
_DAY = r"(?:mon|tue|wed|thu|fri|sat|sun|today|yesterday)[a-z]{0,6}\.?,? "
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = rf"(?:\d\d? {_MONTH}|{_MONTH} \d\d?)(?:,? \d{{4}})?,? "
_CLOCK = re.compile(
    rf"(?<![\w:.])(?:{_DAY})?(?:{_DATE})?"
    rf"{_D}{_D}?:{_D}{_D}(?P<seconds>:{_D}{_D}(?:\.\d+)?)?(?: ?[ap]m)?(?![\w:])",
    re.IGNORECASE,
)
# "Moved to 15:30" is an appointment. "Saved at 15:30" is a clock.
_APPOINTMENT = re.compile(
    r"\b(?:at|to|by|for|from|until|till|before|after|around|is|on|due|starts?|ends?|deadline|"
    r"departs?|departure|arrives?|arrival|when):? $",
    re.IGNORECASE,
)
_STATUS = re.compile(r"\b(?:saved|synced|updated|refreshed|checked|seen) at $", re.IGNORECASE)
_COUNTED = r"(?:unread|online|notifications?|new messages?|words|characters|chars|viewers|views)"
_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|months?)"
_COUNTER = re.compile(
    rf"(?<![\w$€£.,])(?:(?:{_COUNT}|an?) ?{_UNIT} (?:ago|left|remaining)\b|just now\b"
    rf"|\d{{1,3}} ?[a-z]\w{{2,8}} ?ag[o0]\b"
    rf"|{_COUNT}(?= (?:{_COUNTED}|\w{{1,12}} online)\b)"
    rf"|(?:l[nr]|line) {_COUNT}[,.]? ?c[o0][l1I](?:umn)? {_COUNT}(?!\w)"
    rf"|\d[\d.]{{0,6}} ?(?:[kmg]i?b/s|[kmg]bps|fps)\b)"
    rf"|\b(?:{_COUNTED}|inbox):? \(?(?P<count>{_COUNT})(?![\w.,])"
    rf"|\b(?:battery|cpu|gpu|mem|memory|ram|volume|zoom|wi-?fi|loading|progress):? "
    rf"(?P<meter>[\d.OlIS]{{1,5}} ?%)",
    re.IGNORECASE,
)
_BADGE = re.compile(rf"(?<!\S)[(\[]{_D}{{1,2}}\+?[)\]](?!\S)")
_CODE_LEAD = re.compile(
    r"(?:err|code|status|exit|fail|signal|total|amount|balance)\w*\W{1,2}$", re.IGNORECASE
)
_PERCENT = re.compile(rf"(?<![\w.]){_D}{{1,3}} ?%")
_MAY_CHANGE = re.compile(r"[\d:%(]|ago|just now")
# How far to look around a match for the words that explain it, in characters.
_REACH = 24


def volatile_spans(text: str) -> list[tuple[int, int]]:
    if not _MAY_CHANGE.search(text):
        return []
    spans = [found.span(found.lastgroup or 0) for found in _COUNTER.finditer(text)]
    spans += [m.span() for m in _BADGE.finditer(text) if not _CODE_LEAD.search(_lead(text, m))]
    spans += [found.span() for found in _CLOCK.finditer(text) if _is_clock(text, found)]
    for found in _PERCENT.finditer(text):
        beside_clock = _CLOCK.search(text, max(0, found.start() - _REACH), found.end() + _REACH)
        if beside_clock or found[0] == text:
            spans.append(found.span())
    return sorted(spans)


def _is_clock(text: str, found: re.Match[str]) -> bool:
    lead = _lead(text, found)
    return bool(found["seconds"] or _STATUS.search(lead) or not _APPOINTMENT.search(lead))


def _lead(text: str, found: re.Match[str]) -> str:
    return text[max(0, found.start() - _REACH) : found.start()]
