"""Finds the notes and documents on disk, each with a stamp that changes whenever it is saved.

A process that reads a small vault once only scans. Any other watches for changes.
"""

import os
import re
import stat
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import translate
from functools import lru_cache
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from vaultsync.disk.file_kinds import is_document, is_markdown
from vaultsync.disk.spelling import Spelling, composed
from vaultsync.errors import Problem
from vaultsync.privacy.audience import path_key

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify


# A file may be saved again within one tick of the file system's clock, keeping its stamp.
TICK_SECONDS = 2
_POLL_SECONDS = 0.2
# With more files, a second scan would cost more than to start watching.
_WATCHED_AT_ONCE = 2000
# The kernel drops events in a flood, and a network mount sends none for other machines' edits.
_FLOOD = 500
_RESCAN_SECONDS = 300
# In a large vault a read would wait for that too often, so it gets this share of the time at most.
_RESCAN_SHARE = 1e-4


@dataclass
class Scan:
    """`stamps` are those of the notes, and `documents` those of the documents."""

    stamps: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    documents: dict[str, str] = field(default_factory=dict)


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}:{status.st_ino}"


def size_of(stamp: str) -> int:
    return int(stamp.split(":")[2])


def is_too_fresh(stamp: str) -> bool:
    """Could the file still change without its stamp changing?"""
    return time.time_ns() - int(stamp.split(":")[1]) < TICK_SECONDS * 10**9


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def is_excluded(path: str, patterns: tuple[str, ...]) -> bool:
    """Does it lie under one of them as `is_under` has it, or match one as a shell would?"""
    return bool(patterns and _joined(patterns).match(path_key(path)))


@lru_cache(8)
def _joined(patterns: tuple[str, ...]) -> re.Pattern[str]:
    keys = list(map(path_key, patterns))
    places = (rf"{re.escape(key.strip('/'))}(?:/|(?:\.md|\.markdown)?\Z)" for key in keys)
    return re.compile("|".join([*places, *map(translate, keys)]))


def skipped(path: str, cause: str, remedy: str = "Mend it") -> Problem:
    remedy += ", or list it under `exclude` in vaultsync.yaml."
    return Problem("skipped", f"Not indexed: {cause}.", remedy, path)


def scan(root: Path, exclude: tuple[str, ...]) -> Scan:
    result = Scan(folders=[""])
    for folder in result.folders:
        try:
            with os.scandir(root / folder) as listing:
                for item in listing:
                    path = composed(root, f"{folder}/{item.name}" if folder else item.name)
                    if not is_hidden(item.name) and not is_excluded(path, exclude):
                        _add_item(item, path, result)
        except FileNotFoundError:
            continue
        except OSError as error:
            result.problems.append(skipped(folder or ".", error.strerror or "it cannot be listed"))
    return result


def _add_item(item: os.DirEntry[str], path: str, result: Scan) -> None:
    if item.is_symlink():
        if is_markdown(item.name) or not os.path.isfile(item.path):
            result.problems.append(skipped(path, "it is a symlink", "Put the real file there"))
    elif item.is_dir():
        result.folders.append(path)
    elif is_markdown(item.name) or is_document(item.name):
        stamps = result.stamps if is_markdown(item.name) else result.documents
        try:
            path.encode()
            stamps[path] = stamp_of(item.stat(follow_symlinks=False))
        except UnicodeEncodeError:
            shown = os.fsencode(path).decode(errors="replace")
            result.problems.append(skipped(shown, "its name is not UTF-8", "Rename it"))
        except FileNotFoundError:
            pass


def _folders_and_size(root: Path, exclude: tuple[str, ...]) -> tuple[list[str], int]:
    """Quicker than a scan, since it asks nothing about any file."""
    folders, size = [], 0
    for folder, inner, files in os.walk(root):
        folders.append(own := folder[len(str(root)) + 1 :])
        size += len(files)
        inner[:] = [
            n for n in inner if not (is_hidden(n) or is_excluded(os.path.join(own, n), exclude))
        ]
    return folders, size


class WatchedScan:
    def __init__(self, root: Path, exclude: tuple[str, ...]) -> None:
        self._root = root
        self._exclude = exclude
        self._scan: Scan | None = None
        self._rescan_at, self._polled_at = 0.0, -inf
        self._events: RustNotify | None = None
        self._touched: set[str] = set()

    def touch(self, paths: Iterable[str]) -> None:
        """Marks paths as changed, so that our own writes need not wait for their events."""
        self._touched.update(paths)

    def expect_changes(self) -> None:
        """Has the next `current` wait for pending events, which takes a millisecond."""
        self._polled_at = -inf

    def current(self, rescan: bool = False) -> Scan:
        """Returns the same object as last time if, and only if, nothing can have changed."""
        if self._scan is None:
            folders, size = _folders_and_size(self._root, self._exclude)
            is_large = size > _WATCHED_AT_ONCE
            self._scan = (
                self._watch_and_scan(folders) if is_large else scan(self._root, self._exclude)
            )
            return self._scan
        paths = self._changed_paths()
        is_due = rescan or time.monotonic() > self._rescan_at
        patched = None if paths is None or is_due else self._patched(self._scan, paths)
        self._scan = patched or self._watch_and_scan(self._scan.folders)
        return self._scan

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = None

    def _changed_paths(self) -> set[str] | None:
        """Returns None if the events cannot be relied on."""
        paths, self._touched = self._touched, set()
        if self._events is None:
            return None
        if time.monotonic() - self._polled_at < _POLL_SECONDS:
            return paths if len(paths) < _FLOOD else None
        self._polled_at = time.monotonic()
        try:
            # watchfiles' own generator waits for a quiet spell, which a reader cannot.
            events = self._events.watch(0, 0, 1, None)
        except (RuntimeError, OSError):
            return None
        if events == "signal":
            raise KeyboardInterrupt
        if not isinstance(events, str):
            paths.update(os.path.relpath(path, self._root) for _, path in events)
        return paths if len(paths) < _FLOOD else None

    def _patched(self, old: Scan, paths: set[str]) -> Scan | None:
        """Returns the scan with these paths updated, or None if more than plain notes changed."""
        paths = {p for p in paths if p == "." or not is_hidden(p.rpartition("/")[2])}
        paths = {p for p in paths if not is_excluded(p, self._exclude)}
        if not paths:
            return old
        # A disk that ignores case still finds a file under the name that it had before a rename.
        spelling, paths = Spelling(self._root), {composed(self._root, path) for path in paths}
        if spelling.ignores_case and any(spelling.of(path) != path for path in paths):
            return None
        if paths & {*old.folders, *(problem.path for problem in old.problems)}:
            return None
        stamps, documents = dict(old.stamps), dict(old.documents)
        for path in paths:
            try:
                status = (self._root / path).lstat()
            except OSError:
                stamps.pop(path, None)
                documents.pop(path, None)
                continue
            is_known = path.rpartition("/")[0] in old.folders and path.isprintable()
            if not (is_known and stat.S_ISREG(status.st_mode)):
                return None
            if is_markdown(path):
                stamps[path] = stamp_of(status)
            elif is_document(path):
                documents[path] = stamp_of(status)
        return Scan(stamps, old.folders, old.problems, documents)

    def _watch_and_scan(self, folders: list[str]) -> Scan:
        """Watching starts before the scan, so that nothing falls between the two."""
        from watchfiles._rust_notify import RustNotify

        began = time.thread_time()
        for _ in range(3):
            self.close()
            try:
                # One watch per folder: a recursive one would descend into .git.
                places = [str(self._root / folder) for folder in folders]
                self._events = RustNotify(places, False, False, 0, False, True)
            except (RuntimeError, OSError, ValueError):
                self._events = None
            result = scan(self._root, self._exclude)
            if set(result.folders) == set(folders):
                break
            folders = result.folders
        else:
            self.close()
        pause = max(_RESCAN_SECONDS, (time.thread_time() - began) / _RESCAN_SHARE)
        self._rescan_at = time.monotonic() + pause
        return result
