"""`salience doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from salience.cli.app import command
from salience.cli.output import Output
from salience.cli.session import Session

if TYPE_CHECKING:
    from schemas.operations.doctor import Diagnosis, Finding

_STYLES = {"ok": "green", "repaired": "yellow", "failed": "bold red", "skipped": "dim"}


@command("doctor", local=True)
def doctor(
    session: Session,
    kafka: Annotated[
        str | None,
        typer.Option(help="Brokers to check. Default: the running worker's.", metavar="HOST:PORT"),
    ] = None,
) -> None:
    """Check the store, model and broker; repair the indexes."""
    from pipeline.home import mind_names
    from schemas.errors import NotFoundError
    from schemas.operations.doctor import Examine

    # Opening it would create it, and a mistyped name would get a clean bill of health.
    if session.named_mind not in (None, "default", *mind_names(session.home)):
        raise NotFoundError(f"{session.home} holds no mind named {session.named_mind!r}")
    diagnosis = session.host.call(session.mind_name, Examine())
    if diagnosis.healthy and not kafka and (runner := session.mind.status().runner):
        kafka = runner.kafka
    diagnosis.findings.append(_broker(session, kafka))
    diagnosis.healthy &= diagnosis.findings[-1].state != "failed"
    session.report(diagnosis, _render)
    if not diagnosis.healthy:
        raise typer.Exit(1)


def _broker(session: Session, brokers: str | None) -> "Finding":
    from schemas.errors import BrokerError
    from schemas.operations.doctor import Finding

    if not brokers:
        return Finding(check="broker", state="skipped", detail="none is in use; --kafka names one")
    from pipeline.runners.kafka.topics import Topics

    try:
        missing = Topics(session.host.settings.kafka).missing(brokers)
    except BrokerError as error:
        return Finding(check="broker", state="failed", detail=str(error))
    if missing:
        detail = f"{brokers} lacks {', '.join(missing)}; `salience run --kafka` creates them"
        return Finding(check="broker", state="failed", detail=detail)
    return Finding(check="broker", state="ok", detail=f"{brokers} answers, and has every topic")


def _render(out: Output, diagnosis: "Diagnosis") -> None:
    for finding in diagnosis.findings:
        state = (f"{finding.state:9}", _STYLES[finding.state])
        out.line(state, (f"{finding.check:13}", "bold"), finding.detail)
