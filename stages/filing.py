"""Filing a new moment under the schema that it fits, as soon as it first wins."""

from stages.geometry import Vectors

LEAST_MEMBERS = 3
MOST_MEMBERS = 40
"""Beyond this a schema would be a vague abstraction; such a group is a project."""
MOST_FILED = 2 * MOST_MEMBERS
"""Filing changes neither a schema's line nor its vector, so it may go further."""
# The cosine to a schema at which a moment is about the same thing.
FITS = 0.55


def best_fits(moments: Vectors, schemas: Vectors) -> dict[int, int]:
    """For each row of `moments` that fits a schema, the row of the one that it fits best."""
    closeness = moments @ schemas.T
    best = closeness.argmax(axis=1).tolist()
    return {row: column for row, column in enumerate(best) if closeness[row, column] >= FITS}
