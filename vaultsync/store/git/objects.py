"""Reads and makes git objects, without the working tree and without a person's staged work."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from vaultsync.store.files import blob_id
from vaultsync.store.git import git_locks, packing
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository

FILE_MODE = "100644"
# By default git leaves new objects unsynced, and a power cut can then break the branch.
DURABLY = ("-c", "core.fsync=objects,reference,index", "-c", "core.safecrlf=false")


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
    unmerged: frozenset[str]


def tracked_files(repo: Repository, paths: Collection[str]) -> TrackedFiles:
    head = repo.head()
    staged, unmerged = {}, set()
    for record in repo.git.fields("ls-files", "-z", "--stage", "--", *paths):
        details, path = record.split("\t", 1)
        mode, name, stage = details.split()
        if stage != "0":
            unmerged.add(path)
        elif mode.startswith("100"):
            staged[path] = Blob(mode, name)
    return TrackedFiles(
        head, blobs_in(repo, head, paths) if head else {}, staged, frozenset(unmerged)
    )


def blobs_in(repo: Repository, commit: str, paths: Collection[str]) -> dict[str, Blob]:
    """Those of `paths` that are regular files in `commit`."""
    found = {}
    for record in repo.git.fields("ls-tree", "-z", commit, "--", *paths):
        details, path = record.split("\t", 1)
        mode, _, name = details.split()
        if mode.startswith("100"):
            found[path] = Blob(mode, name)
    return found


def ignored_paths(repo: Repository, paths: Collection[str]) -> set[str]:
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


def read_blob(repo: Repository, path: str, blob: Blob, *guesses: bytes | None) -> bytes:
    """A blob's bytes as a checkout would write them. A right guess saves asking git."""
    for guess in guesses:
        if guess is not None and blob_id(guess) == blob.id:
            return guess
    return repo.git.run("cat-file", "--filters", f"--path={path}", blob.id)


def write_blob(repo: Repository, path: str, data: bytes, old: Blob | None, old_data: bytes) -> Blob:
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
        git_locks.publish_index(repo, index)


def put_in_index(repo: Repository, index: Path, blobs: Mapping[str, Blob | None]) -> None:
    """None takes a path out."""
    gone = [f"0 {'0' * _id_length(repo)}\t{path}" for path, blob in blobs.items() if not blob]
    come = [f"{blob.mode} {blob.id}\t{path}" for path, blob in blobs.items() if blob]
    run_on_index(
        repo, index, "update-index", "-z", "--index-info", stdin=nul_separated([*gone, *come])
    )


def run_on_index(repo: Repository, index: Path, *args: str, stdin: bytes = b"") -> str:
    settings = (*DURABLY, "-c", "core.splitIndex=false")
    return repo.git.line(*settings, *args, stdin=stdin, env={"GIT_INDEX_FILE": str(index)})


def nul_separated(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\0" for record in records)


def tree_with(repo: Repository, commit: str | None, blobs: Mapping[str, Blob | None]) -> str:
    """The tree of `commit` with these files put in. The caller holds the vault lock."""
    with git_locks.scratch_folder(repo) as folder:
        index = folder / "index"
        if commit:
            run_on_index(repo, index, "read-tree", commit)
        put_in_index(repo, index, blobs)
        return run_on_index(repo, index, "write-tree")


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


ReadBlob = Callable[[str, Blob], bytes]
"""The bytes of a blob, as a checkout would write them at a path."""

_CONVERTING = {"text", "eol", "crlf", "filter", "ident", "working-tree-encoding"}


def is_file(blob: Blob | None) -> bool:
    """Not a symbolic link, nor a submodule."""
    return blob is not None and blob.mode.startswith("100")


def files_in(repo: Repository, tree: str | None) -> dict[str, Blob]:
    found = {}
    for record in repo.git.fields("ls-tree", "-r", "-z", tree) if tree else ():
        details, path = record.split("\t", 1)
        mode, _, name = details.split()
        found[path] = Blob(mode, name)
    return found


def diff_trees(
    repo: Repository, old: str | None, new: str
) -> dict[str, tuple[Blob | None, Blob | None]]:
    """Each path that differs between two trees or commits, with what it was and what it is."""
    compare = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
    fields = repo.git.fields(*compare, old or empty_tree(repo), new)
    found = {}
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = details[1:].split()
        found[path] = (blob_or_none(old_mode, old_id), blob_or_none(new_mode, new_id))
    return found


def blob_or_none(mode: str, name: str) -> Blob | None:
    return Blob(mode, name) if int(mode, 8) else None


def _converted_paths(repo: Repository, paths: Collection[str]) -> set[str]:
    """The paths whose bytes on disk may differ from those in git: by line endings, or a filter."""
    if not paths:
        return set()
    if repo.git.line("config", "core.autocrlf", ok=(0, 1)).lower() not in ("", "false"):
        return set(paths)
    found = repo.git.fields("check-attr", "-z", "--all", "--stdin", stdin=nul_separated(paths))
    return {path for path, name in zip(found[::3], found[1::3], strict=True) if name in _CONVERTING}


@contextmanager
def blob_reader(repo: Repository, paths: Collection[str]) -> Iterator[ReadBlob]:
    """For blobs at these paths."""
    filtered = _converted_paths(repo, paths)
    with repo.git.started("cat-file", "--batch") as process:

        def read(path: str, blob: Blob) -> bytes:
            if path in filtered and is_file(blob):
                return read_blob(repo, path, blob)
            assert process.stdin and process.stdout
            os.write(process.stdin.fileno(), f"{blob.id}\n".encode())
            header = process.stdout.readline().split()
            data = process.stdout.read(int(header[2])) if len(header) == 3 else b""
            if len(header) != 3 or process.stdout.read(1) != b"\n":
                raise GitError(repo.root, f"fatal: cannot read object {blob.id}".encode())
            return data

        yield read


class BlobBatch:
    """Bytes on their way into git. They wait on disk, so attachments do not pile up in memory."""

    def __init__(self, repo: Repository, folder: Path) -> None:
        self._repo = repo
        self._folder = folder
        self._files: dict[str, Path] = {}

    def add(self, path: str, data: bytes) -> None:
        self._files[path] = self._folder / str(len(self._files))
        self._files[path].write_bytes(data)

    def store(self, olds: dict[str, Blob | None]) -> dict[str, str]:
        """Stores those of the files that `olds` names, as `git add` would. Gives their ids."""
        repo, ids = self._repo, {}
        for path in _converted_paths(repo, olds):
            old = olds[path]
            old_data = repo.git.run("cat-file", "blob", old.id) if old else b""
            ids[path] = write_blob(repo, path, self._files[path].read_bytes(), old, old_data).id
        if plain := [path for path in olds if path not in ids]:
            store = (*DURABLY, "hash-object", "-w", "--no-filters", "--stdin-paths")
            names = "".join(f"{self._files[path].name}\n" for path in plain).encode()
            # From inside the folder, since its path may hold a line break.
            where = ("-C", str(self._folder))
            inside = {"GIT_WORK_TREE": str(self._folder)}
            found = repo.git.line(*where, *store, stdin=names, env=inside).split()
            ids.update(zip(plain, found, strict=True))
        return ids


@contextmanager
def batch(repo: Repository) -> Iterator[BlobBatch]:
    with git_locks.scratch_folder(repo) as folder:
        yield BlobBatch(repo, folder)
