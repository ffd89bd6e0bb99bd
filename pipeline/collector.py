"""Pausing Python's garbage collector for a batch.

A batch's messages live just long enough to set off full collections, which free nothing. The pause
holds for the whole process, so only the thread that began it ends it, and it is never prolonged.
"""

import gc
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_pausing = threading.Lock()


@contextmanager
def collector_paused() -> Iterator[None]:
    ours = gc.isenabled() and _pausing.acquire(blocking=False)
    try:
        if ours:
            gc.disable()
        yield
    finally:
        if ours:
            _resume()


def _resume() -> None:
    if _pausing.locked():
        gc.enable()
        _pausing.release()


# A forked child lacks the thread that would end the pause.
os.register_at_fork(after_in_child=_resume)
