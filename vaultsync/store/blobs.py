"""Reads and stores many files with a few git processes, and compares whole trees."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from vaultsync.store import commits, git_locks
from vaultsync.store.commits import Blob
from vaultsync.store.git import GitError
from vaultsync.store.repository import Repository

Read = Callable[[str, Blob], bytes]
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


def differences(
    repo: Repository, old: str | None, new: str
) -> dict[str, tuple[Blob | None, Blob | None]]:
    """Each path that differs between two trees or commits, with what it was and what it is."""
    compare = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
    fields = repo.git.fields(*compare, old or commits.empty_tree(repo), new)
    found = {}
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = details[1:].split()
        found[path] = (blob_or_none(old_mode, old_id), blob_or_none(new_mode, new_id))
    return found


def blob_or_none(mode: str, name: str) -> Blob | None:
    return Blob(mode, name) if int(mode, 8) else None


def converted(repo: Repository, paths: Collection[str]) -> set[str]:
    """The paths whose bytes on disk may differ from those in git: by line endings, or a filter."""
    if not paths:
        return set()
    if repo.git.line("config", "core.autocrlf", ok=(0, 1)).lower() not in ("", "false"):
        return set(paths)
    found = repo.git.fields("check-attr", "-z", "--all", "--stdin", stdin=commits.listed(paths))
    return {path for path, name in zip(found[::3], found[1::3], strict=True) if name in _CONVERTING}


@contextmanager
def reading(repo: Repository, paths: Collection[str]) -> Iterator[Read]:
    """For blobs at these paths."""
    filtered = converted(repo, paths)
    with repo.git.started("cat-file", "--batch") as process:

        def read(path: str, blob: Blob) -> bytes:
            if path in filtered and is_file(blob):
                return commits.checked_out(repo, path, blob)
            assert process.stdin and process.stdout
            os.write(process.stdin.fileno(), f"{blob.id}\n".encode())
            header = process.stdout.readline().split()
            data = process.stdout.read(int(header[2])) if len(header) == 3 else b""
            if len(header) != 3 or process.stdout.read(1) != b"\n":
                raise GitError(repo.root, f"fatal: cannot read object {blob.id}".encode())
            return data

        yield read


class Batch:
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
        for path in converted(repo, olds):
            old = olds[path]
            old_data = repo.git.run("cat-file", "blob", old.id) if old else b""
            ids[path] = commits.stored(repo, path, self._files[path].read_bytes(), old, old_data).id
        if plain := [path for path in olds if path not in ids]:
            store = (*commits.DURABLY, "hash-object", "-w", "--no-filters", "--stdin-paths")
            names = "".join(f"{self._files[path].name}\n" for path in plain).encode()
            # From inside the folder, since its path may hold a line break.
            where = ("-C", str(self._folder))
            inside = {"GIT_WORK_TREE": str(self._folder)}
            found = repo.git.line(*where, *store, stdin=names, env=inside).split()
            ids.update(zip(plain, found, strict=True))
        return ids


@contextmanager
def batch(repo: Repository) -> Iterator[Batch]:
    with git_locks.scratch(repo) as folder:
        yield Batch(repo, folder)
