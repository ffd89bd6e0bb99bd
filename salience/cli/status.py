"""`salience status`."""

from typing import TYPE_CHECKING

from salience.cli.app import command
from salience.cli.output import Output, counted, local_time
from salience.cli.session import Session

if TYPE_CHECKING:
    from schemas.operations.browse import Summary

_BAR_CELLS = 30


@command("status")
def status(session: Session) -> None:
    """Show the funnel from events to schemas."""
    summary = session.mind.status()
    for warning in summary.warnings:
        session.out.warn(warning)
    session.report(summary, _render)


def _render(out: Output, summary: "Summary") -> None:
    facts = [f"{summary.bytes / 1e6:,.1f} MB", counted(summary.rounds, "round")]
    if summary.first_event and summary.last_event:
        facts.insert(0, f"{local_time(summary.first_event)} to {local_time(summary.last_event)}")
    out.line((summary.mind, "bold"), "".join(f" · {fact}" for fact in facts))
    others = dict(summary.memories)
    funnel = {
        "events": summary.events,
        "moments": others.pop("moment"),
        "winners": summary.winners,
        "schemas": others.pop("schema"),
    }
    widest = max(*funnel.values(), 1)
    for name, count in funnel.items():
        bar = "█" * -(-count * _BAR_CELLS // widest)
        out.line(f"{name:8}{count:>10,} ", (bar, "green"), indent=2)
    if others:
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in others.items())
        out.line(f"also: {kinds}", indent=2)
    if summary.skipped:
        rules = ", ".join(f"{rule} {count:,}" for rule, count in summary.skipped.items())
        out.line((f"left out: {rules}", "dim"), indent=2)
    if not summary.events:
        out.line("Nothing is recorded yet: start with `salience setup` or `salience ingest PATH`.")
