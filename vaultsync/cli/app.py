import os
import sys
from dataclasses import replace

import click

from vaultsync.cli import options
from vaultsync.cli.output import say
from vaultsync.cli.service import as_service, listen

_IF_TAKEN = "If the app runs already, `vaultsync app --link` prints its link."


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8420. 0 takes a free one.")
@click.option("--host", metavar="ADDRESS", help="Where to listen. Default: 127.0.0.1.")
@click.option("--url", metavar="URL", help="Its address behind a reverse proxy, with any path.")
@click.option("--link", is_flag=True, help="Print the login link, and exit.")
@click.option("--renew", is_flag=True, help="Sign every browser out, print a new link, and exit.")
@click.option("--no-link", is_flag=True, help="Do not print the link, as when output is logged.")
def app(
    port: int | None, host: str | None, url: str | None, link: bool, renew: bool, no_link: bool
) -> None:
    """Serve the web app: what waits on you, tasks, memory, search, notes and the graph.

    Open the login link that it prints. It runs until SIGTERM or Ctrl-C.

    \b
    Examples:
      vaultsync -C ~/notes app
      vaultsync app --url https://home.example.org/vault
    """
    from vaultsync.app.access import Site, TokenFile
    from vaultsync.settings.device import load_device
    from vaultsync.vault import Vault

    with Vault(options.vault_root(), actor="app") as vault:
        site, access = Site.of(load_device(), host, port, url), TokenFile(vault.root)
        if renew:
            access.renew()
        token = access.token().text
        if link or renew:
            say(site.login_link(token))
            return
        stop, _ = as_service()

        from vaultsync.app.app_server import serve
        from vaultsync.app.page_request import AppState

        with listen(site.host, site.port, _IF_TAKEN) as listener:
            site = replace(site, port=listener.getsockname()[1])
            if no_link or _writes_to_the_journal():
                say(f"Serving {site.own_address}. `vaultsync app --link` prints the login link.")
            else:
                say(f"Sign in at {site.login_link(token)}")
                if site.url:
                    say(f"Listening on {site.own_address}")
            if not (site.is_loopback or site.is_https):
                say("Other machines can reach it, unencrypted. Use a VPN or an https proxy.")
            sys.stdout.flush()
            serve(AppState(vault, site, access), listener, stop)


def _writes_to_the_journal() -> bool:
    """A terminal that systemd started hands the variable on, so it is compared with the stream."""
    try:
        stream = os.fstat(sys.stdout.fileno())
    except (OSError, ValueError):
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
