"""What the installers share: a plan of changes to a host's files, which is shown or carried out."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path
from typing import Any

from vaultsync.disk.atomic_write import overwrite, remove_if_unchanged, swap_in, temp_file_beside
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.install.json_edits import values_in, with_values
from vaultsync.notes.encoding import encode_like, split_lines
from vaultsync.privacy.secrets import mask
from vaultsync.resources import shipped
from vaultsync.store.files import text_of, text_or_empty

NAME = "vaultsync"
"""What the plugin, the MCP server and the skill are called in every host."""
KEEP_AGENT_RUNNING = "Keep `vaultsync agent` running: it commits your edits, and syncs."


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


@dataclass(frozen=True)
class FileChange:
    """None stands for no file. No diff is shown of a file that is wholly `ours`."""

    path: Path
    before: bytes | None
    after: bytes | None
    ours: bool = False


@dataclass(frozen=True)
class InstallPlan:
    """The `changes` are made in order, after the `cache_folder` is deleted and `prepare` run."""

    changes: list[FileChange]
    advice: list[str]
    cache_folder: Path | None = None
    prepare: Callable[[], None] = lambda: None

    def carry_out(self, dry_run: bool) -> Setup:
        needed = [change for change in self.changes if change.before != change.after]
        if not dry_run:
            if self.cache_folder:
                shutil.rmtree(self.cache_folder, ignore_errors=True)
            with os_errors_explained():
                self.prepare()
                for change in needed:
                    _apply(change)
        return Setup(dry_run, list(map(_describe, needed)), self.advice)


class HostFile:
    """A text file of the host's, as it was read."""

    def __init__(self, path: Path, data: bytes | None) -> None:
        self.path, self.data = path, data
        self.text = text_of(str(path), self.data)

    def with_text(self, text: str | None) -> FileChange:
        """The file keeps its encoding and line endings. None removes it."""
        after = None if text is None else encode_like(self.data or b"", text)
        return FileChange(self.path, self.data, after)


class JsonFile(HostFile):
    """Edit its `values` in place, then ask for the `change`."""

    def __init__(self, path: Path, data: bytes | None, *, strict: bool) -> None:
        super().__init__(path, data)
        self.values = values_in(path, self.text, strict=strict)
        self._original = values_in(path, self.text, strict=strict)

    def change(self, *, remove_if_empty: bool = True) -> FileChange:
        if self.values == self._original:
            return FileChange(self.path, self.data, self.data)
        text = with_values(self.text, self.values)
        is_removed = remove_if_empty and text.strip() == "{}" and not self.path.is_symlink()
        return self.with_text(None if is_removed else text)


def set_mcp_server(entry: dict[str, Any], command: list[str]) -> None:
    """Keeps what was added by hand, such as variables, unless the entry was a remote server's."""
    if entry.keys() & {"url", "httpUrl"}:
        entry.clear()
    entry.update(command=command[0], args=command[1:])


def audience_options(room: str | None, audience: str) -> list[str]:
    return [*([f"--room={room}"] if room else []), f"--audience={audience}"]


def read_if_present(path: Path) -> bytes | None:
    with os_errors_explained(), suppress(FileNotFoundError):
        return path.read_bytes()
    return None


def own_file(path: Path, data: bytes | None) -> FileChange:
    return FileChange(path, read_if_present(path), data, ours=True)


def skill_file(skills_folder: Path, remove: bool) -> FileChange:
    """Adds or removes the skill that teaches the filing rules."""
    data = None if remove else (shipped("hooks") / "skill" / "SKILL.md").read_bytes()
    return own_file(skills_folder / NAME / "SKILL.md", data)


def _apply(change: FileChange) -> None:
    # Settings are often links into a repository of dotfiles, and must stay so.
    file, before, after = Path(os.path.realpath(change.path)), change.before, change.after

    def rescue(data: bytes) -> None:
        overwrite(file.with_name(f"{file.name}.rescued-{os.urandom(3).hex()}"), data)

    if after is None:
        is_applied = remove_if_unchanged(file, before or b"", rescue)
        if change.ours:
            with suppress(OSError):
                file.parent.rmdir()
    else:
        with temp_file_beside(file, after) as temporary:
            # The host may keep tokens in it later.
            if before is None and not change.ours:
                temporary.chmod(0o600)
            is_applied = swap_in(temporary, file, before, rescue)
    if not is_applied:
        raise VaultError(f"{change.path} was saved by another program meanwhile. Run this again.")


def _describe(change: FileChange) -> ChangedFile:
    action = "create" if change.before is None else "remove" if change.after is None else "edit"
    if change.ours:
        return ChangedFile(change.path, action, "")
    old, new = (split_lines(mask(text_or_empty(data))) for data in (change.before, change.after))
    lines = unified_diff(old, new, str(change.path), str(change.path), n=1, lineterm="")
    return ChangedFile(change.path, action, "\n".join(lines))
