"""Reads commits, and recognises the twins: the versions of one commit before and after an erase.

A rewritten commit gets a trailer with a hash of its first id, and keeps it through later erases.
So two devices pair up their histories whichever erases each has seen, and with no key.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from vaultsync.store.git import objects
from vaultsync.store.repository import Repository

# A push pays no heed to `git replace`, and an erase must reach what that hides.
AS_STORED = "--no-replace-objects"
FileChange = tuple[str, list[objects.Blob], objects.Blob | None]
"""A path, the files that the commit's parents have there, and what the commit has."""

_COMPARE = "diff-tree --stdin -z -r -c --raw --root --no-renames --ignore-submodules=none".split()
_SUBMODULE = "160000"
_TRAILER = re.compile(rb"^Rewritten: ([0-9a-f]{20})$", re.M)
_ENDS_IN_TRAILERS = re.compile(rb"\n(\n[\w-]+: .*)+\Z")


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    time: bytes
    message: bytes

    @property
    def origin(self) -> str:
        trailer = _TRAILER.search(self.message)
        return trailer[1].decode() if trailer else fingerprint(self.id)

    @property
    def identity(self) -> tuple[str, bytes]:
        """Twins share it. An amended or picked copy has the trailer too, but another time."""
        return self.origin, self.time

    def with_trailer(self, message: bytes) -> bytes:
        if _TRAILER.search(message):
            return message
        message = message.rstrip(b"\n")
        gap = b"\n" if _ENDS_IN_TRAILERS.search(message) else b"\n\n"
        return b"%b%bRewritten: %b\n" % (message, gap, self.origin.encode())


def fingerprint(name: str) -> str:
    """Stands for what must not be kept, such as an id by which a host would hand out a commit."""
    return hashlib.sha256(name.encode()).hexdigest()[:20]


def commit_graph(repo: Repository, revisions: Iterable[str]) -> dict[str, list[str]]:
    """Maps each commit to its parents, which come before it.

    A revision that is no longer in the repository is passed over.
    """
    listing = ("rev-list", "--topo-order", "--reverse", "--parents", "--ignore-missing", "--stdin")
    lines = os.fsencode("".join(f"{revision}\n" for revision in revisions))
    rows = map(str.split, repo.git.line(AS_STORED, *listing, stdin=lines).splitlines())
    return {commit: parents for commit, *parents in rows}


def read_commits(repo: Repository, revisions: Iterable[str]) -> list[Commit]:
    commits = []
    for id, data in read_objects(repo, commit_graph(repo, revisions)):
        header, _, message = data.partition(b"\n\n")
        parents = [parent.decode() for parent in re.findall(rb"^parent (\w+)$", header, re.M)]
        time = b"".join(re.findall(rb"^committer .*> (\d+)", header, re.M))
        commits.append(Commit(id, parents, time, message))
    return commits


def shared_with_head(repo: Repository, commit: str | None) -> str | None:
    """The last commit that this one and the branch have in common."""
    return (commit and repo.git.line("merge-base", "HEAD", commit, ok=(0, 1, 128))) or None


def read_objects(repo: Repository, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    with objects.object_reader(repo, AS_STORED) as read:
        yield from ((id, read(id)) for id in ids)


def store_object(repo: Repository, kind: str, data: bytes) -> str:
    return repo.git.line(*objects.DURABLY, "hash-object", "-w", "-t", kind, "--stdin", stdin=data)


def file_changes(repo: Repository, parents: Mapping[str, list[str]]) -> dict[str, list[FileChange]]:
    """The files in which each commit differs from all of the parents that are given for it."""
    changes: dict[str, list[FileChange]] = {commit: [] for commit in parents}
    lines = "".join(" ".join([commit, *parents[commit]]) + "\n" for commit in parents).encode()
    fields, commit = iter(repo.git.fields(AS_STORED, *_COMPARE, stdin=lines)), ""
    for record in fields:
        if not record.startswith(":"):
            commit = record
            continue
        *olds, new = objects.blobs_of_change(record)
        changes[commit].append((next(fields), list(filter(objects.is_file, olds)), new))
    return changes


def changes_of(repo: Repository, commits: list[Commit]) -> dict[str, list[tuple[str, str]]]:
    """What each commit changes of its first parent: paths, with the new blob's id or ""."""
    changes = file_changes(repo, {commit.id: commit.parents[:1] for commit in commits})
    return {
        commit: [(path, new.id if new and new.mode != _SUBMODULE else "") for path, _, new in files]
        for commit, files in changes.items()
    }
