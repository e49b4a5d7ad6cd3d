"""What the speed benchmark measures on whole processes: hooks, commands and the agent."""

import datetime
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from statistics import median
from unittest.mock import patch

import psutil
from speed_text import Turn
from speed_timing import Times, new_word
from speed_vault import PROJECTS

from vaultsync import Vault
from vaultsync.agent import client
from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import running_standby

BASELINE = "`import click`"
_PATIENCE = 900
_QUIET_SECONDS, _QUIET_SHARE = 2, 0.1
_LOGS_A_DAY = 20


def _run(command: Sequence[str | Path], event: object = None) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
    seconds = time.perf_counter() - start
    # A hook exits 0 whatever happens.
    if done.returncode or done.stdout.startswith('{"error"') or "vaultsync: " in done.stderr:
        raise SystemExit(f"{command} failed: {done.stderr}{done.stdout}")
    return seconds


def baseline() -> float:
    return _run([sys.executable, "-c", "import click"])


def _command(root: Path, *arguments: str) -> list[str | Path]:
    return [Path(sys.executable).with_name("vaultsync"), "-C", root, *arguments]


@dataclass(frozen=True)
class Caller:
    """One conversation in each host. Each method runs a process, and returns its seconds."""

    root: Path
    session: str = field(default_factory=new_word)

    def command(self, *arguments: str) -> float:
        return _run(_command(self.root, *arguments))

    def claude(self, message: str) -> float:
        folder = str(self.root.with_name(PROJECTS[0]))
        event = {"hook_event_name": "UserPromptSubmit", "session_id": self.session, "cwd": folder}
        return self._hook("claude", event | {"prompt": message})

    def hermes(self, message: str, reply: str = "") -> float:
        """With a `reply` it is the hook after the turn, and else the one before it."""
        event = {"event": "turn" if reply else "prompt", "message": message, "reply": reply}
        return self._hook("hermes", {**event, "session": self.session, "chat": {"platform": "cli"}})

    def _hook(self, host: str, event: object) -> float:
        return _run(_command(self.root, "hook", host, "--deadline", str(_PATIENCE)), event)


def prompt_hooks(root: Path, questions: Sequence[str], messages: Sequence[str]) -> Times:
    """A round takes three questions and two messages."""
    caller, asked, said = Caller(root), iter(questions), iter(messages)
    times: Times = defaultdict(list)
    for _ in range(len(questions) // 3):
        times[BASELINE].append(baseline())
        times["`hook claude`, a question"].append(caller.claude(next(asked)))
        times["`hook claude`, a chat message"].append(caller.claude(next(said)))
        times["`hook hermes`, a question"].append(caller.hermes(next(asked)))
        times["`hook hermes`, a chat message"].append(caller.hermes(next(said)))
        times["`vaultsync recall`"].append(caller.command("recall", "--", next(asked)))
    return times


def converse(root: Path, turns: Sequence[Turn]) -> Times:
    """Both hooks of each turn, in three conversations at once."""
    times: Times = defaultdict(list)
    for caller, (message, reply) in zip(cycle([Caller(root) for _ in range(3)]), turns):
        times[BASELINE].append(baseline())
        times["The prompt hook"].append(caller.hermes(message))
        times["The hook after a turn"].append(caller.hermes(message, reply))
    return times


def with_standby(root: Path, first: str, second: str) -> tuple[float, float, float]:
    """The times of both prompt hooks, and the baseline. The second waits for a quiet standby."""
    caller, repo = Caller(root), Repository(root)
    with patch.dict(os.environ, VAULTSYNC_STANDBY="1"):
        starting = caller.hermes(first)
        if not (pid := running_standby(repo)):
            raise SystemExit("The first hook started no standby.")
        standby = psutil.Process(pid)
        try:
            settle(standby)
            return starting, caller.hermes(second), median(baseline() for _ in range(3))
        finally:
            standby.terminate()
            _seconds_until(lambda: not running_standby(repo))


def saves(root: Path, count: int) -> Times:
    """How long after an editor's save the agent has a note."""
    repo, note = Repository(root), root / "Saved.md"

    def save() -> tuple[float, float]:
        head, word = repo.head(), new_word()
        note.with_suffix(".md.tmp").write_text(f"The new jam is called {word}.\n")
        note.with_suffix(".md.tmp").replace(note)
        found = _seconds_until(lambda: client.ask(repo, "search", [f'"{word}"'])[0])
        return found, found + _seconds_until(lambda: repo.head() != head)

    found, committed = zip(*(save() for _ in range(count)), strict=True)
    return {"searchable": list(found), "committed": list(committed)}


def wear(root: Path, agent: psutil.Process, questions: Sequence[str]) -> list[float]:
    """The agent's megabytes after each question, and a commit for each. Old notes change too."""
    repo, today, resident = Repository(root), datetime.date.today(), []
    with Vault(root) as vault:
        for number, question in enumerate(questions):
            vault.log(f"Asked: {question}", date=today - datetime.timedelta(number // _LOGS_A_DAY))
            client.ask(repo, "recall", [question], timeout=_PATIENCE)
            resident.append(megabytes(agent, "VmRSS"))
    return resident


@contextmanager
def running_agent(root: Path) -> Iterator[psutil.Process]:
    """Yields once it answers."""
    agent = subprocess.Popen(_command(root, "agent"), stderr=subprocess.DEVNULL)

    def answers() -> object:
        if agent.poll() is not None:
            raise SystemExit(f"The agent stopped. Try `vaultsync -C {root} agent`.")
        return client.ask(Repository(root), "search", ["ladder"])

    try:
        _seconds_until(answers)
        yield psutil.Process(agent.pid)
    finally:
        agent.terminate()
        agent.wait()


def settle(process: psutil.Process) -> None:
    """Waits until it has done what it does at its start."""
    _seconds_until(
        lambda: share_of_a_core(process, _QUIET_SECONDS) < _QUIET_SHARE and not _is_helped(process)
    )


def _is_helped(process: psutil.Process) -> bool:
    """A child's time counts only when it has ended."""
    with suppress(psutil.NoSuchProcess):
        return any(child.status() == psutil.STATUS_RUNNING for child in process.children(True))
    return True


def share_of_a_core(process: psutil.Process, seconds: float) -> float:
    """With the processes that it starts."""
    before = sum(process.cpu_times()[:4])
    time.sleep(seconds)
    return (sum(process.cpu_times()[:4]) - before) / seconds


def megabytes(process: psutil.Process, name: str) -> float:
    """One of Linux's counts: VmRSS is resident now, VmHWM its peak, and RssAnon in no file."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(rf"{name}:\s*(\d+)", status)[0]) * 1024 / 1e6


def _seconds_until(condition: Callable[[], object]) -> float:
    start = time.perf_counter()
    while time.perf_counter() - start < _PATIENCE:
        with suppress(client.NoAgentError):
            if condition():
                return time.perf_counter() - start
        time.sleep(0.02)
    raise SystemExit(f"The agent was not ready after {_PATIENCE} seconds.")
