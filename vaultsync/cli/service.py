"""What the commands that keep running share: a port, stopping on a signal, and a log."""

import logging
import signal
import socket
import sys
import threading
from errno import EADDRINUSE

from vaultsync.cli.output import printable
from vaultsync.errors import VaultError
from vaultsync.settings.device import Device, load_device


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def as_service() -> tuple[threading.Event, Device]:
    """The event is set once the process is to stop."""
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
    return stop, device


def listen(host: str, port: int, if_taken: str = "") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == EADDRINUSE:
            message = f"Port {port} is taken. Give another --port. {if_taken}"
            raise VaultError(message.strip()) from None
        raise VaultError(
            f"Cannot listen on {host!r}, port {port}: {error}. "
            "Give one of this machine's addresses with --host, and a port above 1023."
        ) from None
