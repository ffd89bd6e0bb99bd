"""The sections of the brief, in order. One with no items is left out; those of one name merge."""

from collections.abc import Callable

from pipeline.brief import knowledge
from pipeline.brief.morning import Morning
from pipeline.engine import Engine
from schemas.operations.review import BriefSection

SECTIONS: list[Callable[[Engine, Morning], BriefSection]] = [
    knowledge.regularities,
    knowledge.decisions,
]
