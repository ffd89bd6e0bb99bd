"""The owner's part in a backup, an export and a restore."""

import secrets
import shutil
from contextlib import closing

from pipeline import snapshots
from pipeline.engine import Engine
from pipeline.index.word_faults import await_words
from pipeline.rejected import REJECTED_FILE
from pipeline.store import events
from pipeline.store.database import DATABASE_FILE, Database
from schemas.operations.backup import AdoptSnapshot, Snapshot, TakeSnapshot


def take_snapshot(engine: Engine, request: TakeSnapshot) -> Snapshot:
    engine.db.checkpoint()
    folder = snapshots.new_folder(engine.folder)
    try:
        for name in (DATABASE_FILE, REJECTED_FILE):
            if (engine.folder / name).exists():
                shutil.copyfile(engine.folder / name, folder / name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return Snapshot(folder=folder.name, events=events.span(engine.db)[0])


def adopt_snapshot(engine: Engine, request: AdoptSnapshot) -> Snapshot:
    """The present store is never opened: it may be damaged, which is what backups are for."""
    folder = engine.folder / request.folder
    (folder / DATABASE_FILE).chmod(0o600)
    with closing(Database(folder / DATABASE_FILE)) as restored:
        restored.begin()
        # A new identity makes the indexes, and any sleep under way, start afresh.
        restored.set_meta("identity", secrets.token_hex(8))
        restored.commit()
        restored.checkpoint()
        count = events.span(restored)[0]
    engine.unload()
    (engine.folder / f"{DATABASE_FILE}.wal").unlink(missing_ok=True)
    (folder / DATABASE_FILE).replace(engine.folder / DATABASE_FILE)
    if (folder / REJECTED_FILE).exists():
        (folder / REJECTED_FILE).replace(engine.folder / REJECTED_FILE)
    for index in ("vectors", "words"):
        shutil.rmtree(engine.folder / index, ignore_errors=True)
    await_words(engine.folder / "words")
    return Snapshot(folder=request.folder, events=count)
