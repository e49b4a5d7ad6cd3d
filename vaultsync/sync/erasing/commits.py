"""Reads commits, and recognises the twins: the versions of one commit before and after an erase.

A rewritten commit gets a trailer with a hash of its first id, and keeps it through later erases.
So two devices pair up their histories whichever erases each has seen, and with no key.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vaultsync.store.git import objects
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository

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


def commit_ids(repo: Repository, revisions: Iterable[str]) -> list[str]:
    """Parents come first. A revision that is no longer in the repository is passed over."""
    listing = ("rev-list", "--topo-order", "--reverse", "--ignore-missing", "--stdin")
    lines = os.fsencode("".join(f"{revision}\n" for revision in revisions))
    return repo.git.line("--no-replace-objects", *listing, stdin=lines).split()


def read_commits(repo: Repository, revisions: Iterable[str]) -> list[Commit]:
    commits = []
    for id, data in read_objects(repo, commit_ids(repo, revisions)):
        header, _, message = data.partition(b"\n\n")
        parents = [parent.decode() for parent in re.findall(rb"^parent (\w+)$", header, re.M)]
        time = b"".join(re.findall(rb"^committer .*> (\d+)", header, re.M))
        commits.append(Commit(id, parents, time, message))
    return commits


def read_objects(repo: Repository, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    with repo.git.started("--no-replace-objects", "cat-file", "--batch") as process:
        for id in ids:
            if (data := objects.read_from_batch(process, id)) is None:
                raise GitError(repo.root, f"fatal: cannot read object {id}".encode())
            yield id, data


def changes_of(repo: Repository, commits: list[Commit]) -> dict[str, list[tuple[str, str]]]:
    """What each commit changes of its first parent: paths, with the new blob's id or ""."""
    pairs = "".join(" ".join([commit.id, *commit.parents[:1]]) + "\n" for commit in commits)
    compare = "diff-tree --stdin --root -r -z --no-renames --ignore-submodules=none".split()
    fields = iter(repo.git.fields("--no-replace-objects", *compare, stdin=pairs.encode()))
    changes: dict[str, list[tuple[str, str]]] = {commit.id: [] for commit in commits}
    current = ""
    for field in fields:
        if field.startswith(":"):
            _, mode, _, blob, _ = field.split()
            changes[current].append((next(fields), blob * mode.startswith(("100", "120"))))
        else:
            current = field
    return changes


def versions_in(
    repo: Repository, changes: dict[str, list[tuple[str, str]]]
) -> Iterator[tuple[str, str, bytes]]:
    """Yields each version of each file once: its path, its blob's id and its bytes."""
    versions = dict.fromkeys(pair for pairs in changes.values() for pair in pairs if pair[1])
    contents = read_objects(repo, (blob for _, blob in versions))
    for (path, _), (blob, data) in zip(versions, contents, strict=True):
        yield path, blob, data
