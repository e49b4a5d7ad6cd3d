"""The agent itself: which chore runs when."""

import ctypes
import logging
import random
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from vaultsync.agent.file_watcher import RecentSaves, watch_changes
from vaultsync.agent.socket_server import serve_socket
from vaultsync.errors import Problem, VaultError
from vaultsync.settings.device import AgentSettings
from vaultsync.store.git.excludes import is_temporary
from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import Presence, sole_agent
from vaultsync.vault import Vault

_SYNC_FAILURES = ("offline", "sign-in", "sync")
_LONGEST_COMMIT_RETRY = 10.0
_LONGEST_RETRY = 300.0
_JOB_CHECK_SECONDS = 20.0
_OUTBOX_SECONDS = 3.0
_COMPACT_CHECK_SECONDS = 60.0
_STOP_PATIENCE_SECONDS = 20.0
_M_ARENA_MAX = -8
_log = logging.getLogger("vaultsync")


def run_agent(vault: Vault, settings: AgentSettings, stop: threading.Event) -> None:
    """Returns once `stop` is set and the last edits are committed."""
    repo = Repository(vault.root)
    _share_one_heap()
    with sole_agent(repo) as presence:
        _Agent(vault, settings, presence, stop).run(repo)


def _share_one_heap() -> None:
    """glibc gives threads heaps of their own, and each keeps the most that it ever held."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def _files(paths: list[str]) -> str:
    return "1 file" if len(paths) == 1 else f"{len(paths):,} files"


class _Agent:
    def __init__(
        self, vault: Vault, settings: AgentSettings, presence: Presence, stop: threading.Event
    ) -> None:
        self._vault, self._settings, self._presence, self._stop = vault, settings, presence, stop
        self._saves = RecentSaves(settings.settle_seconds)
        self._told: dict[str, set[Problem]] = {}
        self._unindexed: set[str] = set()
        self._unindexed_lock = threading.Lock()
        chore = partial(RepeatingThread, report=self._report, longest_retry=_LONGEST_RETRY)
        rescan = settings.rescan_seconds
        self._index = chore("indexing", self._index_saves, every=rescan)
        self._encode = chore("encoding", self._encode_ahead, every=rescan)
        self._rescan = chore("rescan", self._rescan_all, every=rescan)
        self._commit = chore(
            "commit", self._commit_edits, every=rescan, longest_retry=_LONGEST_COMMIT_RETRY
        )
        self._sync = chore(
            "sync", self._sync_remote, every=settings.sync_seconds, wakes_after_failure=False
        )
        self._jobs = chore(
            "schedule", self._run_jobs, every=_JOB_CHECK_SECONDS, wakes_after_failure=False
        )
        self._outbox = chore("outbox", self._send_wake_ups, every=_OUTBOX_SECONDS)
        self._compact = chore(
            "compaction", partial(compact_if_due, vault, stop), every=_COMPACT_CHECK_SECONDS
        )
        self._writers = (self._commit, self._sync, self._jobs, self._outbox, self._compact)
        self._chores = (self._index, self._encode, self._rescan, *self._writers)

    def run(self, repo: Repository) -> None:
        with ExitStack() as stack:
            stack.enter_context(serve_socket(self._vault, repo.agent_dir))
            started = False
            for paths in watch_changes(repo.root, self._settings.polling, self._stop):
                if not self._presence.is_intact():
                    raise VaultError(
                        f"{repo.root}, or the agent's lock in it, was deleted, moved or replaced, "
                        "so the agent has stopped. Start it again where the vault is now."
                    )
                if not started:
                    started = True
                    stack.callback(self._wind_down)
                    self._start()
                self._saves.note(path for path in paths if not is_temporary(path))
                settled = self._saves.take_settled()
                # Polling tells saves apart only by the second, so a settled file is read again.
                if paths or settled:
                    with self._unindexed_lock:
                        self._unindexed.update(paths, settled)
                    self._index.wake()
                if settled:
                    self._commit.wake()

    def _start(self) -> None:
        for chore in self._chores:
            chore.start()
        self._rescan.wake()
        self._commit.wake()
        _log.info("Watching %s", self._vault.root)

    def _wind_down(self) -> None:
        self._stop.set()
        for chore in self._chores:
            chore.stop()
        # The index is safe to leave at any point, and building it may take long.
        for chore in (self._encode, *self._writers):
            chore.join(_STOP_PATIENCE_SECONDS)
        self._saves = RecentSaves(0)
        if self._presence.is_intact():
            self._commit.attempt()
        _log.info("Stopped")

    def _index_saves(self) -> bool:
        with self._unindexed_lock:
            paths, self._unindexed = self._unindexed, set()
        self._vault.refresh(paths)
        self._encode.wake()
        return True

    def _encode_ahead(self) -> bool:
        if not self._vault.encode_ahead(self._stop):
            self._encode.wake()
        return True

    def _rescan_all(self) -> bool:
        self._vault.refresh()
        self._encode.wake()
        self._compact.wake()
        return True

    def _unsettled(self) -> set[str]:
        """A conversation gets one commit, not one for each turn."""
        talking = set[str]()
        # The outbox reports a database that cannot be read.
        with suppress(VaultError):
            talking = set() if self._stop.is_set() else self._vault.episodes.under_way()
        return self._saves.unsettled() | talking

    def _commit_edits(self) -> bool:
        done = self._vault.commit(unsettled=self._unsettled())
        if done.commit:
            _log.info("Committed %s as %.8s", _files(done.paths), done.commit)
        self._tell("commit", done.problems)
        self._sync.wake()
        # A lock or a merge in progress ends without any file being saved.
        return not any(
            problem.kind.startswith(("git-", "held-commit")) for problem in done.problems
        )

    def _sync_remote(self) -> bool:
        done = self._vault.sync(unsettled=self._unsettled(), stop=self._stop)
        if done.committed:
            _log.info("Committed %s", _files(done.committed))
        if done.received:
            _log.info("Received %s", _files(done.received))
        self._tell("sync", done.problems)
        self._jobs.wake()
        return not any(it.kind in _SYNC_FAILURES for it in done.problems)

    def _run_jobs(self) -> bool:
        """A job that fails is due again after its own pause."""
        for job in self._vault.due_jobs(upkeep=not self._settings.jobs):
            if self._stop.is_set():
                break
            try:
                if changed := len(self._vault.run(job, if_due=True).changes):
                    _log.info("Ran %s: %d change%s", job, changed, "s" * (changed > 1))
            # The job has left its failure for `status` itself.
            except VaultError as error:
                _log.warning("The job %s failed: %s", job, error)
        return True

    def _send_wake_ups(self) -> bool:
        """The outbox keeps its own time for each retry."""
        done = self._vault.rooms.flush(force=False)
        for room in done.sent:
            _log.info("Woke %s", room)
        self._tell("outbox", done.unsent)
        return True

    def _tell(self, chore: str, problems: list[Problem]) -> None:
        """Each problem is logged once, when it appears."""
        known = set().union(*self._told.values())
        self._told = {**self._told, chore: set(problems)}
        for problem in problems:
            if problem not in known:
                _log.warning("%s", problem)

    def _report(self, chore: str, failure: str | None) -> None:
        if self._presence.report(chore, failure):
            _log.warning("The %s %s", chore, f"failed: {failure}" if failure else "works again.")


_FIRST_RETRY = 2.0


def retry_delay(failures: int, longest: float) -> float:
    """Doubles each time. The scatter keeps devices from retrying in step."""
    return min(longest, _FIRST_RETRY * 2.0 ** min(failures - 1, 20)) * random.uniform(0.8, 1.0)


class RepeatingThread(threading.Thread):
    """Runs `work` when woken, and every `every` seconds. `work` says if it is done for now.

    `report` hears the chore's name and why it failed, or None once it works again.
    """

    def __init__(
        self,
        name: str,
        work: Callable[[], bool],
        report: Callable[[str, str | None], None],
        *,
        every: float,
        longest_retry: float,
        wakes_after_failure: bool = True,
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._work, self._report = work, report
        self._every, self._longest_retry = every, longest_retry
        self._wakes_after_failure = wakes_after_failure
        self._woken = threading.Event()
        self._stopping = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def run(self) -> None:
        failures, due = 0, time.monotonic() + self._every
        while True:
            waits_on = self._woken if self._wakes_after_failure or not failures else self._stopping
            waits_on.wait(max(0.0, due - time.monotonic()))
            self._woken.clear()
            if self._stopping.is_set():
                return
            failures = 0 if self.attempt() else failures + 1
            delay = retry_delay(failures, self._longest_retry) if failures else self._every
            due = time.monotonic() + delay

    def attempt(self) -> bool:
        try:
            is_done = self._work()
        except VaultError as error:
            self._report(self.name, str(error))
            return False
        # A fault in one chore must not end the others, nor this one for good.
        except Exception as error:
            _log.exception("The agent's %s failed.", self.name)
            self._report(self.name, f"{type(error).__name__}; the agent's log has the traceback.")
            return False
        self._report(self.name, None)
        return is_done


def compact_if_due(vault: Vault, stop: threading.Event) -> bool:
    if not vault.keep_compact():
        return True
    # -P: the working folder may be the vault, and nothing in a vault may be run.
    program = ["nice", sys.executable, "-P", "-m", "vaultsync"]
    command = [*program, "-C", str(vault.root), "compact", "--index-only"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE) as process:
        while True:
            try:
                errors = process.communicate(timeout=0.2)[1]
                break
            except subprocess.TimeoutExpired:
                if stop.is_set():
                    process.terminate()
                    return True
    if process.returncode and not stop.is_set():
        said = errors.decode(errors="replace").strip().splitlines() or ["it was killed."]
        raise VaultError(f"{said[-1].removeprefix('Error: ')} `vaultsync compact` tries again.")
    vault.refresh()
    return True
