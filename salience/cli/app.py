"""The command tree, and the options that every command takes."""

import inspect
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from salience.cli.help import Command, Family, Root
from salience.cli.session import Session


def _tree(**options: Any) -> typer.Typer:
    # Plain help: Rich's would take longer to import than all the rest of `--help`.
    return typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        add_completion=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"]},
        **options,
    )


app = _tree(cls=Root, help="Ask your computer's history a question.")


def group(name: str, summary: str) -> typer.Typer:
    """A command with commands of its own, such as `salience notes`."""
    branch = _tree(cls=Family, help=summary)
    app.add_typer(branch, name=name)
    return branch


def _common_options(
    home: Annotated[
        Path | None, typer.Option(envvar="SALIENCE_HOME", help="The data folder.", metavar="DIR")
    ] = None,
    mind: Annotated[
        str | None, typer.Option(envvar="SALIENCE_MIND", help="Whose memory.", metavar="NAME")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    url: Annotated[
        str | None, typer.Option(envvar="SALIENCE_URL", help="Use this server.", metavar="URL")
    ] = None,
    token: Annotated[
        str | None, typer.Option(envvar="SALIENCE_TOKEN", help="Its token.", metavar="TOKEN")
    ] = None,
) -> Session:
    return Session(home, mind, as_json, url, token)


Function = Callable[..., None]


def command(
    name: str, within: typer.Typer = app, *, local: bool = False
) -> Callable[[Function], Function]:
    """Register a function that takes a `Session`, then its own arguments and options.

    A `local` command works on the data folder itself, so it takes no `--url`.
    """

    def register(function: Function) -> Function:
        own = list(inspect.signature(function).parameters.values())[1:]
        common = dict(inspect.signature(_common_options).parameters)
        if local:
            del common["url"], common["token"]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *common.values())]

        def run(**given: Any) -> None:
            with closing(_common_options(**{key: given.pop(key) for key in common})) as session:
                function(session, **given)

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        within.command(name, cls=Command, help=inspect.getdoc(function))(run)
        return function

    return register
