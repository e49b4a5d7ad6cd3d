"""Finds the notes on disk, and a stamp for each that changes whenever it is saved."""

import os
import time
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from vaultsync.errors import Problem
from vaultsync.privacy.audience import is_under, path_key

_OR_EXCLUDE = "or list it under `exclude` in vaultsync.yaml."
# A file may be saved again within one tick of the file system's clock, keeping its stamp.
_TICK_NANOSECONDS = 2 * 10**9


@dataclass
class Scan:
    stamps: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}:{status.st_ino}"


def is_too_fresh(stamp: str) -> bool:
    """Whether the file could still change without its stamp changing."""
    return time.time_ns() - int(stamp.split(":")[1]) < _TICK_NANOSECONDS


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def is_note(name: str) -> bool:
    return name[-3:].lower() == ".md"


def is_excluded(path: str, patterns: tuple[str, ...]) -> bool:
    return any(
        is_under(path, pattern.strip("/")) or fnmatchcase(path_key(path), path_key(pattern))
        for pattern in patterns
    )


def skipped(path: str, cause: str, remedy: str = "Mend it") -> Problem:
    return Problem("skipped", f"Not indexed: {cause}.", f"{remedy}, {_OR_EXCLUDE}", path)


def scan(root: Path, exclude: tuple[str, ...]) -> Scan:
    found = Scan(folders=[""])
    for folder in found.folders:
        try:
            with os.scandir(root / folder) as listing:
                for item in listing:
                    path = f"{folder}/{item.name}" if folder else item.name
                    if not is_hidden(item.name) and not (exclude and is_excluded(path, exclude)):
                        _take(item, path, found)
        except FileNotFoundError:
            continue
        except OSError as error:
            found.problems.append(skipped(folder or ".", error.strerror or "it cannot be listed"))
    return found


def _take(item: os.DirEntry[str], path: str, found: Scan) -> None:
    if item.is_symlink():
        if is_note(item.name) or not os.path.isfile(item.path):
            found.problems.append(skipped(path, "it is a symlink", "Put the real file there"))
    elif item.is_dir():
        found.folders.append(path)
    elif is_note(item.name):
        try:
            path.encode()
            found.stamps[path] = stamp_of(item.stat(follow_symlinks=False))
        except UnicodeEncodeError:
            shown = os.fsencode(path).decode(errors="replace")
            found.problems.append(skipped(shown, "its name is not UTF-8", "Rename it"))
        except FileNotFoundError:
            pass
