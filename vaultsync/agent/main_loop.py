"""The agent's main loop. Each kind of work has its own thread, so that none waits for another."""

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
from vaultsync.language.wording import count_of
from vaultsync.settings.device import AgentSettings
from vaultsync.store.git.excludes import is_temporary
from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import Presence, sole_agent
from vaultsync.vault import Vault

_SYNC_FAILURES = ("offline", "sign-in", "sync")
_FIRST_RETRY = 2.0
_LONGEST_COMMIT_RETRY = 10.0
_LONGEST_RETRY = 300.0
_JOB_CHECK_SECONDS = 20.0
_OUTBOX_SECONDS = 3.0
_COMPACT_CHECK_SECONDS = 60.0
_STOP_TIMEOUT_SECONDS = 20.0
_M_ARENA_MAX = -8
_log = logging.getLogger("vaultsync")


def run_agent(vault: Vault, settings: AgentSettings, stop: threading.Event) -> None:
    """Returns once `stop` is set and the last edits are committed."""
    repo = Repository(vault.root)
    _share_one_heap()
    with sole_agent(repo) as presence:
        _Agent(vault, settings, presence, stop).run(repo)


def _share_one_heap() -> None:
    """This saves memory: glibc gives each thread a heap, which keeps the most that it ever held."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


class _Agent:
    def __init__(
        self, vault: Vault, settings: AgentSettings, presence: Presence, stop: threading.Event
    ) -> None:
        self._vault, self._settings, self._presence, self._stop = vault, settings, presence, stop
        self._saves = RecentSaves(settings.settle_seconds)
        self._logged: dict[str, set[Problem]] = {}
        self._unindexed: set[str] = set()
        self._unindexed_lock = threading.Lock()
        thread = partial(RepeatingThread, report=self._report, longest_retry=_LONGEST_RETRY)
        rescan = settings.rescan_seconds
        self._index = thread("indexing", self._index_saves, every=rescan)
        self._encode = thread("encoding", self._encode_ahead, every=rescan)
        self._rescan = thread("rescan", self._rescan_all, every=rescan)
        self._commit = thread(
            "commit", self._commit_edits, every=rescan, longest_retry=_LONGEST_COMMIT_RETRY
        )
        self._sync = thread(
            "sync", self._sync_remote, every=settings.sync_seconds, wakes_after_failure=False
        )
        self._jobs = thread(
            "schedule", self._run_jobs, every=_JOB_CHECK_SECONDS, wakes_after_failure=False
        )
        self._outbox = thread("outbox", self._send_wake_ups, every=_OUTBOX_SECONDS)
        self._compact = thread(
            "compaction", partial(_compact_if_due, vault, stop), every=_COMPACT_CHECK_SECONDS
        )
        self._writers = (self._commit, self._sync, self._jobs, self._outbox, self._compact)
        self._threads = (self._index, self._encode, self._rescan, *self._writers)

    def run(self, repo: Repository) -> None:
        with serve_socket(self._vault, repo.agent_dir), ExitStack() as stack:
            changes = watch_changes(repo.root, self._settings.polling, self._stop)
            for tick, paths in enumerate(changes):
                if not self._presence.is_intact():
                    raise VaultError(
                        f"{repo.root}, or the agent's lock in it, was deleted, moved or replaced, "
                        "so the agent has stopped. Start it again where the vault is now."
                    )
                # The threads start only once watching has begun, so that no save is missed.
                if tick == 0:
                    stack.callback(self._shut_down)
                    self._start()
                self._saves.add(path for path in paths if not is_temporary(path))
                settled = self._saves.take_settled()
                # Polling tells saves apart only by the second, so a settled file is read again.
                if paths or settled:
                    with self._unindexed_lock:
                        self._unindexed.update(paths, settled)
                    self._index.wake()
                if settled:
                    self._commit.wake()

    def _start(self) -> None:
        for thread in self._threads:
            thread.start()
        self._rescan.wake()
        self._commit.wake()
        _log.info("Watching %s", self._vault.root)

    def _shut_down(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.stop()
        # The index is safe to leave at any point, and building it may take long.
        for thread in (self._encode, *self._writers):
            thread.join(_STOP_TIMEOUT_SECONDS)
        self._saves = RecentSaves(0)
        if self._presence.is_intact():
            self._commit.attempt()
        _log.info("Stopped")

    def _index_saves(self) -> None:
        with self._unindexed_lock:
            paths, self._unindexed = self._unindexed, set()
        self._vault.refresh(paths)
        self._encode.wake()

    def _encode_ahead(self) -> None:
        if not self._vault.encode_ahead(self._stop):
            self._encode.wake()

    def _rescan_all(self) -> None:
        self._vault.refresh()
        self._encode.wake()
        self._compact.wake()

    def _unsettled(self) -> set[str]:
        """Returns the paths not to commit yet. A conversation gets one commit, not one a turn."""
        paths = self._saves.unsettled()
        if not self._stop.is_set():
            # The outbox thread reports a database that cannot be read.
            with suppress(VaultError):
                paths |= self._vault.episodes.under_way()
        return paths

    def _commit_edits(self) -> bool:
        result = self._vault.commit(unsettled=self._unsettled())
        if result.commit:
            _log.info("Committed %s as %.8s", count_of(len(result.paths), "file"), result.commit)
        self._log_new("commit", result.problems)
        self._sync.wake()
        # A git lock or a merge ends without any file being saved, so the commit must be retried.
        return not any(
            problem.kind.startswith(("git-", "held-commit")) for problem in result.problems
        )

    def _sync_remote(self) -> bool:
        result = self._vault.sync(unsettled=self._unsettled(), stop=self._stop)
        if result.committed:
            _log.info("Committed %s", count_of(len(result.committed), "file"))
        if result.received:
            _log.info("Received %s", count_of(len(result.received), "file"))
        self._log_new("sync", result.problems)
        self._jobs.wake()
        return not any(problem.kind in _SYNC_FAILURES for problem in result.problems)

    def _run_jobs(self) -> None:
        """The scheduler makes a failed job due again, so this never asks for a retry."""
        for job in self._vault.due_jobs(upkeep=not self._settings.jobs):
            if self._stop.is_set():
                break
            try:
                if changed := len(self._vault.run(job, if_due=True).changes):
                    _log.info("Ran %s: %s", job, count_of(changed, "change"))
            # The job has already recorded its failure for `status`.
            except VaultError as error:
                _log.warning("The job %s failed: %s", job, error)

    def _send_wake_ups(self) -> None:
        """The outbox schedules its own retries, so this never asks for one."""
        result = self._vault.rooms.flush(force=False)
        for room in result.sent:
            _log.info("Woke %s", room)
        self._log_new("outbox", result.unsent)

    def _log_new(self, thread: str, problems: list[Problem]) -> None:
        """Logs each problem once, when it first appears."""
        known = set().union(*self._logged.values())
        self._logged = {**self._logged, thread: set(problems)}
        for problem in problems:
            if problem not in known:
                _log.warning("%s", problem)

    def _report(self, thread: str, failure: str | None) -> None:
        if self._presence.report(thread, failure):
            _log.warning("The %s %s", thread, f"failed: {failure}" if failure else "works again.")


def _compact_if_due(vault: Vault, stop: threading.Event) -> None:
    """Compacts the index in another process, so that callers keep the agent's memory and CPU."""
    if not vault.keep_compact():
        return
    # -P: the working folder may be the vault, and nothing in a vault may be run.
    program = ["nice", sys.executable, "-P", "-m", "vaultsync"]
    command = [*program, "-C", str(vault.root), "compact", "--index-only"]
    null = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=subprocess.PIPE) as process:
        while True:
            try:
                errors = process.communicate(timeout=0.2)[1]
                break
            except subprocess.TimeoutExpired:
                if stop.is_set():
                    process.terminate()
                    return
    if process.returncode and not stop.is_set():
        lines = errors.decode(errors="replace").strip().splitlines() or ["it was killed."]
        raise VaultError(f"{lines[-1].removeprefix('Error: ')} `vaultsync compact` tries again.")
    vault.refresh()


def retry_delay(failures: int, longest: float) -> float:
    """The delay doubles with each failure. Its jitter keeps devices from retrying in step."""
    return min(longest, _FIRST_RETRY * 2.0 ** min(failures - 1, 20)) * random.uniform(0.8, 1.0)


class RepeatingThread(threading.Thread):
    """Runs `work` when woken, and every `every` seconds. `work` returns False to be retried.

    `report` is called with the thread's name and why the work failed, or None if it did not.
    Without `wakes_after_failure`, waking does not cut the wait for a retry short.
    """

    def __init__(
        self,
        name: str,
        work: Callable[[], bool | None],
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
        self._woken, self._stopping = threading.Event(), threading.Event()
        self.wake = self._woken.set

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
            is_done = self._work() is not False
        except VaultError as error:
            self._report(self.name, str(error))
            return False
        # A bug must not end this thread for good.
        except Exception as error:
            _log.exception("The agent's %s failed.", self.name)
            self._report(self.name, f"{type(error).__name__}; the agent's log has the traceback.")
            return False
        self._report(self.name, None)
        return is_done
