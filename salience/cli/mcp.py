"""`salience mcp`."""

from salience.cli.app import command
from salience.cli.session import Session


@command("mcp")
def mcp(session: Session) -> None:
    """Serve an agent over MCP, on stdin and stdout."""
    from salience.agent.server import create_server

    create_server(session.mind).run()
