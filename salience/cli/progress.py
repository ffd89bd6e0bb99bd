"""A progress bar on stderr, when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Update = Callable[[float | None, str], None]
"""Takes the share that is done, if it is known, and a few words on it."""


@contextmanager
def progress_bar(label: str) -> Iterator[Update]:
    if not sys.stderr.isatty():
        yield lambda share, words: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn(label, markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def update(share: float | None, words: str) -> None:
            total = None if share is None else 1.0
            bar.update(task, total=total, completed=share, description=words)

        yield update
