"""The `erased` table: keyed hashes by which a replay or a re-import knows what was erased.

The key is this mind's own, so the hashes say nothing to someone who has only a topic or another
mind, and cannot be looked up in a prepared table.
"""

import secrets
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from pipeline.store.database import Database, listed
from schemas.event import Event
from schemas.intake import Rejection
from stages.hashing import digest

ERASED = "erased"
"""The rule under which they are counted as skipped."""
_KEY = "erasure_key"

Identity = tuple[str | None, ...]


def of_rejection(rejection: Rejection) -> Identity:
    return (rejection.raw,)


def add(db: Database, identities: Iterable[Identity]) -> None:
    if not db.meta(_KEY):
        db.set_meta(_KEY, secrets.token_hex(32))
    db.append("erased", [(hashed,) for hashed in _hashes(db, identities)])


def clear(db: Database) -> None:
    db.rows("DELETE FROM erased")
    db.set_meta(_KEY, "")


def unerased_events(db: Database, events: Sequence[Event]) -> list[Event]:
    erased = _are_erased(db, [(event.source, event.id) for event in events])
    return [event for event, gone in zip(events, erased, strict=True) if not gone]


def unerased_rejections(db: Database, rejections: Sequence[Rejection]) -> list[Rejection]:
    erased = _are_erased(db, [of_rejection(rejection) for rejection in rejections])
    return [rejection for rejection, gone in zip(rejections, erased, strict=True) if not gone]


def _are_erased(db: Database, identities: Sequence[Identity]) -> list[bool]:
    if not (identities and db.meta(_KEY)):
        return [False] * len(identities)
    hashes = _hashes(db, identities)
    known = {key for (key,) in db.rows(f"SELECT key FROM erased WHERE key IN {listed(hashes)}")}
    return [hashed in known for hashed in hashes]


def _hashes(db: Database, identities: Iterable[Identity]) -> list[int]:
    key = bytes.fromhex(db.meta(_KEY) or "")
    return [
        int.from_bytes(
            blake2b(digest(*parts, size=32), key=key, digest_size=8).digest(), signed=True
        )
        for parts in identities
    ]
