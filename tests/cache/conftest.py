import re
from datetime import timedelta

import pytest

from benchmarks.screen_frames import START
from schemas.event import Event
from stages.cache.content import Content


class Shelf:
    """Keeps only what was put, as JSON, like a stage that restarts after every event."""

    def __init__(self):
        self.saved = {}

    def get(self, key, model):
        return model.model_validate_json(self.saved[key]) if key in self.saved else None

    def put(self, key, value):
        self.saved[key] = value.model_dump_json()

    def drop(self, key):
        self.saved.pop(key, None)


class Recorder:
    """Content with a ledger in memory, and a clock that moves 5 s an event."""

    def __init__(self):
        self.moments = []
        self.sighted = []
        self.holding = True
        self.shelf = Shelf()
        self.time = START
        self._content = Content(self.shelf, lambda t: len(re.findall(r"\w+|\S", t)) + 2, 256)

    def show(self, text, seconds=5, **fields):
        """Returns the text of the moments that this made."""
        self.time += timedelta(seconds=seconds)
        event = {"time": self.time, "kind": "snapshot", "app": "App", "title": "Window"}
        before = len(self.moments)
        self.sighted = []
        self._content.absorb(Event.model_validate(event | {"text": text} | fields), self)
        return self.moments[before:]

    def moment(self, text):
        if text not in self.moments:
            self.moments.append(text)
        return self.moments.index(text)

    def sight(self, number):
        self.sighted.append(self.moments[number])

    def hold(self, number):
        pass

    def revise(self, number, text):
        if self.holding:
            self.moments[number] = text
        return self.holding


@pytest.fixture
def recorder():
    return Recorder()
