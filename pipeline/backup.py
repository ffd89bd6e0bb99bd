"""Backups: a zip file of each mind's store, with the home's settings and pauses.

The indexes are left out, since they are derived, and so are tokens.
"""

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pipeline import snapshots
from pipeline.home import absence, make_private, mind_folder, mind_names, write_whole
from pipeline.owner.host import Host
from pipeline.privacy import PAUSES_FILE
from pipeline.rejected import REJECTED_FILE
from pipeline.settings import SETTINGS_FILE
from pipeline.store.database import DATABASE_FILE
from schemas.errors import InputError, NotFoundError, UsageError
from schemas.operations.backup import AdoptSnapshot, Copied

_MANIFEST = "salience-backup.json"
_BACKUP_FORMAT = 1
_HOME_FILES = (SETTINGS_FILE, PAUSES_FILE)


def back_up(host: Host, path: Path, only: str | None) -> Copied:
    """Write every mind, or `only` one. An earlier backup is replaced once this is whole."""
    minds = [name for name in mind_names(host.home) if only in (None, name)]
    if not minds:
        raise NotFoundError(absence(only) if only else f"{host.home} holds no mind")
    if path.exists() and not _is_backup(path):
        raise UsageError(f"{path} exists and is not a backup: name a new file")
    unfinished = make_private(path.absolute().parent) / f"{path.name}.{os.getpid()}.new"
    counts = {}
    try:
        with open(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for mind in minds:
                    with snapshots.snapshot_of(host, mind) as (folder, counts[mind]):
                        for copied in sorted(folder.iterdir()):
                            archive.write(copied, f"minds/{mind}/{copied.name}")
                for name in _HOME_FILES:
                    if (host.home / name).exists():
                        archive.write(host.home / name, name)
                archive.writestr(_MANIFEST, json.dumps({"format": _BACKUP_FORMAT, "minds": counts}))
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return Copied(path=str(path), minds=counts)


def plan_restore(path: Path, only: str | None) -> dict[str, str]:
    """For each mind to restore, its name in the backup. A lone mind may take another name."""
    with _opened(path) as archive:
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] > _BACKUP_FORMAT:
            raise InputError(f"{path} was written by a later release: upgrade Salience")
        held: Sequence[str] = list(manifest["minds"])
    if only is None or only in held:
        return {name: name for name in held if only in (None, name)}
    if len(held) == 1:
        return {only: held[0]}
    raise NotFoundError(f"{path} holds no mind named {only!r}, only {', '.join(held)}")


def restore(host: Host, path: Path, plan: dict[str, str]) -> Copied:
    """Everything is unpacked, and so checked, before any mind is replaced."""
    unpacked: dict[str, Path] = {}
    try:
        with _opened(path) as archive:
            for mind, name in plan.items():
                unpacked[mind] = snapshots.new_folder(mind_folder(host.home, mind))
                _unpack(archive, f"minds/{name}/{DATABASE_FILE}", unpacked[mind] / DATABASE_FILE)
                if (kept := f"minds/{name}/{REJECTED_FILE}") in archive.namelist():
                    _unpack(archive, kept, unpacked[mind] / REJECTED_FILE)
            for name in _HOME_FILES:
                if name in archive.namelist() and not (host.home / name).exists():
                    write_whole(host.home / name, archive.read(name))
        counts = {
            mind: host.call(mind, AdoptSnapshot(folder=folder.name)).events
            for mind, folder in unpacked.items()
        }
    finally:
        for folder in unpacked.values():
            shutil.rmtree(folder, ignore_errors=True)
    return Copied(path=str(path), minds=counts)


def _unpack(archive: zipfile.ZipFile, member: str, target: Path) -> None:
    with archive.open(member) as packed, target.open("wb") as file:
        shutil.copyfileobj(packed, file)
        file.flush()
        os.fsync(file.fileno())


def _is_backup(path: Path) -> bool:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is not a whole Salience backup: {error}") from error
