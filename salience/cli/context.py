"""`salience context`."""

from typing import TYPE_CHECKING, Annotated

import typer

from salience.cli.app import command
from salience.cli.output import Output
from salience.cli.session import Session

if TYPE_CHECKING:
    from schemas.operations.context import Context


@command("context")
def context(
    session: Session,
    cue: Annotated[str | None, typer.Argument(help="Default: the current focus.")] = None,
    budget: Annotated[int, typer.Option(help="The most tokens.", metavar="N")] = 1000,
    at: Annotated[str | None, typer.Option(help="Stands in for now.", metavar="TIME")] = None,
) -> None:
    """Assemble a block for a language model's prompt."""
    session.report(session.mind.context(cue, budget, at=at), _render)


def _render(out: Output, block: "Context") -> None:
    for warning in block.warnings:
        out.warn(warning)
    if block.text:
        out.verbatim(block.text)
    elif block.omitted:
        out.warn(f"nothing fits in {block.budget} tokens")
    else:
        out.warn("this mind has nothing to put in a prompt yet")
