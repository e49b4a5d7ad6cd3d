"""Watches which files change in a vault, and tells when a saved file has settled."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from vaultsync.index.scan import is_hidden

_TICK_SECONDS = 0.5
# A file system's times may be this far behind the clock.
_STAMP_SECONDS = 3
# A poll looks at every file. A read does not wait for it, since it takes in pending edits itself.
_POLL_SECONDS = 2
# Looking at one takes about 10 microseconds, so this keeps polling to half a percent of a core.
_POLL_SECONDS_PER_FILE = 0.002
# Someone who types without a pause still gets a commit this often.
_LONGEST_WAIT = 60.0
_log = logging.getLogger("vaultsync")


def watch_changes(root: Path, polling: bool, stop: threading.Event) -> Iterator[set[str]]:
    """Yields the changed paths on every tick, even if there are none, from when watching began.

    Each folder is watched by itself: a recursive watch would enter .git and follow symlinks.
    """
    since, folders, missed = time.time(), _folders(str(root)), set[str]()
    while not stop.is_set():
        changed: set[str] = set()
        try:
            for tick, batch in enumerate(_watch(folders, polling, stop)):
                changed = {path for how, path in batch if _is_folder_change(path, how, folders)}
                changed |= set() if tick else _made_since(since, folders)
                paths, since = {path for _, path in batch} | _files_in(missed), time.time()
                yield {os.path.relpath(path, root) for path in paths}
                missed = set()
                if changed:
                    break
            found = _after_changes(folders, changed) | {str(root)}
        except (OSError, RuntimeError) as error:
            found = _folders(str(root))
            if not polling and found == folders:
                _log.warning("Watching failed (%s), so the vault is polled instead.", error)
                polling = True
            stop.wait(_TICK_SECONDS)
            yield set()
        # A file that was saved in a new folder before its watch began has had no event.
        folders, missed = found, missed | (found - folders)


def _made_since(moment: float, folders: set[str]) -> set[str]:
    """The folders that were made while nothing was watching. Only those that changed are listed."""
    made = set()
    for folder in folders:
        with suppress(OSError):
            if os.stat(folder).st_mtime > moment - _STAMP_SECONDS:
                made |= {f"{folder}/{name}" for name in next(os.walk(folder), ("", [], []))[1]}
    return set(filter(_is_watched, made - folders))


def _after_changes(folders: set[str], changed: set[str]) -> set[str]:
    """Walks only the `changed` folders, which have come, moved or gone."""
    within = tuple(f"{folder}/" for folder in changed)
    kept = {folder for folder in folders - changed if not folder.startswith(within)}
    return kept.union(*(_folders(folder) for folder in changed if _is_watched(folder)))


def _watch(
    folders: set[str], polling: bool, stop: threading.Event
) -> Iterator[set[tuple[watchfiles.Change, str]]]:
    files = len(_files_in(folders)) if polling else 0
    return watchfiles.watch(
        *folders,
        watch_filter=lambda _, path: os.path.basename(path) != ".git",
        debounce=200,
        step=50,
        rust_timeout=int(_TICK_SECONDS * 1000),
        yield_on_timeout=True,
        stop_event=stop,
        force_polling=polling or None,
        poll_delay_ms=int(1000 * max(_POLL_SECONDS, files * _POLL_SECONDS_PER_FILE)),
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


def _folders(top: str) -> set[str]:
    folders = {top}
    for folder, inner, _ in os.walk(top):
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
