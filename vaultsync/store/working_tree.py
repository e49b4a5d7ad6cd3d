"""Any file of the working tree, hidden or large, reached without following a symbolic link."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from vaultsync import clock, limits
from vaultsync.disk.atomic_write import overwrite
from vaultsync.privacy.audience import path_key
from vaultsync.rules.change import Change
from vaultsync.settings.config import Settings
from vaultsync.store.files import blob_id, journal_reader, readable_text, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.git.excludes import is_temporary
from vaultsync.store.line_diff import find_moves, fingerprint
from vaultsync.store.repository import Repository

Reason = Literal["link", "nested", "clash", "name", "read-only", "ignored", "device", "changed"]


class OutOfReachError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class WorkingTree:
    """Serves one look at the working tree, since it remembers the folders that it has listed."""

    def __init__(self, root: Path) -> None:
        self._root = os.fspath(root)
        self._names: dict[str, set[str]] = {}
        self._ignores_case = os.path.lexists(root / ".GIT")

    def read(self, path: str) -> bytes | None:
        """None if nothing is there."""
        found = self.status(path)
        if found is None:
            return None
        if not stat.S_ISREG(found.st_mode):
            raise OutOfReachError("link" if stat.S_ISLNK(found.st_mode) else "clash")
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
            found = os.lstat(f"{place}/{name}")
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.errno in (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL):
                raise OutOfReachError("name") from error
            raise
        if self._ignores_case and self._is_another(place, name):
            raise OutOfReachError("clash")
        return found

    def _is_another(self, folder: str, name: str) -> bool:
        """Did the file system answer for a file whose name differs in case?"""
        if folder not in self._names:
            self._names[folder] = set(os.listdir(folder))
        names, key, composed = self._names[folder], path_key(name), normalize("NFC", name)
        return name not in names and any(
            path_key(other) == key and normalize("NFC", other) != composed for other in names
        )


def is_reachable(root: Path, path: str) -> bool:
    try:
        WorkingTree(root).status(path)
    except OutOfReachError:
        return False
    return True


def texts_on_disk(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Hidden files too. "" for one that is missing, binary, too large or out of reach."""
    disk, texts = WorkingTree(root), {}
    for path in paths:
        texts[path] = ""
        with suppress(OutOfReachError, OSError):
            if (found := disk.status(path)) and found.st_size <= limits.NOTE_BYTES:
                texts[path] = text_or_empty(disk.read(path))
    return texts


def changed_paths(repo: Repository) -> set[str]:
    records = repo.git.fields("status", "-z", "--porcelain", "--no-renames", "-uall")
    return {record[3:] for record in records}


def all_files(repo: Repository) -> list[str]:
    """What git tracks, and what `git add -A` would add."""
    return list(dict.fromkeys([*repo.git.fields("ls-files", "-z"), *_untracked(repo)]))


def _untracked(repo: Repository) -> list[str]:
    found = repo.git.fields("ls-files", "-z", "--others", "--exclude-standard")
    return [path for path in found if not path.endswith("/") and not is_temporary(path)]


def change_since(repo: Repository, settings: Settings, commit: str | None) -> Change:
    """From `commit` to the files on disk. With None, everything is new."""
    if commit is None:
        return Change(texts_on_disk(repo.root, all_files(repo)), lambda _: "", settings)
    differing = repo.git.fields("diff-index", "-z", "--name-only", "--no-renames", commit, "--")
    texts = texts_on_disk(repo.root, [*differing, *_untracked(repo)])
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


def adopted_in(repo: Repository, marker: str) -> str | None:
    """The commit that first added the file `marker`."""
    head = repo.head()
    found = head and repo.git.line("rev-list", "--reverse", head, "--", marker)
    return found.split()[0] if found else None


def committed_texts(repo: Repository, path: str, most: int) -> Iterable[str]:
    """A note's latest versions, newest first."""
    head = repo.head()
    for commit in repo.git.line("rev-list", f"-{most}", head, "--", path).split() if head else ():
        if blob := objects.blobs_in(repo, commit, [path]).get(path):
            yield text_or_empty(objects.read_blob(repo, path, blob))


def keep_for_recovery(repo: Repository, path: str, data: bytes) -> Path:
    folder = f"{clock.now():%Y-%m-%dT%H%M%S}-{blob_id(data)[:8]}"
    copy = repo.state_dir / "recovery" / folder / path
    # The note may be readable by its owner alone.
    copy.parents[path.count("/")].mkdir(mode=0o700, parents=True, exist_ok=True)
    overwrite(copy, data)
    return copy
