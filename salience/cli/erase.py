"""`salience erase`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from salience.cli.app import command
from salience.cli.cards import card
from salience.cli.options import (
    Since,
    Until,
    Yes,
    flag,
    option,
)
from salience.cli.output import Output, confirm, counted, some_of, warn
from salience.cli.session import Session

if TYPE_CHECKING:
    from schemas.operations.privacy import Erased

_PLURALS = {"identity": "identity entries"}


@command("erase")
def erase(
    session: Session,
    match: Annotated[str | None, option("Text in any field, in any case.", "TEXT")] = None,
    id: Annotated[list[str] | None, option("An event's or a memory's id.", "ID")] = None,
    app: Annotated[str | None, option("Seen in this app.", "APP")] = None,
    since: Since = None,
    until: Until = None,
    everything: Annotated[bool, flag("--everything", "The whole mind.")] = False,
    preview: Annotated[bool, flag("--preview", "Only show what would go.")] = False,
    allow_reimport: Annotated[
        bool, flag("--allow-reimport", "Let a later import bring it back.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Remove events, and all derived from them, for good."""
    from pipeline.home import absence
    from schemas.errors import NotFoundError

    # "Nothing matches" in a mistyped mind would pass for an erase.
    names = session.host.minds()
    if names and session.mind_name not in names:
        raise NotFoundError(
            f"{absence(session.mind_name)}, only {some_of(names)}: pass one as --mind"
        )
    run = partial(
        session.mind.erase, match, id=id, app=app, since=since, until=until,
        everything=everything, allow_reimport=allow_reimport,
    )  # fmt: skip
    result = run(preview=preview or not yes)
    if not (yes or preview) and _listed(result):
        if not session.as_json:
            session.report(result, _render)
        doomed = _listed(result)
        confirm(f"Erase {doomed} for good?", f"nothing was erased: pass --yes to erase {doomed}")
        result = run()
    session.report(result, _render)
    others = [name for name in names if name != session.mind_name]
    if others and not session.named_mind:
        warn(f"this home has other minds, which need their own --mind: {some_of(others)}")


def _listed(erased: "Erased") -> str:
    counts = {
        "event": erased.events,
        **erased.memories,
        "round": erased.rounds,
        "kept-aside line": erased.rejected,
    }
    return ", ".join(counted(n, noun, _PLURALS.get(noun)) for noun, n in counts.items() if n)


def _render(out: Output, erased: "Erased") -> None:
    if not _listed(erased):
        out.line("Nothing matches.")
        return
    out.line(("This would erase" if erased.preview else "Erased", "bold"), f" {_listed(erased)}.")
    for memory in erased.sample:
        card(out, memory, indent=2)
    if erased.sample and (more := sum(erased.memories.values()) - len(erased.sample)):
        out.line((f"and {more:,} more", "dim"), indent=2)
