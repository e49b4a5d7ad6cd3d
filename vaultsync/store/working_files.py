"""Any file of the working tree, hidden or large, reached without following a symbolic link."""

import errno
import os
import stat
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from vaultsync.privacy.audience import path_key

Reason = Literal["link", "nested", "clash", "name", "read-only", "ignored", "device", "changed"]


class OutOfReachError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Disk:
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
        Disk(root).status(path)
    except OutOfReachError:
        return False
    return True
