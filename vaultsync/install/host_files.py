"""What an installer does to another program's files: planned first, then shown and carried out."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite, remove_if_unchanged, swap_in, temp_file_beside
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.notes.encoding import encode_like, split_lines
from vaultsync.privacy.secrets import mask
from vaultsync.resources import shipped
from vaultsync.store.files import text_of, text_or_empty


@dataclass(frozen=True)
class FileChange:
    """None is no file. A file that is `ours` from top to bottom is named, and not shown."""

    path: Path
    before: bytes | None
    after: bytes | None
    ours: bool = False


@dataclass(frozen=True)
class ChangedFile:
    """`action` is `create`, `edit` or `remove`. Secrets are masked in `diff`."""

    path: Path
    action: str
    diff: str


@dataclass(frozen=True)
class Setup:
    """`changes` is empty when all was as it should be. In a dry run, none was made.

    `advice` is about the changes, and `notices` about the vault's key and episodes."""

    dry_run: bool
    changes: list[ChangedFile]
    advice: list[str]
    notices: list[str] = field(default_factory=list)


def vaultsync_command(root: Path, *arguments: str) -> list[str]:
    """-P keeps a file in the host's working folder from being taken for a module."""
    return [sys.executable, "-P", "-m", "vaultsync", "-C", str(root), *arguments]


def held_by(path: Path) -> bytes | None:
    with os_errors_explained():
        try:
            return path.read_bytes()
        except FileNotFoundError:
            return None


def text_in(path: Path) -> tuple[bytes | None, str]:
    before = held_by(path)
    return before, text_of(str(path), before)


def saved_as_before(path: Path, before: bytes | None, text: str | None) -> FileChange:
    """The file with that text, in the encoding and line endings that it had."""
    return FileChange(path, before, None if text is None else encode_like(before or b"", text))


def own_file(path: Path, data: bytes | None) -> FileChange:
    return FileChange(path, held_by(path), data, ours=True)


def skill_in(folder: Path, uninstall: bool) -> FileChange:
    """The skill that teaches the filing rules, in a host's folder of skills."""
    data = None if uninstall else (shipped("hooks") / "skill" / "SKILL.md").read_bytes()
    return own_file(folder / "vaultsync" / "SKILL.md", data)


def carry_out(changes: Iterable[FileChange], dry_run: bool, advice: Sequence[str] = ()) -> Setup:
    needed = [it for it in changes if it.before != it.after]
    if not dry_run:
        with os_errors_explained():
            for change in needed:
                _apply(change)
    return Setup(dry_run, [_shown(it) for it in needed], list(advice))


def _apply(change: FileChange) -> None:
    # Settings are often links into a repository of dotfiles, and must stay so.
    file, before, after = Path(os.path.realpath(change.path)), change.before, change.after

    def rescue(data: bytes) -> None:
        overwrite(file.with_name(f"{file.name}.rescued-{os.urandom(3).hex()}"), data)

    if after is None:
        done = remove_if_unchanged(file, before or b"", rescue)
        if change.ours:
            with suppress(OSError):
                file.parent.rmdir()
    else:
        with temp_file_beside(file, after) as spare:
            # The host may keep tokens in it later.
            if before is None and not change.ours:
                spare.chmod(0o600)
            done = swap_in(spare, file, before, rescue)
    if not done:
        raise VaultError(f"{change.path} was saved by another program meanwhile. Run this again.")


def _shown(change: FileChange) -> ChangedFile:
    action = "create" if change.before is None else "remove" if change.after is None else "edit"
    if change.ours:
        return ChangedFile(change.path, action, "")
    old, new = (split_lines(mask(text_or_empty(it))) for it in (change.before, change.after))
    lines = unified_diff(old, new, str(change.path), str(change.path), n=1, lineterm="")
    return ChangedFile(change.path, action, "\n".join(lines))
