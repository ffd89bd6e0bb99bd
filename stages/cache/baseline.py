"""What a window has shown lately: the state that its next frame is compared with."""

from pydantic import Field

from schemas.base import Model
from stages.cache.doubts import Doubts

# Of text that has left the screen. About ten screens, so scrolling back finds nothing new.
_KEPT_HIDDEN_CHARACTERS = 30_000
# Forgetting means indexing the rest again, so it waits until there is this much.
_MAX_HIDDEN_CHARACTERS = 36_000


class Passage(Model):
    """The lines of one moment, as first read. Keeping the first reading stops slow drift."""

    moment: int | None
    """None for furniture, which is remembered so that it is not new again."""
    lines: list[str]
    born: int = 0
    shown: int = 0
    """The last frame that showed any of it. Frames are counted per window, without repeats."""
    in_sight: bool = False
    sighted: float | None = None
    """Event time of its last sighting; None if it has changed or been away since."""
    caret: str | None = None
    """The line that is being typed, if one is."""
    editable: bool = True
    """False once another window has taken it over: a moment has one writer."""


class Tick(Model):
    value: str
    at: float
    streak: int


class Baseline(Model):
    passages: list[Passage] = Field(default_factory=list)
    frames: int = 0
    digest: str = ""
    noisy: int = 0
    """For how many more frames misreading is expected."""
    doubts: Doubts = Field(default_factory=Doubts)
    ticks: dict[str, Tick] = Field(default_factory=dict)

    def forget_oldest(self) -> None:
        hidden = ("".join(old.lines) for old in self.passages if old.shown < self.frames)
        if sum(map(len, hidden)) <= _MAX_HIDDEN_CHARACTERS:
            return
        room = _KEPT_HIDDEN_CHARACTERS
        kept = set()
        for index in sorted(range(len(self.passages)), key=lambda i: (-self.passages[i].shown, -i)):
            passage = self.passages[index]
            if passage.shown < self.frames:
                room -= sum(map(len, passage.lines))
            if room >= 0:
                kept.add(index)
        self.passages = [passage for index, passage in enumerate(self.passages) if index in kept]
