"""`salience backup`, `restore` and `export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from salience.cli.app import command
from salience.cli.output import Output, counted
from salience.cli.session import Session

if TYPE_CHECKING:
    from schemas.operations.backup import Copied, Exported


@command("backup", local=True)
def backup(
    session: Session,
    path: Annotated[Path, typer.Argument(help="The zip file to write.", metavar="FILE")],
) -> None:
    """Copy every mind, or the one named, into one file."""
    from pipeline.backup import back_up

    copied = back_up(session.host, path, session.named_mind)
    session.report(copied, lambda out, _: out.line(f"Wrote {_minds(copied)} to {copied.path}."))


@command("restore", local=True)
def restore(
    session: Session,
    path: Annotated[Path, typer.Argument(help="A file that backup wrote.", metavar="FILE")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Bring minds back from a backup."""
    from pipeline import backup
    from pipeline.home import mind_names
    from schemas.errors import UsageError

    plan = backup.plan_restore(path, session.named_mind)
    existing = ", ".join(name for name in mind_names(session.home) if name in plan)
    if existing and not yes:
        loss = f"this replaces {existing} and whatever was recorded there since the backup"
        if not sys.stdin.isatty():
            raise UsageError(f"{loss}: pass --yes, or restore under another name with --mind")
        typer.confirm(f"T{loss[1:]}. Go on?", abort=True, err=True)
    copied = backup.restore(session.host, path, plan)
    session.report(copied, lambda out, _: out.line(f"Restored {_minds(copied)}."))


def _minds(copied: "Copied") -> str:
    return ", ".join(f"{name} ({counted(count, 'event')})" for name, count in copied.minds.items())


@command("export", local=True)
def export(
    session: Session,
    folder: Annotated[Path, typer.Argument(help="Where to write a file per table.", metavar="DIR")],
    format: Annotated[Literal["jsonl", "parquet"], typer.Option(help="Of the files.")] = "jsonl",
) -> None:
    """Write everything as JSON Lines or Parquet."""
    from pipeline.export import export_mind

    session.report(export_mind(session.host, session.mind_name, folder, format), _render_export)


def _render_export(out: Output, exported: "Exported") -> None:
    for name, rows in exported.files.items():
        out.line(f"{rows:>10,}  {Path(exported.path, name)}")
