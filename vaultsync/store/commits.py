"""Reads and makes git objects, without the working tree and without a person's staged work."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from vaultsync.store import git_locks, packing
from vaultsync.store.files import blob_id
from vaultsync.store.repository import Repository

FILE_MODE = "100644"
# By default git leaves new objects unsynced, and a power cut can then break the branch.
DURABLY = ("-c", "core.fsync=objects,reference,index", "-c", "core.safecrlf=false")


@dataclass(frozen=True)
class Blob:
    mode: str
    id: str


@dataclass(frozen=True)
class Tracked:
    """What HEAD and the index hold for some paths."""

    head: str | None
    committed: dict[str, Blob]
    staged: dict[str, Blob]
    unmerged: frozenset[str]


def tracked(repo: Repository, paths: Collection[str]) -> Tracked:
    head = repo.head()
    staged, unmerged = {}, set()
    for record in repo.git.fields("ls-files", "-z", "--stage", "--", *paths):
        details, path = record.split("\t", 1)
        mode, name, stage = details.split()
        if stage != "0":
            unmerged.add(path)
        elif mode.startswith("100"):
            staged[path] = Blob(mode, name)
    return Tracked(head, blobs_in(repo, head, paths) if head else {}, staged, frozenset(unmerged))


def blobs_in(repo: Repository, commit: str, paths: Collection[str]) -> dict[str, Blob]:
    """Those of `paths` that are regular files in `commit`."""
    found = {}
    for record in repo.git.fields("ls-tree", "-z", commit, "--", *paths):
        details, path = record.split("\t", 1)
        mode, _, name = details.split()
        if mode.startswith("100"):
            found[path] = Blob(mode, name)
    return found


def left_out(repo: Repository, paths: Collection[str]) -> set[str]:
    """Which of these untracked paths git ignores, or leaves to a repository inside this one."""
    nested = {
        path
        for path in paths
        for folder in (repo.root / path).parents[: path.count("/")]
        if os.path.lexists(folder / ".git")
    }
    # check-ignore refuses literal pathspecs; after ./ a leading colon is no magic either.
    asked = b"".join(b"./%b\0" % os.fsencode(path) for path in paths if path not in nested)
    if not asked:
        return nested
    command = ("check-ignore", "-z", "--stdin", "--no-index")
    ignored = repo.git.fields(*command, stdin=asked, env={"GIT_LITERAL_PATHSPECS": "0"}, ok=(0, 1))
    return nested | {path.removeprefix("./") for path in ignored}


def checked_out(repo: Repository, path: str, blob: Blob, *guesses: bytes | None) -> bytes:
    """A blob's bytes as a checkout would write them. A right guess saves asking git."""
    for guess in guesses:
        if guess is not None and blob_id(guess) == blob.id:
            return guess
    return repo.git.run("cat-file", "--filters", f"--path={path}", blob.id)


def stored(repo: Repository, path: str, data: bytes, old: Blob | None, old_data: bytes) -> Blob:
    """Stores `data` as `git add` would: through the path's filters and line-ending rules."""
    # git add leaves CRLF alone in a file that was committed with it; hash-object would not.
    keeps_crlf = old and b"\r\n" in old_data and blob_id(old_data) == old.id
    how = "--no-filters" if keeps_crlf else f"--path={path}"
    name = repo.git.line(*DURABLY, "hash-object", "-w", "--stdin", how, stdin=data)
    return Blob(old.mode if old else FILE_MODE, name)


def stage(repo: Repository, blobs: Mapping[str, Blob | None]) -> None:
    """Puts these files in the index. The caller holds the vault lock."""
    with git_locks.index_locked(repo) as index:
        put_in_index(repo, index, blobs)
        git_locks.publish(repo, index)


def put_in_index(repo: Repository, index: Path, blobs: Mapping[str, Blob | None]) -> None:
    """None takes a path out."""
    gone = [f"0 {'0' * _id_length(repo)}\t{path}" for path, blob in blobs.items() if not blob]
    come = [f"{blob.mode} {blob.id}\t{path}" for path, blob in blobs.items() if blob]
    on_index(repo, index, "update-index", "-z", "--index-info", stdin=listed([*gone, *come]))


def on_index(repo: Repository, index: Path, *args: str, stdin: bytes = b"") -> str:
    settings = (*DURABLY, "-c", "core.splitIndex=false")
    return repo.git.line(*settings, *args, stdin=stdin, env={"GIT_INDEX_FILE": str(index)})


def listed(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\0" for record in records)


def tree_with(repo: Repository, commit: str | None, blobs: Mapping[str, Blob | None]) -> str:
    """The tree of `commit` with these files put in. The caller holds the vault lock."""
    with git_locks.scratch(repo) as folder:
        index = folder / "index"
        if commit:
            on_index(repo, index, "read-tree", commit)
        put_in_index(repo, index, blobs)
        return on_index(repo, index, "write-tree")


@lru_cache(maxsize=16)
def empty_tree(repo: Repository) -> str:
    return repo.git.line("hash-object", "-t", "tree", "--stdin")


def _id_length(repo: Repository) -> int:
    return len(empty_tree(repo))


def commit_tree(
    repo: Repository,
    tree: str,
    parent: str | None,
    subject: str,
    actor: str,
    when: datetime,
    room: str | None = None,
) -> str:
    """Commits, and moves the branch if it still is at `parent`. Raises GitError otherwise."""
    identity = _missing_identity(repo)
    parents = [parent] if parent else []
    commit = new_commit(repo, tree, parents, subject, actor, when, identity, room)
    move_branch(repo, parent, commit, identity)
    return commit


def new_commit(
    repo: Repository,
    tree: str,
    parents: Sequence[str],
    subject: str,
    actor: str,
    when: datetime,
    identity: list[str] | None = None,
    room: str | None = None,
) -> str:
    """A commit that is on no branch yet."""
    subject, actor, room = (
        " ".join(text.replace("\0", " ").split()) for text in (subject, actor, room or "")
    )
    trailers = f"Actor: {actor}\n" + (f"Room: {room}\n" if room else "")
    date = f"@{int(when.timestamp())} {f'{when:%z}'[:5]}"
    identity = _missing_identity(repo) if identity is None else identity
    return repo.git.line(
        *(*DURABLY, *identity, "-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree),
        *(flag for parent in parents for flag in ("-p", parent)),
        stdin=f"{subject}\n\n{trailers}".encode(errors="replace"),
        env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date},
    )


def move_branch(repo: Repository, old: str | None, new: str, identity: Sequence[str] = ()) -> None:
    with git_locks.claimed(repo, "branch") as claim:
        move = ("update-ref", "-m", "vaultsync", "HEAD", new, old or "")
        repo.git.run(*DURABLY, *identity, *move, pass_fds=(claim,))
    packing.pack_if_due(repo)


def is_ancestor(repo: Repository, older: str, newer: str) -> bool:
    """False too if `older` is no longer in the repository."""
    return older in repo.git.line("merge-base", "--all", older, newer, ok=(0, 1, 128)).split()


def _missing_identity(repo: Repository) -> list[str]:
    found = repo.git.fields("config", "-z", "--get-regexp", r"^user\.(name|email)$", ok=(0, 1))
    known = {key: value for key, _, value in (record.partition("\n") for record in found)}
    fallback = {
        "user.name": "vaultsync",
        "user.email": os.environ.get("EMAIL") or "vaultsync@localhost",
    }
    return [f for key, v in fallback.items() if not known.get(key) for f in ("-c", f"{key}={v}")]
