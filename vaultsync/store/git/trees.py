"""Makes a tree from another. It opens only the folders that change."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping

from vaultsync.store.git import git_locks
from vaultsync.store.git.objects import DURABLY, Blob, empty_tree, object_reader
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository

_FOLDER_MODE = b"40000"
# Some file system takes each of these for `.git`, or leaves the folder. git's index refuses them.
_UNSAFE = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[ .]*(?:$|[/\\:])|(?:^|/)\.{0,2}(?:/|$)", re.I)
_IGNORED_BY_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")

_Changes = Mapping[bytes, Blob | None]


def tree_with(repo: Repository, commit: str | None, blobs: Mapping[str, Blob | None]) -> str:
    """Makes the tree of `commit` with these files put in. The caller holds the vault lock.

    A path whose blob is None is taken out. A file replaces a folder of its name, and the reverse.
    """
    changes = {
        os.fsencode(path): blob
        for path, blob in blobs.items()
        if not (blob and _UNSAFE.search(_IGNORED_BY_MACOS.sub("", path)))
    }
    hashing = (*DURABLY, "hash-object", "-w", "-t", "tree", "--no-filters", "--stdin-paths")
    with (
        git_locks.scratch_folder(repo) as folder,
        object_reader(repo) as read,
        # git runs inside the folder, since its path may hold a line break.
        repo.git.started("-C", str(folder), *hashing, env={"GIT_WORK_TREE": str(folder)}) as writer,
    ):

        def write(data: bytes) -> str:
            assert writer.stdin and writer.stdout and writer.stderr
            with git_locks.failing_as_git(repo):
                (folder / "tree").write_bytes(data)
                os.write(writer.stdin.fileno(), b"tree\n")
            if not (name := writer.stdout.readline().decode().strip()):
                raise GitError(repo.root, writer.stderr.read(), writer.wait())
            return name

        id_size = len(empty_tree(repo)) // 2
        top = read(f"{commit}^{{tree}}") if commit else b""
        return write(_edited(top, changes, id_size, read, write))


def _edited(
    tree: bytes,
    changes: _Changes,
    id_size: int,
    read: Callable[[str], bytes],
    write: Callable[[bytes], str],
) -> bytes:
    """A tree is a row of `MODE NAME\\0ID`, sorted as if each folder's name ended in a slash."""
    found = re.findall(rb"(?s)(0*(\d+) ([^\0]+)\0.{%d})" % id_size, tree)
    rows = {name + b"/" if mode == _FOLDER_MODE else name: row for row, mode, name in found}
    below: dict[bytes, dict[bytes, Blob | None]] = defaultdict(dict)
    for path, blob in changes.items():
        name, _, rest = path.partition(b"/")
        if rest:
            below[name][rest] = blob
        elif blob:
            rows.pop(name + b"/", None)
            rows[name] = b"%b %b\0%b" % (blob.mode.encode(), name, bytes.fromhex(blob.id))
        else:
            rows.pop(name, None)
    for name, inside in below.items():
        old = rows.pop(name + b"/", None)
        data = read(old[-id_size:].hex()) if old else b""
        if data := _edited(data, inside, id_size, read, write):
            rows.pop(name, None)
            rows[name + b"/"] = b"%b %b\0%b" % (_FOLDER_MODE, name, bytes.fromhex(write(data)))
    return b"".join(map(rows.__getitem__, sorted(rows)))
