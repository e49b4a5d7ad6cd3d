import logging
import signal
import sys
import threading
from dataclasses import replace

import click

from vaultsync.cli import options
from vaultsync.cli.output import printable


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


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
    from vaultsync.agent.loop import run_agent
    from vaultsync.device import load_device
    from vaultsync.vault import Vault

    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        # Under nohup, a hang-up is to be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stop.set())
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("vaultsync")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    device = load_device()
    for warning in device.warnings:
        log.warning("%s", warning)
    own = device.agent
    settings = replace(own, polling=polling or own.polling, jobs=jobs or own.jobs)
    # Closing the vault would wait for an index build, which is safe to leave.
    run_agent(Vault(options.vault_root(), actor="agent"), settings, stop)
