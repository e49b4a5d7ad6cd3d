"""The part of a sync that carries out erases, this device's own and those of others.

After `fetch`, the upstream's tip is a clean version of the remote's, and this device's history
joins up with it. So the sync merges and pushes as ever, only with a lease.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from vaultsync.errors import Problem, VaultError
from vaultsync.store.files import load_settings
from vaultsync.store.git import git_locks, packing
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository
from vaultsync.store.writes.advance import advance, finish_advance
from vaultsync.store.writes.vault_lock import vault_locked
from vaultsync.sync.erasing import erase_state, record, this_device
from vaultsync.sync.erasing.commits import commit_graph, fingerprint, shared_with_head
from vaultsync.sync.erasing.erase_state import load_erase_state, update_erase_state
from vaultsync.sync.erasing.record import Cleaner, erases_in
from vaultsync.sync.erasing.rewrite import require_rewritable, rewrite, why_not_rewritable
from vaultsync.sync.remote import SyncError, Upstream, bare_git

# The remote's branches and tags wait here, cleaned, until they are pushed.
_COPIES = "refs/vaultsync/remote/"
_KINDS = ("heads", "tags")


@dataclass
class Eraser:
    """`vet` raises if the branch must not move from the first commit to the second.

    `changed` collects the paths that changed on disk.
    """

    repo: Repository
    actor: str
    vet: Callable[[str, str], None]
    changed: set[str] = field(default_factory=set)

    def finish_begun(self, has_remote: bool) -> bool:
        """Carries out here the erases that were confirmed here. Returns whether there were any."""
        repo = self.repo
        if not (begun := erase_state.begun(repo)):
            if not has_remote:
                update_erase_state(repo, is_owed=False)
            return False
        with self._locked() as head:
            settings, cleaner = load_settings(repo.root), Cleaner(repo, begun)
            made = rewrite(repo, this_device.tips_of(repo), cleaner)
            new = made.new_ids.get(head, head)
            if ids := begun.keys() - erases_in(repo, new).keys():
                records = {id: record.with_firsts(begun[id], made.firsts) for id in ids}
                new = record.commit_records(repo, settings, self.actor, new, records)
            self.changed.update(
                this_device.move_to(repo, settings, cleaner, made.new_ids, (head, new))
            )
            this_device.delete_old_history(repo)
            done = sorted({*load_erase_state(repo).done, *begun})
            update_erase_state(repo, done=done, is_owed=has_remote, leases={})
            for id in begun:
                erase_state.end(repo, id)
        return True

    def is_prepared(self, upstream: Upstream) -> bool:
        """Is the remote as it was when it refused? A fetch would only bring the text back."""
        leases = load_erase_state(self.repo).leases
        tip = leases and self.repo.git.resolve(f"{_COPIES}heads/{upstream.branch}")
        if tip and _listing(upstream) == leases:
            upstream.tip, upstream.sent = tip, [tip]
            return True
        update_erase_state(self.repo, leases={})
        return False

    def reconcile(self, upstream: Upstream) -> None:
        """Applies to each side the erases that it lacks. The upstream has just been fetched."""
        repo, state = self.repo, load_erase_state(self.repo)
        here, there = erases_in(repo, repo.head()), erases_in(repo, upstream.tip)
        if not (records := here | there) or not repo.head():
            return
        leases: dict[str, str] = {}
        if upstream.tip:
            news = [upstream.tip, *([f"^{state.checked}"] if state.checked else [])]
            # A record that the remote once had was deleted there in an ordinary commit.
            once_there = erases_in(repo, shared_with_head(repo, upstream.tip))
            unsent = here.keys() - there.keys() - once_there.keys()
            if due := self._due(records, unsent, news):
                leases = self._clean_remote(upstream, records, due, is_recorded=bool(unsent))
        lacking = {*(state.applying or ()), *(there.keys() - here.keys() - set(state.done))}
        others = [*this_device.tips_of(repo), *([f"^{upstream.tip}"] if upstream.tip else [])]
        due = self._due(records, lacking, others)
        state = load_erase_state(repo)
        # With nothing due, git may still hold old objects, as after a reset by hand.
        is_new = records.keys() - set(state.done) and not why_not_rewritable(repo)
        if due or state.applying is not None or is_new:
            self._follow(upstream, due)
            done = sorted({*state.done, *records})
            update_erase_state(repo, applying=None, done=done, leases=leases)
        update_erase_state(repo, checked=upstream.tip)

    def push(self, upstream: Upstream, head: str) -> SyncError | None:
        """Like `Upstream.push`. The branch goes last, since its record says that all is done."""
        leases = load_erase_state(self.repo).leases
        copies = _copies(self.repo) if leases else {}
        own = f"refs/heads/{upstream.branch}"
        stale = {ref: old for ref, old in leases.items() if copies.get(ref, old) != old}
        refusal = None
        if others := {ref: copies[ref] for ref in stale if ref != own}:
            refusal = upstream.send(others, stale)
        if not (refusal := refusal or upstream.push(head, stale.get(own))) or not stale:
            return refusal
        name = upstream.remote.name
        message = f"{name} refused the forced push that erases. {refusal.problem.message}"
        remedy = "Allow forced pushes there for a moment, and sync. Nothing is sent until then."
        return SyncError(Problem("erase", message, remedy))

    def finish_exchange(self, upstream: Upstream) -> None:
        """Call it once the remote has all that this device has."""
        if not load_erase_state(self.repo).is_owed:
            return
        if folder := upstream.bare_folder():
            # A folder has no operator who would ever do this.
            with suppress(GitError, OSError):
                bare_git(folder).run("reflog", "expire", "--expire=now", "--all")
                packing.prune(bare_git(folder), folder / "objects")
        with vault_locked(self.repo):
            self._drop_copies()
            update_erase_state(self.repo, is_owed=False, leases={})

    def _due(
        self, records: Mapping[str, str], lacking: set[str], revisions: Iterable[str]
    ) -> dict[str, str]:
        """The erases to apply: those that are lacking, or all if an old history has come back."""
        firsts = record.firsts_in(text for id, text in records.items() if id not in lacking)
        is_back = not firsts.isdisjoint(map(fingerprint, commit_graph(self.repo, revisions)))
        return {id: text for id, text in records.items() if is_back or id in lacking}

    def _clean_remote(
        self,
        upstream: Upstream,
        records: Mapping[str, str],
        due: Mapping[str, str],
        is_recorded: bool,
    ) -> dict[str, str]:
        """Makes clean copies of the remote's refs, and returns what those refs hold there."""
        repo, cleaner = self.repo, Cleaner(self.repo, due)
        update_erase_state(repo, is_owed=True, applying=load_erase_state(repo).applying or [])
        with vault_locked(repo):
            self._drop_copies()
        upstream.fetch_refs([f"+refs/{kind}/*:{_COPIES}{kind}/*" for kind in _KINDS])
        with self._locked() as head:
            leases, own = _copies(repo), f"heads/{upstream.branch}"
            # If another device has pushed between the two fetches, the lease fails.
            leases[f"refs/{own}"] = upstream.tip or ""
            this_device.update_refs(repo, [f"update {_COPIES}{own} {upstream.tip}"])
            made = rewrite(repo, leases.values(), cleaner)
            this_device.move_refs(repo, this_device.refs_of(repo, _COPIES), made.new_ids, cleaner)
            upstream.tip = repo.git.resolve(_COPIES + own)
            # Other devices follow a rewrite only if it comes with a record that is new to them.
            if made.firsts - record.firsts_in(records.values()) or not is_recorded:
                settings = load_settings(repo.root)
                added = {record.new_id(): record.with_firsts("", made.firsts)}
                new = record.commit_records(repo, settings, self.actor, head, added)
                self.changed.update(advance(repo, settings, head, new, checks_out=True))
                update_erase_state(repo, done=[*load_erase_state(repo).done, *added])
        return leases

    def _follow(self, upstream: Upstream, due: Mapping[str, str]) -> None:
        repo, cleaner = self.repo, Cleaner(self.repo, due)
        update_erase_state(repo, applying=sorted(due))
        with self._locked() as head:
            new_ids = rewrite(repo, this_device.tips_of(repo), cleaner, upstream.tip).new_ids
            upstream.sent = [new_ids.get(commit, commit) for commit in upstream.sent]
            self.vet(head, new := new_ids.get(head, head))
            settings = load_settings(repo.root)
            self.changed.update(this_device.move_to(repo, settings, cleaner, new_ids, (head, new)))
            this_device.delete_old_history(repo)

    def _drop_copies(self) -> None:
        refs = this_device.refs_of(self.repo, _COPIES)
        this_device.update_refs(self.repo, [f"delete {ref}" for ref in refs])

    @contextmanager
    def _locked(self) -> Iterator[str]:
        """Takes the vault lock, and yields the head."""
        with vault_locked(self.repo):
            finish_advance(self.repo)
            if in_the_way := git_locks.obstacles(self.repo):
                raise SyncError(in_the_way[0])
            require_rewritable(self.repo)
            if not (head := self.repo.head()):
                raise VaultError("The vault has no commit yet. Run `vaultsync sync` first.")
            yield head


def _copies(repo: Repository) -> dict[str, str]:
    refs = this_device.refs_of(repo, _COPIES)
    return {f"refs/{ref.removeprefix(_COPIES)}": id for ref, id in refs.items()}


def _listing(upstream: Upstream) -> dict[str, str]:
    listing = upstream.remote.list_refs("--refs", "--heads", "--tags")
    return {ref: id for id, ref in re.findall(r"^(\w+)\t(.+)$", listing, re.M)}
