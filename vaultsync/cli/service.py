"""What the commands that keep running share: stopping on a signal, and a log."""

import logging
import signal
import sys
import threading

from vaultsync.cli.output import printable
from vaultsync.device import Device, load_device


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
