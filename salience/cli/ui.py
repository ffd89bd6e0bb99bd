"""`salience ui`."""

from typing import Annotated

import typer

from salience.cli.app import command
from salience.cli.options import (
    flag,
)
from salience.cli.output import warn
from salience.cli.session import Session


@command("ui", local=True)
def ui(
    session: Session,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Default: 7412, or any if that is taken.", metavar="N"),
    ] = None,
    no_open: Annotated[bool, flag("--no-open", "Print the address, and start no browser.")] = False,
) -> None:
    """Open the page: search, timeline, memory palace and more."""
    import threading

    from salience.page.server import serve

    def announce(address: str) -> None:
        warn("the page is at this address, which holds its key, until you press Ctrl-C")
        if session.as_json:
            session.out.json({"url": address})
        else:
            session.out.verbatim(address)
        if not no_open:
            # Starting a browser may not return until it is closed.
            threading.Thread(target=_open_browser, args=[address], daemon=True).start()

    session.warn_if_absent()
    serve(session.host, session.mind_name, port, announce)


def _open_browser(address: str) -> None:
    import os
    import sys
    import webbrowser

    # With no desktop, `webbrowser` would start a text browser, which cannot run the page.
    desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ)
    if not (desktop and webbrowser.open(address)):
        warn("found no browser to start: open the address yourself")
