"""Remember's way to the schemas: it files new moments under them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pipeline.store import links
from schemas.memory import SCHEMA
from stages.filing import MOST_FILED, best_fits

if TYPE_CHECKING:
    from pipeline.engine import Engine

# Bounds the work on each arrival. Older schemas still grow in sleep.
_NEWEST_SCHEMAS = 2_000


def file_under_schemas(engine: "Engine", moments: Sequence[int]) -> None:
    catalog = engine.catalog
    if SCHEMA not in catalog.codes["kind"]:
        return
    schemas = np.flatnonzero(catalog.having("kind", SCHEMA))[-_NEWEST_SCHEMAS:]
    schemas = schemas[~catalog["suppressed"][schemas]]
    if not len(schemas):
        return
    fits = best_fits(engine.vectors.get(moments), engine.vectors.get(schemas))
    chosen = {moments[row]: int(schemas[column]) for row, column in fits.items()}
    members = links.sources(engine.db, set(chosen.values())) if chosen else {}
    rows = []
    for moment, schema in chosen.items():
        held = members.get(schema, [])
        if len(held) < MOST_FILED and moment not in held:
            rows.append((schema, moment, len(held)))
            held.append(moment)
    links.add(engine.db, rows)
