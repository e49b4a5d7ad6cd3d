"""One sync: commit, fetch, merge, push. The vault lock is never held while the network is used."""

import random
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from filelock import FileLock, Timeout

from vaultsync import clock
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.privacy.audience import is_under
from vaultsync.settings.config import Settings
from vaultsync.settings.schema import SettingsError
from vaultsync.store.files import load_settings
from vaultsync.store.git import git_locks, objects, packing
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository
from vaultsync.store.writes import checkout
from vaultsync.store.writes.advance import BranchMovedError, advance
from vaultsync.store.writes.vault_lock import vault_locked
from vaultsync.sync.deletions import MASS_DELETION, mass_deletion_between, mass_deletion_problem
from vaultsync.sync.edit_commit import commit_while_locked
from vaultsync.sync.erasing import erase_state
from vaultsync.sync.erasing.eraser import Eraser
from vaultsync.sync.outgoing import OnSecrets, check_outgoing, held_problem, mask_commits
from vaultsync.sync.remote import Remote, SyncError, Upstream, remote_name
from vaultsync.sync.rewritten_remote import OnRewrite, find_rewrite, remember_shared
from vaultsync.sync.sync_status import blocked_problems, load_sync_state, update_sync_state
from vaultsync.sync.tree_merge import Merger, merge_commits

_PUSHES = 8
_PATIENCE_SECONDS = 120
_STOPPING = ("git-lock", "git-busy", MASS_DELETION)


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


@dataclass
class SyncCycle:
    """One sync. `unsettled` names files and folders that are still being written.

    `after_merge` is called with the paths received, with the vault unlocked, before each push.
    """

    repo: Repository
    settings: Settings
    actor: str
    unsettled: Collection[str] = ()
    allow_deletions: bool = False
    after_merge: Callable[[list[str]], None] | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    merger: Merger | None = None
    secrets: OnSecrets = "hold"
    rewritten: OnRewrite = "ask"

    def __post_init__(self) -> None:
        self._committed: set[str] = set()
        self._received: set[str] = set()
        self._left_out: list[Problem] = []
        self._warnings: list[Problem] = []
        self._pushed = False
        self._remote: str | None = None
        self._eraser = Eraser(self.repo, self.actor, self._vet_rewrite, self._received)

    def run(self) -> Synced:
        """Failures come back as problems, which `status` shows until a sync succeeds.

        The result of a second run also has the paths, the push and the warnings of the first.
        """
        self.settings.require_known_format()
        failures: list[Problem] = []
        with _sole_sync(self.repo, self.stop) as is_sole:
            try:
                with os_errors_explained():
                    if is_sole:
                        self._commit_and_exchange()
            except (SyncError, SettingsError) as error:
                failures.append(error.problem)
            except VaultError as error:
                cause, _, remedy = str(error).partition(". ")
                failures.append(Problem("sync", f"{cause}.", remedy))
            if not self.stop.is_set():
                with suppress(OSError):
                    lasting = (failure for failure in failures if failure.kind != "settings")
                    update_sync_state(self.repo, failures=tuple(lasting))
        problems = [*failures, *self._left_out, *self._warnings, *blocked_problems(self.repo)]
        problems += erase_state.problems(self.repo)
        return Synced(
            ok=not self.stop.is_set() and all(problem.level != "error" for problem in problems),
            committed=sorted(self._committed),
            received=sorted(self._received),
            pushed=self._pushed,
            remote=self._remote,
            offline=any(problem.kind == "offline" for problem in failures),
            problems=problems,
        )

    def _commit_and_exchange(self) -> None:
        repo = self.repo
        git_locks.clear_claim(repo, "remote")
        with vault_locked(repo):
            # What blocked a file in an earlier sync may be out of the way by now.
            if (
                checkout.load_blocked(repo)
                and not git_locks.obstacles(repo)
                and (head := repo.head())
            ):
                self._received.update(advance(repo, self.settings, head, head, checks_out=True))
            may_go_on = self._commit()
            branch = repo.branch()
        self._remote = remote_name(repo, branch)
        if may_go_on and self._eraser.finish_begun(bool(self._remote)) and self.after_merge:
            self.after_merge(sorted(self._received))
        if may_go_on and branch and self._remote:
            self._exchange(Upstream(Remote(repo, self._remote, self.stop), branch), branch)

    def _commit(self) -> bool:
        """Returns whether the sync may go on."""
        result = commit_while_locked(
            self.repo, self.settings, self.actor, self.unsettled, self.allow_deletions
        )
        self._committed.update(result.paths)
        self._left_out = result.problems
        return not any(problem.kind in _STOPPING for problem in result.problems)

    def _exchange(self, upstream: Upstream, branch: str) -> None:
        """Fetches, merges and pushes, and starts again if another device pushed first."""
        refusal, refused_at = None, []
        for attempt in range(_PUSHES):
            self._fetch(upstream)
            # With nothing new on the remote, it was not another device that got in first.
            if refusal and refused_at[-2:] == [upstream.tip] * 2:
                break
            try:
                if upstream.tip and not self._merge(upstream, upstream.tip, branch):
                    return
            except BranchMovedError:
                continue
            head = self.repo.git.resolve(f"refs/heads/{branch}")
            if head and head != upstream.tip:
                self._require_few_deletions(upstream.tip, head)
                head = self._without_secrets(upstream, branch, head)
                if refusal := self._eraser.push(upstream, head):
                    refused_at.append(upstream.tip)
                    self.stop.wait(random.uniform(0, 0.05 * 2**attempt))
                    continue
                self._pushed = True
            update_sync_state(self.repo, seen=upstream.tip, allowed=None)
            self._eraser.finish_exchange(upstream)
            return
        raise refusal or VaultError("git keeps moving the branch. Sync when it has finished.")

    def _fetch(self, upstream: Upstream) -> None:
        """Fetches, and deals with a history that was rewritten on either side."""
        if self._eraser.is_prepared(upstream):
            return
        remember_shared(self.repo, upstream)
        upstream.fetch()
        if rewrite := find_rewrite(self.repo, upstream):
            if self.rewritten == "ask":
                raise rewrite.question()
            if self.rewritten == "accept":
                with vault_locked(self.repo):
                    _require_safe_paths(self.repo, rewrite.tip, rewrite.name)
                    changed, notice = rewrite.accept(self.actor, self.merger)
                self._received.update(changed)
                self._warnings.append(notice)
                self._after_receiving(changed)
            update_sync_state(self.repo, seen=rewrite.tip)
        self._eraser.reconcile(upstream)

    def _vet_rewrite(self, old: str, new: str) -> None:
        _require_safe_paths(self.repo, new, "The rewritten history")
        size = mass_deletion_between(self.repo, self.settings, old, new)
        if size and not self.allow_deletions:
            undo = "copy this vault's folder to a safe place first"
            raise SyncError(mass_deletion_problem("Another device's erase", size, undo))

    def _merge(self, upstream: Upstream, tip: str, branch: str) -> bool:
        """Returns whether the sync may go on."""
        repo, name = self.repo, f"{upstream.remote.name}/{upstream.branch}"
        if objects.is_ancestor(repo, tip, "HEAD"):
            return True
        upstream.remote.check_stop()
        with vault_locked(repo):
            if repo.branch() != branch:
                raise VaultError("git left the branch during the sync. Sync again.")
            # What was saved during the fetch merges best as a commit, renames included.
            self.settings = load_settings(repo.root)
            self._stop_waiting_for_episodes(tip)
            if not self._commit():
                return False
            changed = self._advance_to_merge(tip, name)
            self._received.update(changed)
            update_sync_state(repo, seen=tip)
        self._after_receiving(changed)
        return True

    def _after_receiving(self, changed: list[str]) -> None:
        self.settings = load_settings(self.repo.root)
        self.settings.require_known_format()
        if changed and self.after_merge:
            self.after_merge(changed)

    def _stop_waiting_for_episodes(self, tip: str) -> None:
        """Lets the unsettled episodes that `tip` changes be committed now.

        Only a merge of commits can tell the turns added here from those deleted there.
        """
        if episodes := {p for p in self.unsettled if is_under(p, self.settings.layout.episodes)}:
            changed = self.repo.git.fields(
                *("log", "-z", "--format=", "--name-only", "--no-renames", "--full-history"),
                *("--ignore-missing", tip, "^HEAD", "--", *episodes),
            )
            self.unsettled = set(self.unsettled).difference(changed)

    def _advance_to_merge(self, tip: str, name: str) -> list[str]:
        """Merges `tip`, unless that would do harm. Returns the paths that changed on disk."""
        repo, settings, head = self.repo, self.settings, self.repo.head()
        _require_safe_paths(repo, tip, name)
        new = tip
        if head and not objects.is_ancestor(repo, head, tip):
            tree = merge_commits(repo, settings, head, tip, self.merger)
            subject, when = f"sync: merge {name}", clock.now(settings.timezone)
            new = objects.new_commit(repo, tree, [head, tip], subject, self.actor, when)
        if not self.allow_deletions and (size := mass_deletion_between(repo, settings, head, new)):
            undo = "undo it on the device that did it, with `git revert`, and sync there"
            raise SyncError(mass_deletion_problem(f"The changes on {name}", size, undo))
        changed = advance(repo, settings, head, new, checks_out=True)
        packing.pack_if_due(repo)
        return changed

    def _without_secrets(self, upstream: Upstream, branch: str, head: str) -> str:
        """Returns the commit to push: `head`, or its masked copy. Raises if it is held back."""
        if self.secrets == "send" or self.settings.rules.level_of("secrets") != "error":
            return head
        repo, remote = self.repo, upstream.remote
        outgoing = check_outgoing(repo, head, upstream.sent, remote.check_stop)
        if outgoing.leaks and self.secrets == "mask":
            with vault_locked(repo):
                if repo.branch() != branch or git_locks.obstacles(repo):
                    raise VaultError("git is at work in the vault. Sync when it has finished.")
                # What was written since the check goes along.
                newest = repo.head() or head
                outgoing = check_outgoing(repo, newest, upstream.sent, remote.check_stop)
                head = mask_commits(repo, outgoing)
                advance(repo, self.settings, newest, head, checks_out=False)
                # The files on disk are as they were. This reports those that still have a secret.
                self._commit()
                head = repo.head() or head
            outgoing = check_outgoing(repo, head, upstream.sent, remote.check_stop)
        if outgoing.leaks:
            raise SyncError(held_problem(outgoing.leaks, remote.name))
        return head

    def _require_few_deletions(self, tip: str | None, head: str) -> None:
        """Catches deletions that were committed with git, or a few files at a time."""
        if self.allow_deletions:
            update_sync_state(self.repo, allowed=head)
        elif size := mass_deletion_between(self.repo, self.settings, tip, head):
            allowed = load_sync_state(self.repo).allowed
            is_known = allowed and objects.is_ancestor(self.repo, allowed, head)
            if not is_known or mass_deletion_between(self.repo, self.settings, allowed, head):
                undo = "undo those commits with `git revert`"
                raise SyncError(mass_deletion_problem("The commits made here", size, undo))


def is_level_with_remote(repo: Repository, stop: threading.Event) -> bool:
    """Is there no remote, or is its branch at this one's commit? It looks at no file.

    Any failure gives False, and is left to a sync to explain.
    """
    with suppress(VaultError, OSError), _sole_sync(repo, stop):
        branch = repo.branch()
        if not (branch and (name := remote_name(repo, branch))):
            return True
        upstream = Upstream(Remote(repo, name, stop), branch)
        listed = upstream.remote.run("ls-remote", "--", name, f"refs/heads/{upstream.branch}")
        return listed.stdout.split()[:1] == [repo.head()]
    return False


@contextmanager
def _sole_sync(repo: Repository, stop: threading.Event) -> Iterator[bool]:
    """Waits for a sync that is under way. Yields False if `stop` came first."""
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


def _require_safe_paths(repo: Repository, tip: str, name: str) -> None:
    """Uses git's own test, which knows the spellings that macOS and Windows take for `.git`."""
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
