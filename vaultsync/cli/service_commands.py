"""Commands that start the other ways in: the agent, the app, the bot, MCP and the hosts' hook."""

import logging
import os
import signal
import sys
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vaultsync.agent.activity import stop_on_signals
from vaultsync.cli import options
from vaultsync.cli.options import example
from vaultsync.cli.output import printable, say
from vaultsync.cli.vault_access import actor, open_vault, vault_root

if TYPE_CHECKING:
    from vaultsync.settings.device import Device
    from vaultsync.vault import Vault

_MCP_HOST, _MCP_PORT = "127.0.0.1", 8421
_APP_PORT_HINT = "If the app runs already, `vaultsync app --link` prints its link."
_UNENCRYPTED = "Other machines can reach it, unencrypted. Use a VPN or an https proxy."


@click.command()
@click.option("--polling", is_flag=True, help="Poll for edits, as a network mount needs.")
@click.option("--jobs", is_flag=True, help="Run the whole schedule, as systemd's timers would.")
@example("vaultsync -C ~/notes agent")
def agent(polling: bool, jobs: bool) -> None:
    """Watch the vault: index each save, commit edits once they settle, and sync.

    It runs until SIGTERM or Ctrl-C. While it does, search and recall answer from its warm index.
    """
    from vaultsync.agent.main_loop import run_agent

    stop, device = _start_service()
    settings = replace(
        device.agent, polling=polling or device.agent.polling, jobs=jobs or device.agent.jobs
    )
    run_agent(_open_as("agent"), settings, stop)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8420. 0 takes a free one.")
@click.option("--host", metavar="ADDRESS", help="Where to listen. Default: 127.0.0.1.")
@click.option("--url", metavar="URL", help="Its address behind a reverse proxy, with any path.")
@click.option("--link", is_flag=True, help="Print the login link, and exit.")
@click.option("--renew", is_flag=True, help="Sign every browser out, print a new link, and exit.")
@click.option("--no-link", is_flag=True, help="Do not print the link, as when output is logged.")
@example("vaultsync -C ~/notes app", "vaultsync app --url https://home.example.org/vault")
def app(
    port: int | None, host: str | None, url: str | None, link: bool, renew: bool, no_link: bool
) -> None:
    """Serve the web app: what waits on you, tasks, memory, search, notes and the graph.

    Open the login link that it prints. It runs until SIGTERM or Ctrl-C.
    """
    from vaultsync.app.access import Site, TokenFile
    from vaultsync.settings.device import load_device

    with _open_as("app") as vault:
        site, token_file = Site.of(load_device(), host, port, url), TokenFile(vault.root)
        if renew:
            token_file.renew()
        token = token_file.read()
        if link or renew:
            say(site.login_link(token))
            return
        stop, _ = _start_service()

        from vaultsync.app.app_server import serve_app
        from vaultsync.app.page_request import AppState
        from vaultsync.net.http_server import is_open_to_others, listen

        with listen(site.host, site.port, _APP_PORT_HINT) as listener:
            site = replace(site, port=listener.getsockname()[1])
            if no_link or _is_logged_by_systemd():
                say(f"Serving {site.own_address}. `vaultsync app --link` prints the login link.")
            else:
                say(f"Sign in at {site.login_link(token)}")
                if site.url:
                    say(f"Listening on {site.own_address}")
            if is_open_to_others(listener) and not site.is_https:
                say(_UNENCRYPTED)
            sys.stdout.flush()
            serve_app(AppState(vault, site, token_file), listener, stop)


def _is_logged_by_systemd() -> bool:
    """A terminal that systemd started inherits JOURNAL_STREAM too, so the stream is compared."""
    try:
        stream = os.fstat(sys.stdout.fileno())
    except (OSError, ValueError):
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


@click.command()
@click.option("--chats", is_flag=True, help="List the ids of the chats that wrote to it, and exit.")
@example("vaultsync -C ~/notes bot")
def bot(chats: bool) -> None:
    """Answer on Telegram: save text and voice, search, close tasks and pick decisions.

    It needs a bot of its own in TELEGRAM_BOT_TOKEN, and runs until SIGTERM or Ctrl-C.
    """
    if chats:
        from vaultsync.bot.long_polling import waiting_chats

        for chat, name in waiting_chats(open_vault()).items():
            say(f"{chat}  {name}")
        return
    stop, device = _start_service()

    from vaultsync.bot.long_polling import run_bot

    run_bot(_open_as("bot"), device.telegram, stop)


@click.command()
@options.speaking_room
@click.option(
    "--project",
    metavar="NAME",
    help='Its name or folder, or "" for none. Default, without --http: the repository around here.',
)
@options.audience
@click.option("--http", is_flag=True, help="Serve streamable HTTP. Needs VAULTSYNC_MCP_TOKEN.")
@click.option("--host", metavar="ADDRESS", help=f"Where to listen. Default: {_MCP_HOST}.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"Default: {_MCP_PORT}. 0 takes a free one."
)
@click.option(
    "--allow-host",
    "allowed",
    metavar="NAME",
    multiple=True,
    help="A name that clients reach it by, as through a reverse proxy. Can be repeated.",
)
@example(
    "vaultsync -C ~/notes mcp",
    "vaultsync mcp --http --room family --audience shared --allow-host mcp.example.org",
)
def mcp(
    room: str | None,
    project: str | None,
    audience: str,
    http: bool,
    host: str | None,
    port: int | None,
    allowed: tuple[str, ...],
) -> None:
    """Serve the vault to an assistant over MCP, on standard input and output or over HTTP.

    The room and the audience hold for every call, and no tool can widen them.
    """
    if not http and (host or port is not None or allowed):
        raise click.UsageError("--host, --port and --allow-host go with --http.")

    from vaultsync.mcp.mcp_server import index_in_background, serve_stdio, server_for
    from vaultsync.tools.tool_types import Caller

    vault = _open_as(actor("mcp"))
    # Over stdio there is one conversation. Over HTTP there may be many, and only a room joins them.
    conversation = None if http or room else "mcp"
    place = options.name_or_folder(("" if http else ".") if project is None else project)
    server = server_for(Caller(vault, room, vault.audience_in(room, audience), conversation, place))
    if not http:
        # The SDK reads in a thread, which would hold up a KeyboardInterrupt until the next line.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        index_in_background(vault.root)
        serve_stdio(server)
        return

    from vaultsync.mcp.http_transport import guarded_app
    from vaultsync.net.http_server import is_open_to_others, listen, serve

    host = (host or _MCP_HOST).strip("[]")
    url_host = f"[{host}]" if ":" in host else host
    app = guarded_app(server, [url_host, *allowed])
    with listen(host, _MCP_PORT if port is None else port) as listener:
        stop = stop_on_signals()
        say(f"Serving MCP at http://{url_host}:{listener.getsockname()[1]}/mcp", err=True)
        if is_open_to_others(listener):
            say(_UNENCRYPTED, err=True)
        build_index = partial(index_in_background, vault.root)
        serve(app, listener, stop, build_index, lifespan="on", timeout_graceful_shutdown=10)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="HOST [OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@click.pass_obj
@example(
    """echo '{"hook_event_name": "SessionStart", "session_id": "1"}' | vaultsync hook claude"""
)
def hook(root: Path | None, arguments: tuple[str, ...]) -> None:
    """Answer one event of an assistant, given as JSON on standard input.

    HOST is claude, codex, gemini, opencode, hermes or openclaw; `vaultsync install` sets it up to
    call this. It always exits 0, and its failures show in `status`. The last two take only
    --deadline.

    \b
    --deadline SECONDS       Give up after this long, in place of each event's own time.
    --room ROOM              The room. Default: the host's name.
    --audience owner|shared  Who reads along. Default: owner.
    --scope user             Do nothing in a project that has its own hook.
    """
    from vaultsync.assistants.hook_runner import run_hook

    run_hook(root, arguments)


def _open_as(actor: str) -> "Vault":
    """Unlike `open_vault`, this leaves the vault open when the command ends. Closing it would
    wait for an index build, which is safe to abandon."""
    from vaultsync.vault import Vault

    return Vault(vault_root(), actor=actor)


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _start_service() -> tuple[threading.Event, "Device"]:
    """Starts the log. Returns an event that a signal to stop sets, and this device's settings."""
    from vaultsync.settings.device import load_device

    stop = stop_on_signals()
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_PrintableFormatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("vaultsync")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    device = load_device()
    for warning in device.warnings:
        log.warning("%s", warning)
    return stop, device
