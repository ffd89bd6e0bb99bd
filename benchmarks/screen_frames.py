"""Makes up what a screen recorder would capture. Everything is seeded."""

import random
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

Row = dict[str, Any]
Layout = Literal["lines", "wrapped", "flat", "columns"]
LAYOUTS: tuple[Layout, ...] = ("lines", "wrapped", "flat", "columns")

FRAME = timedelta(seconds=5)
START = datetime(2026, 1, 5, 9, tzinfo=UTC)
DAY_FRAMES = 5_760
DAY_FRAME_BYTES = 4_000

_MISREADINGS = {"o": "0", "l": "1", "i": "l", "e": "c", "s": "5", "m": "rn", "0": "O", "1": "l"}
_TOOLBAR = "File Edit View Go Window Help"
_SIDE_BAR = ("Threads", "Drafts", "# general", "# random", "# releases", "Direct messages", "Apps")
_FOOTER = "Attach Emoji Send"
_VISIBLE_TURNS = 5
_WRAP_COLUMNS = 64
_OTHER_WINDOWS = (
    ("Terminal", "make", "$ make test\ncollected 212 items\nAll checks passed in the build folder"),
    (
        "Calendar",
        "Week",
        "Day Week Month\nStand-up with the platform team\nDentist on the high street",
    ),
    ("Files", "Downloads", "Name Size Kind\nfloor-plan.pdf 2 MB Document\nreceipt.png 80 kB Image"),
)


def misread(text: str, errors: int, rng: random.Random) -> str:
    """Adds OCR errors: look-alikes, and letters dropped, doubled or replaced."""
    characters = list(text)
    places = [i for i, c in enumerate(text) if c.isalpha() or c in _MISREADINGS]
    for place in rng.sample(places, min(errors, len(places))):
        was = text[place]
        characters[place] = _MISREADINGS.get(was) or rng.choice(("", was * 2, rng.choice("acnrt")))
    return "".join(characters)


@dataclass(frozen=True)
class Chat:
    """A chat window. `flat` is OCR without line breaks; `columns` reads across the side bar."""

    layout: Layout = "wrapped"
    errors_per_frame: int = 4
    seed: int = 0

    def frames(self, turns: Sequence[Row]) -> Iterator[Row]:
        """Two to five frames for each turn (`time`, `actor`, `text`), and other windows between."""
        rng = random.Random(self.seed)
        for index, turn in enumerate(turns):
            time = datetime.fromisoformat(turn["time"])
            visible = turns[max(0, index + 1 - _VISIBLE_TURNS) : index + 1]
            for _ in range(rng.randint(2, 5)):
                text = misread(self.render(visible, time), self.errors_per_frame, rng)
                yield snapshot(time, "Chat", "Direct messages", text)
                time += FRAME
            if rng.random() < 0.2:
                app, title, text = rng.choice(_OTHER_WINDOWS)
                yield snapshot(time, app, title, misread(text, 1, rng))

    def render(self, turns: Sequence[Row], time: datetime) -> str:
        said = [f"{turn['actor']}: {' '.join(turn['text'].split())}" for turn in turns]
        if self.layout in ("wrapped", "columns"):
            said = [row for turn in said for row in textwrap.wrap(turn, _WRAP_COLUMNS)]
        if self.layout == "columns":
            side = [*_SIDE_BAR, *[""] * len(said)]
            rows = [*said, *[""] * (len(_SIDE_BAR) - len(said))]
            body = [f"{left} {right}".strip() for left, right in zip(side, rows, strict=False)]
        else:
            body = [*_SIDE_BAR, *said]
        screen = [f"{_TOOLBAR} {time:%H:%M}", *body, _FOOTER]
        return (" " if self.layout == "flat" else "\n").join(screen)


def screen_day(sentences: Sequence[str], frames: int = DAY_FRAMES, seed: int = 0) -> Iterator[Row]:
    """Snapshots of 4 kB: 80% repeat the one before, and the rest change a tenth of their lines."""
    rng = random.Random(seed)
    words = [word for sentence in sentences for word in sentence.split()]

    def new_line() -> str:
        starts = (rng.randrange(len(words)) for _ in range(5))
        return " ".join(word for start in starts for word in words[start : start + 4])[:79]

    lines = [new_line() for _ in range(DAY_FRAME_BYTES // 80)]
    for frame in range(frames):
        if rng.random() >= 0.8:
            for row in rng.sample(range(len(lines)), len(lines) // 10):
                lines[row] = new_line()
        yield snapshot(START + frame * FRAME, "Editor", "notes.md", "\n".join(lines))


def snapshot(time: datetime, app: str, title: str, text: str) -> Row:
    return {"time": time.isoformat(), "kind": "snapshot", "app": app, "title": title, "text": text}
