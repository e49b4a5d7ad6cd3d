"""The rows of the speed benchmark that watch a running agent. They read Linux's /proc."""

import datetime
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from speed_timing import command, questions
from speed_vault import ENTRIES_PER_NOTE, Author

from vaultsync import Vault
from vaultsync.agent import client
from vaultsync.store.repository import Repository

_STARTING_SECONDS = 900
_OWED_SECONDS = 65
_QUIET_SECONDS, _QUIET_SHARE = 5, 0.1


@dataclass(frozen=True)
class Memory:
    """Resident megabytes. `early` and `late` are medians over the second and the last tenth of
    the edits. `helpers` is the most that the agent's own processes were seen to hold besides."""

    peak: float
    early: float
    late: float
    helpers: float


@contextmanager
def running_agent(root: Path) -> Iterator[int]:
    """Its process id, once it answers and has done what it does at the start."""
    agent = subprocess.Popen(command(root, "agent"), stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + _STARTING_SECONDS
        while not _answers(root):
            if agent.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"The agent did not start. Try `vaultsync -C {root} agent`.")
            time.sleep(0.2)
        _settle(agent.pid)
        yield agent.pid
    finally:
        agent.terminate()
        agent.wait()


def wear(root: Path, size: int, agent: int, commits: int) -> Memory:
    """Logs lines, a commit each, while the agent answers a new question for each of them.

    The day moves back after a note's worth of lines, so that old notes change as well.
    """
    author, repo, today = Author(size, seed=5), Repository(root), datetime.date.today()
    resident, helpers = [], 0.0
    with Vault(root) as vault, ThreadPoolExecutor(1) as asking:
        for number, question in enumerate(questions(root, size, commits, seed=6)):
            answer = asking.submit(client.ask, repo, "recall", [question], timeout=600)
            day = today - datetime.timedelta(number // ENTRIES_PER_NOTE)
            if held := vault.log(f"Round {number}. {author.sentence()}", date=day).held:
                raise SystemExit(str(held))
            answer.result()
            resident.append(_megabytes(agent, "VmRSS"))
            helpers = max(helpers, sum(_megabytes(child, "VmRSS") for child in _children(agent)))
    tenth = max(1, commits // 10)
    early, late = resident[tenth : 2 * tenth] or resident, resident[-tenth:]
    peak = _megabytes(agent, "VmHWM")
    return Memory(peak, statistics.median(early), statistics.median(late), helpers)


def idle_share(agent: int, seconds: float) -> float:
    """Of one core, with the processes that it starts. The agent looks once a minute whether the
    edits call for a compaction, and it is not idle until that is done."""
    time.sleep(_OWED_SECONDS)
    _settle(agent)
    return _share(agent, seconds)


def _answers(root: Path) -> bool:
    with suppress(client.NoAgentError):
        client.ask(Repository(root), "recall", ["where is the ladder?"])
        return True
    return False


def _settle(agent: int) -> None:
    for _ in range(_STARTING_SECONDS // _QUIET_SECONDS):
        if _share(agent, _QUIET_SECONDS) < _QUIET_SHARE and not _children(agent):
            return


def _share(agent: int, seconds: float) -> float:
    def used() -> float:
        fields = Path(f"/proc/{agent}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def _children(parent: int) -> list[int]:
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = status.read_text().rpartition(")")
            fields = rest.split()
            # Between fork and exec (flag 0x40), a child shows its parent's memory.
            if int(fields[1]) == parent and not int(fields[6]) & 0x40:
                found.append(int(name.split()[0]))
    return found


def _megabytes(process: int, measure: str) -> float:
    with suppress(OSError):
        for line in Path(f"/proc/{process}/status").read_text().splitlines():
            if line.startswith(measure):
                return int(line.split()[1]) * 1024 / 1e6
    return 0.0
