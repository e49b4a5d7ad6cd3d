import ipaddress
import signal
import sys

import click

from vaultsync.cli import options
from vaultsync.cli.output import say

_HOST, _PORT = "127.0.0.1", 8421


@click.command()
@options.speaking_room_option
@options.audience_option
@click.option("--http", is_flag=True, help="Serve streamable HTTP. Needs VAULTSYNC_MCP_TOKEN.")
@click.option("--host", metavar="ADDRESS", help=f"Where to listen. Default: {_HOST}.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"Default: {_PORT}. 0 takes a free one."
)
@click.option(
    "--allow-host",
    "allowed",
    metavar="NAME",
    multiple=True,
    help="A name that clients reach it by, as through a reverse proxy. Can be repeated.",
)
def mcp(
    room: str | None,
    audience: str,
    http: bool,
    host: str | None,
    port: int | None,
    allowed: tuple[str, ...],
) -> None:
    """Serve the vault to an assistant over MCP, on standard input and output or over HTTP.

    The room and the audience hold for every call, and no tool can widen them.

    \b
    Examples:
      vaultsync -C ~/notes mcp
      vaultsync mcp --http --room family --audience shared --allow-host mcp.example.org
    """
    if not http and (host or port is not None or allowed):
        raise click.UsageError("--host, --port and --allow-host go with --http.")

    from vaultsync.mcp.mcp_server import index_ahead, serve_stdio, server_for
    from vaultsync.tools.tool_types import Caller
    from vaultsync.vault import Vault

    # It is never closed: that would wait for an index build, which is safe to leave.
    vault = Vault(options.vault_root(), actor=options.actor("mcp"))
    # One host is one conversation. Over HTTP there may be many, and only a room joins them.
    server = server_for(Caller.of(vault, room, audience, None if http or room else "mcp"))
    if not http:
        # The SDK reads in a thread, which would hold up a KeyboardInterrupt until the next line.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        index_ahead(vault.root)
        serve_stdio(server)
        return

    from vaultsync.cli.service import listen
    from vaultsync.mcp.http_transport import guarded_app, in_a_url, required_token, serve_http

    host = (host or _HOST).strip("[]")
    app = guarded_app(server, required_token(), [in_a_url(host), *allowed])
    with listen(host, _PORT if port is None else port) as listener:
        address, port = listener.getsockname()[:2]
        # Once it has shut down, uvicorn raises the signal again, for the handler before its own.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: sys.exit())
        say(f"Serving MCP at http://{in_a_url(host)}:{port}/mcp", err=True)
        if not ipaddress.ip_address(address).is_loopback:
            say("Other machines can reach it, unencrypted. Use a VPN or an https proxy.", err=True)
        index_ahead(vault.root)
        serve_http(app, listener)
