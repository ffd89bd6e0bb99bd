"""`salience recall`."""

from typing import TYPE_CHECKING, Annotated

import typer

from salience.cli.app import command
from salience.cli.cards import card
from salience.cli.output import Output
from salience.cli.session import Session

if TYPE_CHECKING:
    from schemas.operations.recall import Answer


@command("recall")
def recall(
    session: Session,
    cue: Annotated[list[str], typer.Argument(help="What you remember of it.", metavar="CUE")],
    k: Annotated[int, typer.Option("-k", help="How many memories at most.")] = 7,
    since: Annotated[str | None, typer.Option(help="From this time on.")] = None,
    until: Annotated[str | None, typer.Option(help="Before this time.")] = None,
    app: Annotated[str | None, typer.Option(help="Seen in this app.")] = None,
    kind: Annotated[str | None, typer.Option(help="This kind of memory.")] = None,
    at: Annotated[str | None, typer.Option(help="Stands in for now.")] = None,
    peek: Annotated[bool, typer.Option("--peek", help="Strengthen nothing.")] = False,
) -> None:
    """Find a few different memories that answer a cue."""
    answer = session.mind.recall(
        " ".join(cue), k, since=since, until=until, app=app, kind=kind, at=at, peek=peek
    )
    for warning in answer.warnings:
        session.out.warn(warning)
    session.report(answer, _render)


def _render(out: Output, answer: "Answer") -> None:
    if not answer.memories:
        out.line("Nothing comes to mind.")
    for rank, memory in enumerate(answer.memories, start=1):
        card(out, memory, f"{rank}. ")
