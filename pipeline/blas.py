"""One BLAS thread while a mind works.

Our matrices are small. On them OpenBLAS's other threads gain nothing, and then spin for 0.1 s
on the cores that the embedder needs. The limit holds for the whole process, so it is lifted
as soon as no mind is at work.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _users
    with _lock:
        if not _users and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            _limit.enter_context(_controller().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
