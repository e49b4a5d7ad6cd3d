"""Watches which files change in a vault, and tells when a saved file has settled."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import watchfiles

from vaultsync.index.scan import is_hidden

_TICK_SECONDS = 0.5
# A poll looks at every file. A read does not wait for it, since it takes in pending edits itself.
_POLL_SECONDS = 2
# Someone who types without a pause still gets a commit this often.
_LONGEST_WAIT = 60.0
_log = logging.getLogger("vaultsync")


def watch_changes(root: Path, polling: bool, stop: threading.Event) -> Iterator[set[str]]:
    """Yields the changed paths on every tick, even if there are none, from when watching began.

    Each folder is watched by itself: a recursive watch would enter .git and follow symlinks.
    """
    known: set[str] | None = None
    while not stop.is_set():
        folders = _folders(root)
        # A file that was saved in a new folder before its watch began has had no event.
        missed = set() if known is None else _files_in(folders - known)
        known = folders
        try:
            for batch in _watch(folders, polling, stop):
                paths = {path for _, path in batch}
                yield {os.path.relpath(path, root) for path in paths | missed}
                missed = set()
                if any(_is_folder_change(path, change, folders) for change, path in batch):
                    break
        except (OSError, RuntimeError) as error:
            if not polling and _folders(root) == folders:
                _log.warning("Watching failed (%s), so the vault is polled instead.", error)
                polling = True
            stop.wait(_TICK_SECONDS)
            yield set()


def _watch(
    folders: set[str], polling: bool, stop: threading.Event
) -> Iterator[set[tuple[watchfiles.Change, str]]]:
    return watchfiles.watch(
        *folders,
        watch_filter=lambda _, path: os.path.basename(path) != ".git",
        debounce=200,
        step=50,
        rust_timeout=int(_TICK_SECONDS * 1000),
        yield_on_timeout=True,
        stop_event=stop,
        force_polling=polling or None,
        poll_delay_ms=_POLL_SECONDS * 1000,
        recursive=False,
        ignore_permission_denied=True,
    )


def _is_folder_change(path: str, change: watchfiles.Change, folders: set[str]) -> bool:
    if path in folders:
        return change != watchfiles.Change.modified or not os.path.isdir(path)
    return _is_watched(path)


def _is_watched(path: str) -> bool:
    name = os.path.basename(path)
    # watchfiles cannot take a name that is not UTF-8.
    is_text = name.encode(errors="ignore").decode() == name
    return is_text and not is_hidden(name) and os.path.isdir(path) and not os.path.islink(path)


def _folders(root: Path) -> set[str]:
    folders = {str(root)}
    for folder, inner, _ in os.walk(root):
        inner[:] = [name for name in inner if _is_watched(f"{folder}/{name}")]
        folders.update(f"{folder}/{name}" for name in inner)
    return folders


def _files_in(folders: set[str]) -> set[str]:
    listings = (next(os.walk(folder), (folder, [], [])) for folder in folders)
    return {f"{folder}/{name}" for folder, _, names in listings for name in names}


class RecentSaves:
    """A file has settled once it has not been saved for `settle` seconds. This is thread-safe."""

    def __init__(self, settle: float, now: Callable[[], float] = time.monotonic) -> None:
        self._settle = settle
        self._now = now
        self._lock = threading.Lock()
        self._first_saved: dict[str, float] = {}
        self._settles_at: dict[str, float] = {}

    def add(self, paths: Iterable[str]) -> None:
        with self._lock:
            now = self._now()
            for path in paths:
                latest = self._first_saved.setdefault(path, now) + max(_LONGEST_WAIT, self._settle)
                self._settles_at[path] = min(now + self._settle, latest)

    def unsettled(self) -> set[str]:
        with self._lock:
            now = self._now()
            return {path for path, due in self._settles_at.items() if due > now}

    def take_settled(self) -> list[str]:
        with self._lock:
            now = self._now()
            settled = [path for path, due in self._settles_at.items() if due <= now]
            for path in settled:
                del self._first_saved[path], self._settles_at[path]
            return settled
