"""One sync: commit, fetch, merge, push. The vault lock is never held while the network is used."""

import random
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from vaultsync import clock
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.privacy.audience import is_under
from vaultsync.privacy.secrets import find_secrets
from vaultsync.settings.config import Settings
from vaultsync.settings.schema import SettingsError
from vaultsync.store.files import load_settings
from vaultsync.store.git import git_locks, objects, packing
from vaultsync.store.git.git_locks import current_branch, obstacles
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository
from vaultsync.store.writes import checkout
from vaultsync.store.writes.advance import BranchMovedError, advance
from vaultsync.store.writes.vault_lock import vault_locked
from vaultsync.sync import deletions, sync_status
from vaultsync.sync.edit_commit import commit_while_locked
from vaultsync.sync.remote import Remote, SyncError, Upstream, remote_name
from vaultsync.sync.sync_status import blocked_problems
from vaultsync.sync.tree_merge import Merger, merge_commits

_PUSHES = 8
_PATIENCE_SECONDS = 120
_STOPPING = ("git-lock", "git-busy", deletions.KIND)


@dataclass(frozen=True)
class Synced:
    """`committed` and `received` are paths: edits committed here, and files changed on disk.

    `remote` is the remote's name, if there is one. `ok` is false if any problem is an error.
    """

    ok: bool
    committed: list[str]
    received: list[str]
    pushed: bool
    remote: str | None
    offline: bool
    problems: list[Problem]


def sync(
    repo: Repository,
    settings: Settings,
    *,
    actor: str,
    unsettled: Collection[str] = (),
    allow_deletions: bool = False,
    after_merge: Callable[[list[str]], None] | None = None,
    stop: threading.Event | None = None,
    merger: Merger | None = None,
) -> Synced:
    """`after_merge` is given the paths received, with the vault unlocked, before each push.

    Failures come back as problems, which `status` shows until a sync succeeds.
    """
    settings.require_known_format()
    stop = stop or threading.Event()
    cycle = _Cycle(repo, settings, actor, unsettled, allow_deletions, after_merge, stop, merger)
    failures: list[Problem] = []
    with _sole_sync(repo, stop) as is_sole:
        try:
            with os_errors_explained():
                if is_sole:
                    cycle.run()
        except (SyncError, SettingsError) as error:
            failures.append(error.problem)
        except VaultError as error:
            cause, _, remedy = str(error).partition(". ")
            failures.append(Problem("sync", f"{cause}.", remedy))
        if not stop.is_set():
            with suppress(OSError):
                lasting = (failure for failure in failures if failure.kind != "settings")
                sync_status.update_sync_state(repo, failures=tuple(lasting))
    problems = [*failures, *cycle.left_out, *cycle.notices, *blocked_problems(repo)]
    return Synced(
        ok=not stop.is_set() and all(problem.level != "error" for problem in problems),
        committed=sorted(cycle.committed),
        received=sorted(cycle.received),
        pushed=cycle.pushed,
        remote=cycle.remote,
        offline=any(problem.kind == "offline" for problem in failures),
        problems=problems,
    )


@contextmanager
def _sole_sync(repo: Repository, stop: threading.Event) -> Iterator[bool]:
    """Waits for a sync that is under way. False if `stop` came first."""
    lock = FileLock(repo.state_dir / "sync.lock")
    with os_errors_explained():
        for _ in range(10 * _PATIENCE_SECONDS):
            with suppress(Timeout):
                lock.acquire(timeout=0.1, poll_interval=0.01)
            if lock.is_locked or stop.is_set():
                break
        else:
            raise VaultError(
                f"Another sync of {repo.root} has been running for {_PATIENCE_SECONDS} seconds. "
                "Wait for it, then try again."
            )
    try:
        yield lock.is_locked
    finally:
        lock.release()


class _Cycle:
    def __init__(
        self,
        repo: Repository,
        settings: Settings,
        actor: str,
        unsettled: Collection[str],
        allow_deletions: bool,
        after_merge: Callable[[list[str]], None] | None,
        stop: threading.Event,
        merger: Merger | None,
    ) -> None:
        self._repo, self._settings, self._actor = repo, settings, actor
        self._unsettled, self._allow_deletions = unsettled, allow_deletions
        self._after_merge, self._stop, self._merger = after_merge, stop, merger
        self.committed: set[str] = set()
        self.received: set[str] = set()
        self.left_out: list[Problem] = []
        self.notices: list[Problem] = []
        self.pushed = False
        self.remote: str | None = None

    def run(self) -> None:
        repo = self._repo
        git_locks.clear_claim(repo, "remote")
        with vault_locked(repo):
            if checkout.load_blocked(repo) and not obstacles(repo) and (head := repo.head()):
                self.received.update(advance(repo, self._settings, head, head, checks_out=True))
            may_go_on = self._commit()
            current = current_branch(repo)
        self.remote = remote_name(repo, current)
        if may_go_on and current and self.remote:
            self._exchange(Upstream(Remote(repo, self.remote, self._stop), current), current)

    def _commit(self) -> bool:
        """Says whether the sync may go on."""
        done = commit_while_locked(
            self._repo, self._settings, self._actor, self._unsettled, self._allow_deletions
        )
        self.committed.update(done.paths)
        self.left_out = done.problems
        return not any(problem.kind in _STOPPING for problem in done.problems)

    def _exchange(self, upstream: Upstream, current: str) -> None:
        repo, refusal, refused_at = self._repo, None, []
        for attempt in range(_PUSHES):
            upstream.fetch()
            # With nothing new on the remote, it was not another device that got in first.
            if refusal and refused_at[-2:] == [upstream.tip] * 2:
                break
            try:
                if upstream.tip and not self._merge(upstream, upstream.tip, current):
                    return
            except BranchMovedError:
                continue
            head = repo.git.line("rev-parse", "-q", "--verify", f"refs/heads/{current}", ok=(0, 1))
            if head and head != upstream.tip:
                self._require_few_deletions(upstream.tip, head)
                if refusal := upstream.push(head):
                    refused_at.append(upstream.tip)
                    self._stop.wait(random.uniform(0, 0.05 * 2**attempt))
                    continue
                self.pushed = True
            sync_status.update_sync_state(repo, seen=upstream.tip, allowed=None)
            return
        raise refusal or VaultError("git keeps moving the branch. Sync when it has finished.")

    def _merge(self, upstream: Upstream, tip: str, current: str) -> bool:
        """Says whether the sync may go on."""
        repo, name = self._repo, f"{upstream.remote.name}/{upstream.branch}"
        self.notices += _rewrite_warnings(repo, sync_status.load_sync_state(repo).seen, tip, name)
        if objects.is_ancestor(repo, tip, "HEAD"):
            return True
        upstream.remote.check_stop()
        with vault_locked(repo):
            if current_branch(repo) != current:
                raise VaultError("git left the branch during the sync. Sync again.")
            # What was saved during the fetch merges best as a commit, renames included.
            self._settings = load_settings(repo.root)
            self._settle_episodes_changed_by(tip)
            if not self._commit():
                return False
            changed = _merge_fetched(
                repo, self._settings, tip, name, self._actor, self._allow_deletions, self._merger
            )
            self.received.update(changed)
            sync_status.update_sync_state(repo, seen=tip)
        self._settings = load_settings(repo.root)
        self._settings.require_known_format()
        if changed and self._after_merge:
            self._after_merge(changed)
        return True

    def _settle_episodes_changed_by(self, tip: str) -> None:
        """Only between commits does a merge tell the turns added here from those deleted there."""
        if episodes := {p for p in self._unsettled if is_under(p, self._settings.layout.episodes)}:
            changed = self._repo.git.fields(
                *("log", "-z", "--format=", "--name-only", "--no-renames", "--full-history"),
                *("--ignore-missing", tip, "^HEAD", "--", *episodes),
            )
            self._unsettled = set(self._unsettled).difference(changed)

    def _require_few_deletions(self, tip: str | None, head: str) -> None:
        """Catches what was committed with git, or a few files at a time."""
        repo = self._repo
        if self._allow_deletions:
            sync_status.update_sync_state(repo, allowed=head)
        elif share := deletions.share_wiped(repo, self._settings, tip, head):
            allowed = sync_status.load_sync_state(repo).allowed
            is_known = allowed and objects.is_ancestor(repo, allowed, head)
            if not is_known or deletions.share_wiped(repo, self._settings, allowed, head):
                undo = "undo those commits with `git revert`"
                raise SyncError(deletions.stopped("The commits made here", share, undo))


def _merge_fetched(
    repo: Repository,
    settings: Settings,
    tip: str,
    name: str,
    actor: str,
    allow_deletions: bool,
    merger: Merger | None = None,
) -> list[str]:
    """Gives the paths that changed on disk."""
    head = repo.head()
    _require_safe_paths(repo, tip, name)
    new = tip
    if head and not objects.is_ancestor(repo, head, tip):
        tree = merge_commits(repo, settings, head, tip, merger)
        when = clock.now(settings.timezone)
        new = objects.new_commit(repo, tree, [head, tip], f"sync: merge {name}", actor, when)
    if not allow_deletions and (share := deletions.share_wiped(repo, settings, head, new)):
        undo = "undo it on the device that did it, with `git revert`, and sync there"
        raise SyncError(deletions.stopped(f"The changes on {name}", share, undo))
    changed = advance(repo, settings, head, new, checks_out=True)
    packing.pack_if_due(repo)
    return changed


def _require_safe_paths(repo: Repository, tip: str, name: str) -> None:
    """git's own test, which knows the spellings that macOS and Windows take for `.git`."""
    strictly = ("-c", "core.protectHFS=true", "-c", "core.protectNTFS=true")
    with git_locks.scratch_folder(repo) as folder:
        try:
            objects.run_on_index(repo, folder / "index", *strictly, "read-tree", tip)
        except GitError as error:
            if "invalid path" not in error.reason.lower():
                raise
            message = f"{name} holds a path that leaves the vault or enters .git: {error.reason}."
            remedy = "Nothing was merged. Remove it there, and find out who put it there."
            raise SyncError(Problem("sync", message, remedy)) from error


def _rewrite_warnings(repo: Repository, seen: str | None, tip: str, name: str) -> list[Problem]:
    """Says so if the remote has dropped commits, which a sync puts back.

    Raises if they hold a secret, since getting rid of it is the likely reason.
    """
    if (
        not seen
        or objects.is_ancestor(repo, seen, tip)
        or not objects.is_ancestor(repo, seen, "HEAD")
    ):
        return []
    log = ("log", "--format=", "--patch", "--unified=0", "--no-color", "--no-ext-diff")
    patch = repo.git.run(*log, "--no-textconv", f"{tip}..{seen}").decode(errors="replace")
    if find_secrets("\n".join(x[1:] for x in patch.split("\n") if x.startswith("+"))):
        message = f"The history of {name} was rewritten, and a sync would put a secret back in it."
        remedy = f"Drop the old commits here too: `git rebase --onto {name} {seen[:12]}`."
        raise SyncError(Problem("rewritten", message, remedy))
    message = f"The history of {name} was rewritten. What it had dropped is merged back in."
    remedy = "To drop commits for good, clone the vault afresh on every device."
    return [Problem("rewritten", message, remedy, level="warning")]
