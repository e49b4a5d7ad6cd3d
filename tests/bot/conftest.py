"""The real `vaultsync bot`, as a process of its own."""

import subprocess
import sys

import pytest

from tests.helpers import wait_until

# Every logger says all that it has, so that each test also shows that the token is in no log.
_LOUD = """
import logging
logging.basicConfig(level=logging.DEBUG)
{before}
from vaultsync.cli import main
main()
"""


class Bot:
    until = staticmethod(wait_until)

    def __init__(self, root, log, telegram, before):
        self._log, self._telegram = log, telegram
        with log.open("w") as stream:
            command = [sys.executable, "-c", _LOUD.format(before=before), "-C", str(root), "bot"]
            self.process = subprocess.Popen(command, stdout=stream, stderr=stream)

    @property
    def log(self):
        return self._log.read_text()

    def settle(self):
        """Waits until every update is confirmed."""
        wait_until(lambda: not self._telegram.updates or self.process.poll() is not None)
        assert self.process.poll() is None, self.log[-3000:]

    def reply_to(self, text, **more):
        before = len(self._telegram.sent)
        self._telegram.say(text, **more)
        self.settle()
        return "\n".join(self._telegram.texts[before:])

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@pytest.fixture
def start_bot(telegram, tmp_path):
    bots = []

    def start(vault, before=""):
        bots.append(Bot(vault.root, tmp_path / f"{len(bots)}.log", telegram, before))
        return bots[-1]

    yield start
    for bot in bots:
        bot.process.kill()
        bot.process.wait()
        assert "Traceback" not in bot.log
        assert telegram.token.partition(":")[2] not in bot.log
