"""Opt-in suggestions from what the owner says in passing. They are never saved unasked."""

from collections.abc import Callable, Sequence

from pipeline.knowledge.notebook import Notebook
from schemas.memory import Record
from schemas.messages import StoredEvent
from schemas.settings import NoteSettings
from stages.knowledge.categorize import categorize
from stages.knowledge.paraphrase import Likeness


def suggest(
    notebook: Notebook,
    facts: Sequence[str],
    stated_in: Callable[[], StoredEvent],
    settings: NoteSettings,
    conversation: str | None,
    sources: Sequence[int] = (),
) -> list[Record]:
    """What is known already, or was turned down before, is not suggested again."""
    suggestions = []
    for fact in facts:
        category = categorize(fact)
        if notebook.is_sensitive(fact, category) and not settings.learn_sensitive:
            continue
        if not notebook.alike(fact)[Likeness.SAME]:
            suggestion = notebook.add(
                fact,
                stated_in(),
                state="suggested",
                speaker="owner",
                origin="noticed",
                category=category,
                conversation=conversation,
                sources=sources,
            )
            suggestions.append(suggestion)
    return suggestions
