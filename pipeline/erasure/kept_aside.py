"""Erasing among the rejected lines, whose fields may be unreadable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from pipeline.home import write_whole
from pipeline.rejected import kept_lines
from schemas.intake import Rejection
from stages.erasing import Selection
from stages.perceive import salvage


@dataclass(frozen=True, slots=True)
class KeptAside:
    path: Path
    staying: list[bytes]
    going: list[Rejection]

    def rewrite(self) -> None:
        if self.going and self.staying:
            write_whole(self.path, b"".join(self.staying))
        elif self.going:
            self.path.unlink()


def sort_out(
    path: Path, selection: Selection, texts: Sequence[str], zone: tzinfo, undated: float | None
) -> KeptAside:
    """`texts` are those of the memories named by id.

    A line whose time cannot be read is dated `undated`; with None, it is in every range.
    """
    result = KeptAside(path, [], [])
    for line, rejection in kept_lines(path):
        time = salvage.time_of(rejection.raw, zone) or undated
        if (time is None or selection.covers(time)) and _mentions(rejection, selection, texts):
            result.going.append(rejection)
        else:
            result.staying.append(line)
    return result


def _mentions(rejection: Rejection, selection: Selection, texts: Sequence[str]) -> bool:
    text = f"{rejection.raw}\0{salvage.unescaped(rejection.raw)}"
    pattern = selection.pattern
    if pattern and not re.search(pattern, f"{text}\0{rejection.origin}\0{rejection.cause}"):
        return False
    if selection.app and selection.app.lower() not in text.lower():
        return False
    named = [*(f'"{each}"' for each in selection.ids), *texts]
    return not named or any(each in text for each in named)
