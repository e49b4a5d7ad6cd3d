"""The working tree: reading any of its files safely, and listing what differs from git.

Unlike files.py, this reaches hidden and large files too. It never follows a symbolic link.
"""

import errno
import os
import stat
from collections.abc import Collection, Container, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from vaultsync import clock, limits
from vaultsync.disk.atomic_write import TEMP_PATTERN, overwrite
from vaultsync.disk.spelling import Spelling
from vaultsync.privacy.audience import path_key
from vaultsync.rules.change import Change
from vaultsync.settings.config import Settings
from vaultsync.store.files import blob_id, journal_reader, readable_text, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.git.excludes import is_never_committed
from vaultsync.store.line_diff import find_moves, fingerprint
from vaultsync.store.repository import Repository

Reason = Literal["link", "nested", "clash", "name", "read-only", "ignored", "device", "changed"]


class OutOfReachError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class WorkingTree:
    """Use one for a single pass only, since it caches the folders that it has listed."""

    def __init__(self, root: Path) -> None:
        self._root = os.fspath(root)
        self._spelling = Spelling(root)

    def read(self, path: str) -> bytes | None:
        """Returns None if nothing is there. Raises OutOfReachError if it is not a plain file."""
        if (status := self.status(path)) is None:
            return None
        if not stat.S_ISREG(status.st_mode):
            raise OutOfReachError("link" if stat.S_ISLNK(status.st_mode) else "clash")
        try:
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(f"{self._root}/{path}", flags), "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def status(self, path: str) -> os.stat_result | None:
        *folders, name = path.split("/")
        if any(part in ("", ".", "..") or part.lower() == ".git" for part in (*folders, name)):
            raise OutOfReachError("name")
        place = self._root
        try:
            for folder in folders:
                place = f"{place}/{folder}"
                mode = os.lstat(place).st_mode
                if not stat.S_ISDIR(mode):
                    raise OutOfReachError("link" if stat.S_ISLNK(mode) else "clash")
                if os.path.lexists(f"{place}/.git"):
                    raise OutOfReachError("nested")
            status = os.lstat(f"{place}/{name}")
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.errno in (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL):
                raise OutOfReachError("name") from error
            raise
        if self._is_other_case(path):
            raise OutOfReachError("clash")
        return status

    def _is_other_case(self, path: str) -> bool:
        """Did the file system answer for a file whose name, or whose folder's, differs in case?"""
        if not self._spelling.ignores_case:
            return False
        return normalize("NFC", self._spelling.of(path)) != normalize("NFC", path)


def names_in_git(repo: Repository, paths: Iterable[str]) -> dict[str, str]:
    """Maps each path to the name by which git has its file, or should. They differ only on a disk
    that ignores case, where a second spelling would be committed as a second note."""
    spelling = Spelling(repo.root)
    if not spelling.ignores_case:
        return {path: path for path in paths}
    on_disk = {path: spelling.of(path) for path in paths}
    tracked = objects.tracked_files(repo, on_disk.values()).staged if on_disk else {}
    if all(name in tracked for name in on_disk.values()):
        return on_disk
    by_key = _tracked_by_key(repo, objects.index_version(repo))
    return {
        path: name if name in tracked else by_key.get(path_key(name), name)
        for path, name in on_disk.items()
    }


@lru_cache(maxsize=1)
def _tracked_by_key(repo: Repository, _index_version: object) -> dict[str, str]:
    return {path_key(name): name for name in repo.git.fields("ls-files", "-z")}


def is_reachable(root: Path, path: str) -> bool:
    try:
        WorkingTree(root).status(path)
    except OutOfReachError:
        return False
    return True


def texts_on_disk(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Reads files as text. One that is missing, binary, too large or out of reach gives ""."""
    disk, texts = WorkingTree(root), dict.fromkeys(paths, "")
    for path in texts:
        with suppress(OutOfReachError, OSError):
            if (status := disk.status(path)) and status.st_size <= limits.NOTE_BYTES:
                texts[path] = text_or_empty(disk.read(path))
    return texts


def changed_paths(repo: Repository, among: Collection[str] = ()) -> set[str]:
    """With `among`, it may leave out any other path, and need not look at every file."""
    command = ("status", "-z", "--porcelain", "--no-renames", "-uall")
    records = repo.git.fields(*command, "--", *objects.pathspec(among))
    return {record[3:] for record in records}


def untracked_paths(repo: Repository) -> list[str]:
    """Lists what git neither tracks nor ignores. A nested repository ends in a slash."""
    return repo.git.fields("ls-files", "-z", "--others", "--exclude-standard")


def _addable(repo: Repository) -> list[str]:
    """Lists the new files that `git add -A` would add."""
    files = (path for path in untracked_paths(repo) if not path.endswith("/"))
    return [path for path in files if not is_never_committed(repo.root, path)]


def change_since(repo: Repository, settings: Settings, commit: str | None) -> Change:
    """Returns the change from `commit` to the files on disk. With None, everything is new."""
    if commit is None:
        paths = [*repo.git.fields("ls-files", "-z"), *_addable(repo)]
        return Change(texts_on_disk(repo.root, paths), lambda _: "", settings)
    differing = repo.git.fields("diff-index", "-z", "--name-only", "--no-renames", commit, "--")
    texts = texts_on_disk(repo.root, [*differing, *_addable(repo)])
    committed = {p: b for p, b in objects.files_in(repo, commit).items() if p in texts}
    with objects.blob_reader(repo, committed) as read:
        olds = {p: text_or_empty(read(p, b)) for p, b in committed.items() if objects.is_file(b)}
    texts = {path: text for path, text in texts.items() if text != olds.get(path, "")}

    def before(path: str) -> str:
        return olds.get(path, "") if path in texts else readable_text(repo.root, path) or ""

    return Change(
        texts, before, settings, _renames(olds, texts), journal_reader(repo.root, settings)
    )


def _renames(olds: dict[str, str], texts: dict[str, str]) -> dict[str, str]:
    if all(texts.values()):
        return {}
    contents = {
        path: (
            fingerprint(olds[path].encode()) if path in olds else None,
            fingerprint(text.encode()) if text else None,
        )
        for path, text in texts.items()
        if not text or path not in olds
    }
    return {new: old for old, new in find_moves(contents).items()}


def committed_texts(repo: Repository, path: str, most: int) -> Iterable[str]:
    """Yields a note's latest committed versions, newest first."""
    head = repo.head()
    for commit in repo.git.line("rev-list", f"-{most}", head, "--", path).split() if head else ():
        if blob := objects.blobs_in(repo, commit, [path]).get(path):
            yield text_or_empty(objects.read_blob(repo, path, blob))


def keep_for_recovery(repo: Repository, path: str, data: bytes) -> None:
    """Copies to the recovery folder bytes that are being replaced and that git does not have."""
    folder = repo.state_dir / "recovery" / f"{clock.now():%Y-%m-%dT%H%M%S}-{blob_id(data)[:8]}"
    # The note may be readable by its owner alone.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    overwrite(folder / path, data)


def recovery_copies(repo: Repository) -> set[Path]:
    """The folders that `keep_for_recovery` has made."""
    return set((repo.state_dir / "recovery").glob("*"))


def remove_temp_files(repo: Repository, path: str, known: Container[str]) -> None:
    """Removes the temporary files that a crash left beside `path`.

    One whose blob id is not `known` holds a save that had just been displaced, so a copy is kept.
    """
    for temp in (repo.root / path).parent.glob(TEMP_PATTERN):
        if (data := temp.read_bytes()) and blob_id(data) not in known:
            keep_for_recovery(repo, path, data)
        temp.unlink()
