"""The rows of the speed benchmark that watch a running agent."""

import datetime
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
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
    with Vault(root) as vault, ThreadPoolExecutor(1) as asking, _sampled(agent) as samples:
        for number, question in enumerate(questions(root, size, commits, seed=6)):
            answer = asking.submit(client.ask, repo, "recall", [question], timeout=600)
            day = today - datetime.timedelta(number // ENTRIES_PER_NOTE)
            if held := vault.log(f"Round {number}. {author.sentence()}", date=day).held:
                raise SystemExit(str(held))
            answer.result()
            resident.append(_megabytes(psutil.Process(agent)))
            helpers = max(helpers, sum(map(_megabytes, _children(agent))))
    tenth = max(1, commits // 10)
    early, late = resident[tenth : 2 * tenth] or resident, resident[-tenth:]
    return Memory(
        max(samples + resident), statistics.median(early), statistics.median(late), helpers
    )


def idle_share(agent: int, seconds: float) -> float:
    """Of one core, with the processes that it starts. The agent looks once a minute whether the
    edits call for a compaction, and it is not idle until that is done."""
    time.sleep(_OWED_SECONDS)
    _settle(agent)
    return _share(agent, seconds)


@contextmanager
def _sampled(agent: int) -> Iterator[list[float]]:
    """Its resident megabytes, fifty times a second."""
    process, samples, stop = psutil.Process(agent), list[float](), threading.Event()

    def sample() -> None:
        while not stop.wait(0.02):
            samples.append(_megabytes(process))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        stop.set()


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
        times = psutil.Process(agent).cpu_times()
        return times.user + times.system + times.children_user + times.children_system

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def _children(agent: int) -> list[psutil.Process]:
    parent, found = psutil.Process(agent), []
    for child in parent.children():
        with suppress(psutil.Error):
            # Between fork and exec, a child shows its parent's command and memory.
            if child.cmdline() != parent.cmdline():
                found.append(child)
    return found


def _megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(process.memory_info().rss / 1e6)
    return 0.0
