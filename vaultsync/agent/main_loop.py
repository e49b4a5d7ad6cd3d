"""The agent's main loop. Each kind of work has its own thread, so that none waits for another."""

import logging
import threading
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial

from vaultsync.agent import protocol
from vaultsync.agent.activity import Activity
from vaultsync.agent.file_watcher import RecentSaves, watch_changes
from vaultsync.agent.index_upkeep import SCAN_ALLOWANCE, IndexUpkeep, share_one_heap
from vaultsync.agent.repeating_thread import Pace, RepeatingThread
from vaultsync.agent.socket_server import serve_socket
from vaultsync.errors import Problem, VaultError
from vaultsync.language.wording import count_of
from vaultsync.settings.device import AgentSettings
from vaultsync.store.git.excludes import is_temporary
from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import Presence, sole_agent
from vaultsync.sync.cycle import is_level_with_remote
from vaultsync.vault import Vault

_SYNC_FAILURES = ("offline", "sign-in", "sync")
# While no file is saved, each of these gets about a thousandth of a core.
_SYNC_ALLOWANCE = 0.06
_MIRROR_SECONDS, _MIRROR_ALLOWANCE = 300.0, 0.3
_LONGEST_COMMIT_RETRY = 10.0
_JOB_CHECK_SECONDS = 20.0
_OUTBOX_SECONDS = 3.0
_STOP_TIMEOUT_SECONDS = 20.0
_log = logging.getLogger("vaultsync")


def run_agent(vault: Vault, settings: AgentSettings, stop: threading.Event) -> None:
    """Returns once `stop` is set and the last edits are committed."""
    repo = Repository(vault.root)
    share_one_heap()
    with sole_agent(repo) as presence:
        _Agent(vault, repo, settings, presence, stop).run()


class _Agent:
    def __init__(
        self,
        vault: Vault,
        repo: Repository,
        settings: AgentSettings,
        presence: Presence,
        stop: threading.Event,
    ) -> None:
        self._vault, self._repo, self._settings = vault, repo, settings
        self._presence, self._stop, self._activity = presence, stop, Activity()
        self._saves = RecentSaves(settings.settle_seconds)
        self._logged: dict[str, set[Problem]] = {}
        self._whole_sync_pace = Pace(settings.sync_seconds, _SYNC_ALLOWANCE)
        self._mirror_pace = Pace(_MIRROR_SECONDS, _MIRROR_ALLOWANCE)
        self._needs_whole_sync = self._needs_mirror = True
        thread, rescan = partial(RepeatingThread, report=self._report), settings.rescan_seconds
        self._upkeep = IndexUpkeep(vault, self._activity, self._report, rescan, stop)
        self._commit = thread(
            "commit",
            self._commit_edits,
            every=rescan,
            allowance=SCAN_ALLOWANCE,
            longest_retry=_LONGEST_COMMIT_RETRY,
        )
        self._sync = thread(
            "sync", self._sync_if_needed, every=settings.sync_seconds, wakes_after_failure=False
        )
        self._jobs = thread(
            "schedule", self._run_jobs, every=_JOB_CHECK_SECONDS, wakes_after_failure=False
        )
        self._outbox = thread("outbox", self._send_wake_ups, every=_OUTBOX_SECONDS)
        self._threads = (self._commit, self._sync, self._jobs, self._outbox)

    def run(self) -> None:
        repo = self._repo
        with self._answering(), ExitStack() as stack:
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
                    self._upkeep.changed([*paths, *settled])
                    self._needs_mirror = True
                if settled:
                    self._commit.wake()

    def _answering(self) -> AbstractContextManager[None]:
        try:
            listener = protocol.listen(self._repo.agent_dir)
        except OSError as error:
            _log.warning("No socket could be opened (%s), so commands do their own work.", error)
            return nullcontext()
        return serve_socket(self._vault, listener, self._repo.agent_dir, self._activity)

    def _start(self) -> None:
        for thread in self._threads:
            thread.start()
        self._upkeep.start()
        self._upkeep.rescan()
        self._commit.wake()
        _log.info("Watching %s", self._vault.root)

    def _shut_down(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.stop()
        self._upkeep.stop()
        for thread in self._threads:
            thread.join(_STOP_TIMEOUT_SECONDS)
        self._saves = RecentSaves(0)
        if self._presence.is_intact():
            self._commit.attempt()
        _log.info("Stopped")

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
        self._needs_whole_sync = True
        self._sync.wake()
        # A git lock or a merge ends without any file being saved, so the commit must be retried.
        return not any(
            problem.kind.startswith(("git-", "held-commit")) for problem in result.problems
        )

    def _sync_if_needed(self) -> bool:
        """A whole sync looks at every file, so in a large vault one is run less often while no file
        is saved. The remote is still asked for news as often as ever."""
        may_wait = self._whole_sync_pace.is_resting() and not self._needs_whole_sync
        if may_wait and is_level_with_remote(self._repo, self._stop):
            return True
        self._needs_whole_sync = is_done = False
        try:
            with self._whole_sync_pace.measuring():
                is_done = self._sync_remote()
        finally:
            if not is_done:
                self._needs_whole_sync = True
        return is_done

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
            if job != "mirror":
                self._run_job(job)
            # With no file saved, only the time can change a view, so a costly run may wait.
            elif self._needs_mirror or not self._mirror_pace.is_resting():
                self._needs_mirror = False
                with self._mirror_pace.measuring():
                    self._run_job(job)

    def _run_job(self, job: str) -> None:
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
