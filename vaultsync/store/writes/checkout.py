"""Brings working files up to a commit, one by one, keeping whatever was saved in them meanwhile.

git's own checkout would overwrite ignored files, and leave a file half written for a moment.
"""

import os
import stat
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from vaultsync import clock
from vaultsync.disk.atomic_write import remove_if_unchanged, swap_in, temp_file_beside
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.notes.generated import is_as_generated, is_generated
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store import lost_lines
from vaultsync.store.files import blob_id, is_note, text_or_empty
from vaultsync.store.git.excludes import is_never_committed, is_sign_in
from vaultsync.store.git.objects import (
    FILE_MODE,
    Blob,
    blob_fingerprint,
    blob_reader,
    ignored_paths,
    is_file,
)
from vaultsync.store.line_diff import Fingerprint, find_moves, fingerprint
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import (
    OutOfReachError,
    Reason,
    WorkingTree,
    is_reachable,
    keep_for_recovery,
    untracked_paths,
)
from vaultsync.store.writes.file_merge import conflict_copy_name, merge_file

Wanted = Mapping[str, tuple[Blob | None, Blob | None]]
"""For each path, the version that its working file started from and the one that it should get."""

_ROUNDS = 20


@dataclass(frozen=True)
class BlockedPath:
    """A path at which HEAD's version could not be put on disk, since something else is there.

    What lies there is not an edit of that version, so it is never committed. `base` is the version
    that was last put on disk, if any.
    """

    base: Blob | None
    reason: Reason


def load_blocked(repo: Repository) -> dict[str, BlockedPath]:
    def parse(stored: dict[str, Any]) -> dict[str, BlockedPath]:
        return {
            path: BlockedPath(entry["base"] and Blob(**entry["base"]), entry["reason"])
            for path, entry in stored.items()
        }

    return read_state(repo.state_dir / "behind.json", parse, {})


def save_blocked(repo: Repository, paths: dict[str, BlockedPath]) -> None:
    if paths != load_blocked(repo):
        write_state(repo.state_dir / "behind.json", paths, asdict)


@dataclass(frozen=True)
class _Step:
    """One change to `file`, which differs from the wanted `path` if the note was renamed here."""

    path: str
    file: str
    before: bytes | None
    after: bytes | None
    keeps_copy: bool = False


class Checkout:
    """`on_done` is called with each path that is finished. The caller holds the vault lock."""

    def __init__(
        self, repo: Repository, settings: Settings, wanted: Wanted, on_done: Callable[[str], object]
    ) -> None:
        self._repo = repo
        self._settings = settings
        self._todo = dict(wanted)
        self._on_done = on_done
        self._added = {path for path, (old, _) in wanted.items() if not old}
        # For each note that arrives renamed, this has the local bytes that went to its new path.
        self._carried: dict[str, bytes] = {}
        self.changed: list[str] = []
        self.blocked: dict[str, BlockedPath] = {}

    def run(self) -> None:
        # git is asked first, since the incoming .gitignore may no longer cover a file that is here.
        root = self._repo.root
        present = [p for p in self._added if os.path.lexists(root / p) and is_reachable(root, p)]
        self._ignored = ignored_paths(self._repo, present)
        with blob_reader(self._repo, self._todo) as self._read:
            self._renamed = self._renames()
            # A file that was saved meanwhile is tried again, as is one whose way was cleared.
            for _ in range(_ROUNDS):
                left = len(self._todo)
                self._round()
                if len(self._todo) in (0, left) and len(self.blocked) == len(self._todo):
                    break
        for path, (old, _) in self._todo.items():
            self.blocked.setdefault(path, BlockedPath(old, "changed"))
        lost_lines.delete_old_receipts(self._repo)

    def _round(self) -> None:
        self.blocked, disk = {}, WorkingTree(self._repo.root)
        with ExitStack() as stack:
            writes, removals = [], []
            # Every new file is on disk before one is replaced, so a full disk changes nothing.
            for path in sorted(self._todo, key=lambda name: (not self._todo[name][1], name)):
                try:
                    step = self._step(disk, path)
                except OutOfReachError as error:
                    if self._todo[path][1]:
                        self.blocked[path] = BlockedPath(self._todo[path][0], error.reason)
                        continue
                    step = _Step(path, path, None, None)
                if step.after == step.before:
                    self._finish(step)
                elif step.after is None:
                    removals.append(step)
                else:
                    temp_file = temp_file_beside(self._repo.root / step.file, step.after)
                    writes.append((step, stack.enter_context(temp_file)))
            for step, temp in writes:
                self._write(step, temp)
            for step in removals:
                self._remove(step)

    def _step(self, disk: WorkingTree, path: str) -> _Step:
        """Works out the bytes that the path's file should have."""
        old, new = self._todo[path]
        if old and not is_file(old):
            self._drop_link(disk, path, old)
            old = None
        base = self._read(path, old) if old else None
        now = disk.read(path)
        incoming = self._read(path, new) if is_file(new) else None
        is_edited = now is not None and now != base and not self._is_same_to_git(path, now, old)
        if not new and is_sign_in(self._repo.root, path):
            # Another device has stopped tracking it. The server here still needs its accounts.
            return _Step(path, path, now, now)
        is_device_file = is_never_committed(self._repo.root, path)
        if now is not None and now != incoming and (is_edited or not is_device_file):
            self._refuse_if_device_only(path, now)
        if incoming is None:
            # An edit that was saved here outlives the deletion, unless it went with a rename.
            may_delete = not is_edited or now == self._carried.get(path)
            if new and (now is None or not may_delete):
                raise OutOfReachError("link")
            return _Step(path, path, now, None if may_delete else now)
        file = path
        if now is None and base is not None and (new_path := self._renamed_here.get(path)):
            file, now = new_path, disk.read(new_path)
        elif now is None and (source := self._renamed.get(path)):
            return _Step(path, path, None, self._with_edits_of(disk, source, path, incoming))
        if now is None:
            return _Step(path, path, None, incoming)
        after = (
            incoming
            if is_as_generated(text_or_empty(now))
            else merge_file(self._repo, path, base, now, incoming)
        )
        if after != now and not os.access(self._repo.root / file, os.W_OK):
            raise OutOfReachError("read-only")
        keeps_copy = after is None and (is_edited or file != path)
        return _Step(path, file, now, incoming if after is None else after, keeps_copy)

    def _is_same_to_git(self, path: str, data: bytes, blob: Blob | None) -> bool:
        """Would git store `data` as `blob`? With `text=auto`, it stores CRLF as LF."""
        hashing = ("-c", "core.safecrlf=false", "hash-object", "--stdin", f"--path={path}")
        return blob is not None and self._repo.git.line(*hashing, stdin=data) == blob.id

    def _refuse_if_device_only(self, path: str, data: bytes) -> None:
        if is_never_committed(self._repo.root, path):
            raise OutOfReachError("device")
        if path in self._ignored or is_local_only(path, text_or_empty(data), self._settings):
            raise OutOfReachError("ignored")

    def _drop_link(self, disk: WorkingTree, path: str, old: Blob) -> None:
        status, file = disk.status(path), self._repo.root / path
        is_link = status and stat.S_ISLNK(status.st_mode) and old.mode == "120000"
        if is_link and os.readlink(bytes(file)) == self._read(path, old):
            file.unlink()

    def _with_edits_of(self, disk: WorkingTree, source: str, path: str, incoming: bytes) -> bytes:
        """Merges into a note that arrives renamed what was just saved under its old name."""
        old = self._todo.get(source, (None,))[0]
        with suppress(OutOfReachError):
            if old and (now := disk.read(source)) is not None:
                self._refuse_if_device_only(source, now)
                after = merge_file(self._repo, path, self._read(source, old), now, incoming)
                if after is not None:
                    self._carried[source] = now
                    return after
        return incoming

    def _renames(self) -> dict[str, str]:
        """Maps the new path to the old, for files that arrive renamed."""
        if all(new for _, new in self._todo.values()):
            return {}
        changed = {
            path: (blob_fingerprint(self._read, path, old), blob_fingerprint(self._read, path, new))
            for path, (old, new) in self._todo.items()
            if not old or not new
        }
        return {new: old for old, new in find_moves(changed).items()}

    @cached_property
    def _renamed_here(self) -> dict[str, str]:
        """Maps the old path to the new, for renames on this device that are not committed yet."""
        disk = WorkingTree(self._repo.root)
        changed: dict[str, tuple[Fingerprint | None, Fingerprint | None]] = {
            path: (blob_fingerprint(self._read, path, old), None)
            for path, (old, _) in self._todo.items()
            if not os.path.lexists(self._repo.root / path)
        }
        for path in untracked_paths(self._repo):
            with suppress(OutOfReachError):
                if is_note(path) and path not in self._added and (data := disk.read(path)):
                    self._refuse_if_device_only(path, data)
                    changed[path] = (None, fingerprint(data))
        return find_moves(changed)

    def _write(self, step: _Step, temp: Path) -> None:
        old, new = self._todo[step.path]
        if new and new.mode != (old.mode if old else FILE_MODE):
            _set_mode(temp, new)
        self._before_replacing(step)
        rescue = partial(keep_for_recovery, self._repo, step.file)
        if step.keeps_copy and step.before is not None:
            copy = conflict_copy_name(step.file, blob_id(step.before))
            with temp_file_beside(self._repo.root / copy, step.before) as other:
                if swap_in(other, self._repo.root / copy, None, rescue):
                    self.changed.append(copy)
        if swap_in(temp, self._repo.root / step.file, step.before, rescue):
            before, after = text_or_empty(step.before), text_or_empty(step.after)
            # No editor has a new note open, and a generated one is rewritten anyway.
            if is_note(step.file) and before and not is_generated(after):
                with suppress(OSError):
                    lost_lines.record_received(self._repo, step.file, before, after, clock.now())
            self._finish(step)

    def _remove(self, step: _Step) -> None:
        new_path = next((new for new, old in self._renamed.items() if old == step.path), None)
        if step.path in self._carried and new_path in self._todo:
            del self._carried[step.path]
            return
        self._before_replacing(step)
        file = self._repo.root / step.file
        rescue = partial(keep_for_recovery, self._repo, step.file)
        if remove_if_unchanged(file, step.before or b"", rescue):
            with suppress(OSError):
                for folder in file.parents[: step.file.count("/")]:
                    folder.rmdir()
            # If a link arrives in its place, the next round reports that as blocked.
            if not (new := self._todo[step.path][1]) or is_file(new):
                self._finish(step)

    def _before_replacing(self, step: _Step) -> None:
        """Copies uncommitted bytes to the recovery folder, and updates the note's receipt."""
        old = self._todo[step.path][0]
        if step.before and not (old and step.before == self._read(step.path, old)):
            keep_for_recovery(self._repo, step.file, step.before)
        if is_note(step.file):
            texts = (text_or_empty(step.before), text_or_empty(step.after))
            lost_lines.update_receipt(self._repo, step.file, *texts, clock.now())

    def _finish(self, step: _Step) -> None:
        old, new = self._todo.pop(step.path)
        if step.after != step.before:
            self.changed.append(step.file)
        elif old and new and old.mode != new.mode and step.after is not None:
            _set_mode(self._repo.root / step.file, new)
        self._on_done(step.path)


def _set_mode(file: Path, blob: Blob) -> None:
    mode = stat.S_IMODE(file.stat().st_mode)
    with suppress(PermissionError):
        file.chmod(mode | (mode & 0o444) >> 2 if blob.mode == "100755" else mode & ~0o111)
