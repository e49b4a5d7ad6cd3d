from dataclasses import replace

import click

from vaultsync.cli import options
from vaultsync.cli.service import as_service


@click.command()
@click.option("--polling", is_flag=True, help="Poll for edits, as a network mount needs.")
@click.option("--jobs", is_flag=True, help="Run the whole schedule, as systemd's timers would.")
def agent(polling: bool, jobs: bool) -> None:
    """Watch the vault: index each save, commit edits once they settle, and sync.

    It runs until SIGTERM or Ctrl-C. While it does, search and recall answer from its warm index.

    \b
    Example:
      vaultsync -C ~/notes agent
    """
    from vaultsync.agent.main_loop import run_agent
    from vaultsync.vault import Vault

    stop, device = as_service()
    own = device.agent
    settings = replace(own, polling=polling or own.polling, jobs=jobs or own.jobs)
    # Closing the vault would wait for an index build, which is safe to leave.
    run_agent(Vault(options.vault_root(), actor="agent"), settings, stop)
