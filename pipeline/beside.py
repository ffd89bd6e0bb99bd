"""Native work on a second core, while this thread does something else."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")


@cache
def _helper() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "salience-beside")


# A forked child lacks the helper's thread.
os.register_at_fork(after_in_child=_helper.cache_clear)


@contextmanager
def beside(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start `work`, and give what waits for its result. It never outlasts the block.

    Work that the helper has not begun by then is done by the caller, so nobody queues.
    """
    job: Future[Result] = Future()
    # No thread can be had, as when Python is exiting.
    with suppress(RuntimeError):
        _helper().submit(_run, work, job)
    try:
        yield cache(lambda: work() if job.cancel() else job.result())
    finally:
        if not job.cancel():
            wait([job])


def _run(work: Callable[[], Result], job: Future[Result]) -> None:
    if job.set_running_or_notify_cancel():
        try:
            job.set_result(work())
        except BaseException as error:
            job.set_exception(error)
