"""Salience: a private memory of screen and activity events that can be asked questions.

Names are loaded on first use, so that the command line starts quickly and `Client` imports none of
the other top-level packages.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from salience.api.transport import ClientError
    from salience.client import Client
    from salience.mind import Mind
    from schemas.errors import (
        InputError,
        ModelError,
        NotAllowedError,
        NotFoundError,
        SalienceError,
        StoreError,
        UsageError,
    )
    from schemas.event import Event

__version__ = "1.0.0"
__all__ = [
    "Client",
    "ClientError",
    "Event",
    "InputError",
    "Mind",
    "ModelError",
    "NotAllowedError",
    "NotFoundError",
    "SalienceError",
    "StoreError",
    "UsageError",
]

_STANDALONE = {"Client": "salience.client", "ClientError": "salience.api.transport"}
_HOMES = {"Event": "schemas.event", "Mind": "salience.mind"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'salience' has no attribute {name!r}")
    if name in _STANDALONE:
        return getattr(import_module(_STANDALONE[name]), name)
    from salience.shadowing import refuse_if_shadowed

    refuse_if_shadowed(name)
    return getattr(import_module(_HOMES.get(name, "schemas.errors")), name)
