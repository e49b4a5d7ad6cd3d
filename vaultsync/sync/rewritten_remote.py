"""Notices that the remote has dropped commits with no record of an erase, and asks what to do."""

from dataclasses import dataclass
from typing import Literal

from vaultsync import clock
from vaultsync.errors import Problem
from vaultsync.store.files import load_settings
from vaultsync.store.git import objects
from vaultsync.store.repository import Repository
from vaultsync.store.writes.advance import BranchMovedError, advance
from vaultsync.sync.erasing.commits import read_commits, shared_with_head
from vaultsync.sync.erasing.record import commit_records, erases_in
from vaultsync.sync.erasing.this_device import update_refs
from vaultsync.sync.remote import SyncError, Upstream
from vaultsync.sync.sync_status import load_sync_state, update_sync_state
from vaultsync.sync.tree_merge import Merger, merge_commits
from vaultsync.sync.unsent import place_of

OnRewrite = Literal["ask", "accept", "restore"]


def remember_shared(repo: Repository, upstream: Upstream) -> None:
    """Call it before a fetch. It notes what git's own clone, pull or push has exchanged."""
    state, name = load_sync_state(repo), f"{upstream.remote.name}/{upstream.branch}"
    seen, tracking = state.seen if state.branch in ("", name) else None, f"refs/remotes/{name}"
    update_sync_state(repo, seen=seen, branch=name if upstream.branch else "")
    if not upstream.branch or (tip := repo.git.resolve(tracking)) in (None, seen):
        return
    # The reflog knows the fork point even if git has fetched the rewritten history already.
    fork = repo.git.line("merge-base", "--fork-point", tracking, "HEAD", ok=(0, 1, 128))
    shared = fork or shared_with_head(repo, tip)
    if shared and not (seen and objects.is_ancestor(repo, shared, seen)):
        update_sync_state(repo, seen=shared)


@dataclass(frozen=True)
class Rewrite:
    """`shared` is the last commit here that the remote once had. `tip` no longer has it."""

    repo: Repository
    name: str
    shared: str
    tip: str

    def question(self) -> SyncError:
        message = (
            f"The history of {self.name} was rewritten, with no record of an erase. "
            "Sync has stopped, and has changed nothing."
        )
        remedy = (
            "If that was meant, as in a purge, run `vaultsync sync --rewritten accept`: it takes "
            "that history and adds this device's unsent work. If it was an accident, run "
            "`vaultsync sync --rewritten restore`: it sends back all that was dropped."
        )
        return SyncError(Problem("rewritten", message, remedy))

    def accept(self, actor: str, merger: Merger | None) -> tuple[list[str], Problem]:
        """Returns the paths that changed on disk, and a notice. The caller holds the vault lock."""
        repo, settings = self.repo, load_settings(self.repo.root)
        if not (head := repo.head()):
            raise BranchMovedError("git left the branch during the sync. Sync again.")
        now = clock.now(settings.timezone)
        theirs = repo.git.line("rev-parse", f"{self.tip}^{{tree}}")
        # Taken as one change since the shared commit, the rewrite merges like any other.
        change = objects.new_commit(repo, theirs, [self.shared], "rewrite", actor, now)
        new = self.tip
        if (tree := merge_commits(repo, settings, head, change, merger)) != theirs:
            subject = f"sync: add unsent work to the rewritten {self.name}"
            new = objects.new_commit(repo, tree, [new], subject, actor, now)
        kept = erases_in(repo, new)
        if lost := {id: text for id, text in erases_in(repo, head).items() if id not in kept}:
            new = commit_records(repo, settings, actor, new, lost)
        backup = f"before-rewrite-{head[:8]}"
        update_refs(repo, [f"update refs/heads/{backup} {head}"])
        changed = advance(repo, settings, head, new, checks_out=True)
        message = f"This device's old history is kept in the branch {backup}, which is never sent."
        remedy = f"Once you miss nothing, delete it with `git branch -D {backup}`."
        return changed, Problem("rewritten", message, remedy, level="warning")


def find_rewrite(repo: Repository, upstream: Upstream) -> Rewrite | None:
    """Call it after a fetch."""
    state, tip = load_sync_state(repo), upstream.tip
    name, place = f"{upstream.remote.name}/{upstream.branch}", place_of(repo, upstream.remote.name)
    shared = shared_with_head(repo, state.seen) if tip and state.seen != tip else None
    if tip and shared and _is_dropped(repo, shared, tip):
        if state.place in ("", place) or _has_lookalikes(repo, shared, tip):
            return Rewrite(repo, name, shared, tip)
        update_sync_state(repo, seen=tip)
    update_sync_state(repo, branch=name, place=place)
    return None


def _has_lookalikes(repo: Repository, ours: str, theirs: str) -> bool:
    """At a new address, this tells a purged copy from another vault or a mirror that is behind."""
    dropped = read_commits(repo, [ours, f"^{theirs}"])
    # Two vaults that a script sets up have the same first commit, to the second.
    marks = {(commit.time, commit.message) for commit in dropped if commit.parents}
    return any((c.time, c.message) in marks for c in read_commits(repo, [theirs, f"^{ours}"]))


def _is_dropped(repo: Repository, shared: str, tip: str) -> bool:
    """An erase on either side explains new ids, but not a commit that is missing."""
    if objects.is_ancestor(repo, shared, tip):
        return False
    if len({frozenset(erases_in(repo, commit)) for commit in (shared, tip, "HEAD")}) == 1:
        return True
    (last,) = read_commits(repo, [f"{shared}^!"])
    return all(commit.identity != last.identity for commit in read_commits(repo, [tip]))
