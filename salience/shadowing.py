"""Salience's inner packages have common names, which a program's own modules may hide."""

import sys
from importlib.util import find_spec
from pathlib import Path

_INNER_PACKAGES = ("schemas", "pipeline", "stages", "consolidation")


def refuse_if_shadowed(wanted: str) -> None:
    root = Path(__file__).resolve().parent.parent
    for package in _INNER_PACKAGES:
        if package in sys.modules:
            origin = getattr(sys.modules[package], "__file__", None)
        else:
            origin = getattr(find_spec(package), "origin", None)
        if origin is None or Path(origin).resolve() != root / package / "__init__.py":
            raise ImportError(
                f"salience.{wanted} cannot be used here, because this program's own `{package}` "
                "module hides Salience's: start `salience run` and use salience.Client instead"
            )
