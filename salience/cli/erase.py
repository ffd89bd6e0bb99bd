"""`salience erase`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from salience.cli.app import command
from salience.cli.cards import card
from salience.cli.output import Output, counted, warn
from salience.cli.session import Session

if TYPE_CHECKING:
    from schemas.operations.privacy import Erased

_PLURALS = {"identity": "identity entries"}


@command("erase")
def erase(
    session: Session,
    match: Annotated[
        str | None, typer.Option(help="Text in any field, in any case.", metavar="TEXT")
    ] = None,
    id: Annotated[
        list[str] | None,
        typer.Option(help="An event's or a memory's id. May be repeated.", metavar="ID"),
    ] = None,
    app: Annotated[str | None, typer.Option(help="Seen in this app.", metavar="APP")] = None,
    since: Annotated[str | None, typer.Option(help="From this time on.", metavar="TIME")] = None,
    until: Annotated[str | None, typer.Option(help="Before this time.", metavar="TIME")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="The whole mind.")] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Only show what would go.")] = False,
    allow_reimport: Annotated[
        bool, typer.Option("--allow-reimport", help="Let a later import bring it back.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Remove events, and all derived from them, for good."""
    from schemas.errors import NotFoundError, UsageError

    # "Nothing matches" in a mistyped mind would pass for an erase.
    names = session.host.minds()
    if names and session.mind_name not in names:
        raise NotFoundError(
            f"there is no mind {session.mind_name!r}; pass --mind {names[0]}, or another"
        )
    run = partial(
        session.mind.erase, match, id=id, app=app, since=since, until=until,
        everything=everything, allow_reimport=allow_reimport,
    )  # fmt: skip
    result = run(preview=preview or not yes)
    for warning in result.warnings:
        warn(warning)
    if not (yes or preview) and _listed(result):
        if not session.as_json:
            _render(session.out, result)
        if not sys.stdin.isatty():
            raise UsageError(f"nothing was erased: pass --yes to erase {_listed(result)}")
        if not typer.confirm(f"Erase {_listed(result)} for good?", err=True):
            warn("nothing was erased")
            raise typer.Exit(1)
        result = run()
    session.report(result, _render)
    others = [name for name in names if name != session.mind_name]
    if others and not session.named_mind:
        warn(f"this home has other minds, which need their own --mind: {', '.join(others[:10])}")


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
