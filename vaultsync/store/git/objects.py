"""Reads and makes git's blobs, trees and commits, and leaves the working tree alone."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from subprocess import Popen
from typing import TypeGuard

from vaultsync.store.files import blob_id, text_or_empty
from vaultsync.store.git import git_locks, packing
from vaultsync.store.git.runner import OBJECT_ID, GitError
from vaultsync.store.line_diff import Fingerprint, fingerprint
from vaultsync.store.repository import Repository

FILE_MODE = "100644"
# By default git leaves new objects unsynced, and a power cut can then break the branch.
DURABLY = ("-c", "core.fsync=objects,reference,index", "-c", "core.safecrlf=false")
_MOST_NAMED = 50
_CONVERTING = {"text", "eol", "crlf", "filter", "ident", "working-tree-encoding"}


@dataclass(frozen=True)
class Blob:
    mode: str
    id: str


@dataclass(frozen=True)
class TrackedFiles:
    """What HEAD and the index hold for some paths."""

    head: str | None
    committed: dict[str, Blob]
    staged: dict[str, Blob]
    unmerged: set[str]


ReadBlob = Callable[[str, Blob], bytes]
"""The bytes of a blob, as a checkout would write them at a path."""


def is_file(blob: Blob | None) -> TypeGuard[Blob]:
    """Is it a regular file, and not a symbolic link or a submodule?"""
    return blob is not None and blob.mode.startswith("100")


def blob_or_none(mode: str, name: str) -> Blob | None:
    return Blob(mode, name) if int(mode, 8) else None


def blobs_of_change(record: str) -> list[Blob | None]:
    """Returns what each parent has at a path, and last what the commit has.

    The record is in git's raw format: a colon for each parent, the modes, the ids and a status.
    """
    *details, _ = record.lstrip(":").split()
    half = len(details) // 2
    return list(map(blob_or_none, details[:half], details[half:]))


def nul_separated(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\0" for record in records)


def tracked_files(repo: Repository, paths: Collection[str]) -> TrackedFiles:
    head = repo.head()
    entries, unmerged = _entries_at(repo, index_version(repo), *sorted(paths))
    staged = {path: blob for path, blob in entries.items() if is_file(blob)}
    return TrackedFiles(head, blobs_in(repo, head, paths), staged, unmerged)


def index_version(repo: Repository) -> object:
    """git never changes its index in place, and ends it with a checksum unless told not to."""
    with suppress(OSError), open(repo.git_dir / "index", "rb") as file:
        status = os.fstat(file.fileno())
        end = os.pread(file.fileno(), 20, max(0, status.st_size - 20))
        if any(end):
            return status.st_ino, status.st_ctime_ns, end
    return object()


# git reads all of its index for any path. A write asks twice, and each turn asks the same again.
@lru_cache(maxsize=16)
def _entries_at(repo: Repository, _: object, *paths: str) -> tuple[dict[str, Blob], set[str]]:
    return index_entries(repo, repo.git_dir / "index", *paths)


def pathspec(paths: Collection[str]) -> list[str]:
    """Narrows a git command to these paths. With many, it is quicker to let git look at all."""
    return sorted(paths) if len(paths) <= _MOST_NAMED else []


def index_entries(repo: Repository, index: Path, *paths: str) -> tuple[dict[str, Blob], set[str]]:
    """Returns what an index holds, at these paths or at all, and its paths with a conflict."""
    env = {"GIT_INDEX_FILE": str(index)}
    rows = list(_rows(repo.git.fields("ls-files", "-z", "--stage", "--", *paths, env=env)))
    entries = {path: Blob(mode, name) for mode, name, stage, path in rows if stage == "0"}
    return entries, {path for *_, stage, path in rows if stage != "0"}


def files_in(repo: Repository, tree: str | None) -> dict[str, Blob]:
    """Lists all of a tree or commit, links and submodules included."""
    return _list_tree(repo, "-r", tree) if tree else {}


def blobs_in(repo: Repository, commit: str | None, paths: Collection[str]) -> dict[str, Blob]:
    """Lists those of `paths` that are regular files in `commit`."""
    if not commit:
        return {}
    lister = _list_lasting_tree if OBJECT_ID.fullmatch(commit) else _list_tree
    entries = lister(repo, commit, "--", *sorted(paths))
    return {path: blob for path, blob in entries.items() if is_file(blob)}


def _list_tree(repo: Repository, *args: str) -> dict[str, Blob]:
    return {
        path: Blob(mode, name)
        for mode, _, name, path in _rows(repo.git.fields("ls-tree", "-z", *args))
    }


# What an id names never changes, and a write or a sync asks the same several times.
_list_lasting_tree = lru_cache(maxsize=16)(_list_tree)


def _rows(records: list[str]) -> Iterator[list[str]]:
    """Splits each record of ls-tree or ls-files into its three details and its path."""
    return (record.replace("\t", " ", 1).split(" ", 3) for record in records)


def diff_trees(
    repo: Repository, old: str | None, new: str
) -> dict[str, tuple[Blob | None, Blob | None]]:
    """Returns the old and new blob of each path that differs between two trees or commits."""
    compare = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
    fields = repo.git.fields(*compare, old or empty_tree(repo), new)
    changes = zip(fields[1::2], map(blobs_of_change, fields[::2]), strict=True)
    return {path: (was, now) for path, (was, now) in changes}


@lru_cache(maxsize=16)
def empty_tree(repo: Repository) -> str:
    return repo.git.line("hash-object", "-t", "tree", "--stdin")


def ignored_paths(repo: Repository, paths: Collection[str]) -> set[str]:
    """Returns the untracked `paths` that git ignores, or leaves to a nested repository."""
    nested = {
        path
        for path in paths
        for folder in (repo.root / path).parents[: path.count("/")]
        if os.path.lexists(folder / ".git")
    }
    # check-ignore refuses literal pathspecs; after ./ a leading colon is no magic either.
    if not (names := nul_separated(f"./{path}" for path in paths if path not in nested)):
        return nested
    command = ("check-ignore", "-z", "--stdin", "--no-index")
    ignored = repo.git.fields(*command, stdin=names, env={"GIT_LITERAL_PATHSPECS": "0"}, ok=(0, 1))
    return nested | {path.removeprefix("./") for path in ignored}


def read_blob(repo: Repository, path: str, blob: Blob | None, *guesses: bytes | None) -> bytes:
    """Returns a blob's bytes as a checkout would write them, and none for no blob.

    A right guess saves asking git.
    """
    if blob is None:
        return b""
    for guess in guesses:
        if guess is not None and blob_id(guess) == blob.id:
            return guess
    return repo.git.run("cat-file", "--filters", f"--path={path}", blob.id)


def text_in(repo: Repository, commit: str | None, path: str) -> str:
    """Returns a file's text in `commit`, or "" if it is missing or is not text."""
    return text_or_empty(read_blob(repo, path, blobs_in(repo, commit, [path]).get(path)))


@contextmanager
def blob_reader(repo: Repository, paths: Collection[str]) -> Iterator[ReadBlob]:
    """Reads many blobs through one git process. Only those at `paths` get git's conversions."""
    filtered = _converted_paths(repo, paths)
    with object_reader(repo) as read_object:

        def read(path: str, blob: Blob) -> bytes:
            is_converted = path in filtered and is_file(blob)
            return read_blob(repo, path, blob) if is_converted else read_object(blob.id)

        yield read


@contextmanager
def object_reader(repo: Repository, *options: str) -> Iterator[Callable[[str], bytes]]:
    """Reads objects of any kind by name, through one git process that gets the `options`."""
    with repo.git.started(*options, "cat-file", "--batch") as process:

        def read(name: str) -> bytes:
            if (data := read_from_batch(process, name)) is None:
                raise GitError(repo.root, f"fatal: cannot read object {name}".encode())
            return data

        yield read


def read_from_batch(process: Popen[bytes], name: str, most: int | None = None) -> bytes | None:
    """Asks `cat-file --batch` for an object. Returns None if it is missing or over `most` bytes."""
    assert process.stdin and process.stdout
    os.write(process.stdin.fileno(), f"{name}\n".encode())
    if len(header := process.stdout.readline().split()) != 3:
        return None
    size = int(header[2])
    if most and size > most:
        for skipped in range(0, size + 1, most):
            process.stdout.read(min(most, size + 1 - skipped))
        return None
    data = process.stdout.read(size)
    return data if process.stdout.read(1) == b"\n" else None


def blob_fingerprint(read: ReadBlob, path: str, blob: Blob | None) -> Fingerprint | None:
    return fingerprint(read(path, blob)) if is_file(blob) else None


def _converted_paths(repo: Repository, paths: Collection[str]) -> set[str]:
    """Returns the paths whose bytes git may change on checkout, by line endings or a filter."""
    if not paths:
        return set()
    if repo.git.config("core.autocrlf").lower() not in ("", "false"):
        return set(paths)
    attrs = repo.git.fields("check-attr", "-z", "--all", "--stdin", stdin=nul_separated(paths))
    return {path for path, name in zip(attrs[::3], attrs[1::3], strict=True) if name in _CONVERTING}


def write_blob(repo: Repository, path: str, data: bytes, old: Blob | None, old_data: bytes) -> Blob:
    """Stores `data` as `git add` would: through the path's filters and line-ending rules."""
    # git add leaves CRLF alone in a file that was committed with it; hash-object would not.
    keeps_crlf = old and b"\r\n" in old_data and blob_id(old_data) == old.id
    how = "--no-filters" if keeps_crlf else f"--path={path}"
    name = repo.git.line(*DURABLY, "hash-object", "-w", "--stdin", how, stdin=data)
    return Blob(old.mode if old else FILE_MODE, name)


class BlobBatch:
    """Files on their way into git. They wait in `folder`, so that they do not pile up in memory."""

    def __init__(self, repo: Repository, folder: Path) -> None:
        self._repo = repo
        self._folder = folder
        self._files: dict[str, Path] = {}

    def add(self, path: str, data: bytes) -> None:
        self._files[path] = self._folder / str(len(self._files))
        self._files[path].write_bytes(data)

    def store(self, olds: dict[str, Blob | None]) -> dict[str, str]:
        """Stores the files that `olds` names, as `git add` would, and returns their ids."""
        repo, ids = self._repo, {}
        for path in _converted_paths(repo, olds):
            old = olds[path]
            old_data = repo.git.run("cat-file", "blob", old.id) if old else b""
            ids[path] = write_blob(repo, path, self._files[path].read_bytes(), old, old_data).id
        if plain := [path for path in olds if path not in ids]:
            store = (*DURABLY, "hash-object", "-w", "--no-filters", "--stdin-paths")
            names = "".join(f"{self._files[path].name}\n" for path in plain).encode()
            # git runs inside the folder, since its path may hold a line break.
            where = ("-C", str(self._folder))
            inside = {"GIT_WORK_TREE": str(self._folder)}
            new_ids = repo.git.line(*where, *store, stdin=names, env=inside).split()
            ids.update(zip(plain, new_ids, strict=True))
        return ids


def put_in_index(repo: Repository, index: Path, blobs: Mapping[str, Blob | None]) -> None:
    """A path whose blob is None is taken out."""
    removed = [f"0 {'0' * len(empty_tree(repo))}\t{p}" for p, blob in blobs.items() if not blob]
    added = [f"{blob.mode} {blob.id}\t{path}" for path, blob in blobs.items() if blob]
    records = nul_separated([*removed, *added])
    run_on_index(repo, index, "update-index", "-z", "--index-info", stdin=records)


def run_on_index(repo: Repository, index: Path, *args: str, stdin: bytes = b"") -> str:
    settings = (*DURABLY, "-c", "core.splitIndex=false")
    return repo.git.line(*settings, *args, stdin=stdin, env={"GIT_INDEX_FILE": str(index)})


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
    commit = new_commit(repo, tree, [parent], subject, actor, when, identity, room)
    move_branch(repo, parent, commit, identity)
    return commit


def new_commit(
    repo: Repository,
    tree: str,
    parents: Sequence[str | None],
    subject: str,
    actor: str,
    when: datetime,
    identity: list[str] | None = None,
    room: str | None = None,
) -> str:
    """Makes a commit that is on no branch yet. The first commit has None for its parent."""
    subject, actor, room = (
        " ".join(text.replace("\0", " ").split()) for text in (subject, actor, room or "")
    )
    trailers = f"Actor: {actor}\n" + (f"Room: {room}\n" if room else "")
    date = f"@{int(when.timestamp())} {f'{when:%z}'[:5]}"
    identity = _missing_identity(repo) if identity is None else identity
    return repo.git.line(
        *(*DURABLY, *identity, "-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree),
        *(flag for parent in parents if parent for flag in ("-p", parent)),
        stdin=f"{subject}\n\n{trailers}".encode(errors="replace"),
        env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date},
    )


def move_branch(repo: Repository, old: str | None, new: str, identity: Sequence[str] = ()) -> None:
    with git_locks.claimed(repo, "branch") as claim:
        move = ("update-ref", "-m", "vaultsync", "HEAD", new, old or "")
        repo.git.run(*DURABLY, *identity, *move, pass_fds=(claim,))
    packing.pack_if_due(repo)


def is_ancestor(repo: Repository, older: str, newer: str) -> bool:
    """Also returns False if `older` is no longer in the repository."""
    if older == repo.head() and newer in (older, "HEAD"):
        return True
    return older in repo.git.line("merge-base", "--all", older, newer, ok=(0, 1, 128)).split()


def _missing_identity(repo: Repository) -> list[str]:
    """Returns the options that supply a name or an email where git has none configured."""
    known = repo.git.config_matching(r"^user\.(name|email)$")
    fallback = {
        "user.name": "vaultsync",
        "user.email": os.environ.get("EMAIL") or "vaultsync@localhost",
    }
    return [f for key, v in fallback.items() if not known.get(key) for f in ("-c", f"{key}={v}")]
