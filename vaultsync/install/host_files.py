"""What the installers share: a plan of changes to a host's files, which is shown or carried out."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from pathlib import Path
from typing import Any

from vaultsync.disk.atomic_write import overwrite, remove_if_unchanged, swap_in, temp_file_beside
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.install.json_edits import section, values_in, with_values
from vaultsync.notes.encoding import encode_like, split_lines
from vaultsync.privacy.secrets import mask
from vaultsync.resources import shipped
from vaultsync.session.call import Call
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
class HostFile:
    """A file as it is and as it shall be. None stands for no file.

    No diff is shown of a file that is wholly `ours`.
    """

    path: Path
    before: bytes | None
    after: bytes | None
    ours: bool = False

    @property
    def text(self) -> str:
        return text_of(str(self.path), self.after)

    def with_text(self, text: str | None) -> "HostFile":
        """The file keeps its encoding and line endings. None removes it."""
        return replace(self, after=None if text is None else encode_like(self.after or b"", text))


@dataclass(frozen=True)
class InstallPlan:
    """The `files` are changed in order, after `prepare` has run."""

    files: list[HostFile]
    advice: list[str]
    prepare: Callable[[], None] = lambda: None

    def carry_out(self, dry_run: bool) -> Setup:
        changes = [file for file in self.files if file.before != file.after]
        if not dry_run:
            with os_errors_explained():
                self.prepare()
                for change in changes:
                    _apply(change)
        return Setup(dry_run, list(map(_describe, changes)), self.advice)


class JsonFile:
    """Edit its values in place, then ask for the `edited` file."""

    def __init__(self, file: HostFile, *, strict: bool) -> None:
        self.path, self._file = file.path, file
        self.values = values_in(file.path, file.text, strict=strict)
        self._original = values_in(file.path, file.text, strict=strict)

    def at(self, *keys: str, make: bool = False) -> dict[str, Any]:
        """Returns the object under those keys. A missing one is empty, and is added with `make`."""
        path, values = self._resolved(self.path, self.values)
        for key in keys:
            if not make and not isinstance(values.get(key), dict):
                return {}
            path, values = self._resolved(path, section(path, values, key))
        return values

    def _resolved(self, path: Path, values: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
        """For a host in whose settings an object may stand for another file."""
        return path, values

    def remove(self, *keys: str) -> None:
        """Removes the value under those keys, and the objects that held nothing else."""
        if self.at(*keys[:-1]).pop(keys[-1], None) is not None:
            for end in range(len(keys) - 1, 0, -1):
                if (holder := self.at(*keys[: end - 1])).get(keys[end - 1]) == {}:
                    del holder[keys[end - 1]]

    def edited(self, *, remove_if_empty: bool = True) -> HostFile:
        if self.values == self._original:
            return self._file
        text = with_values(self._file.text, self.values)
        is_removed = remove_if_empty and text.strip() == "{}" and not self.path.is_symlink()
        return self._file.with_text(None if is_removed else text)


def set_mcp_server(entry: dict[str, Any], command: list[str]) -> None:
    """Keeps what was added by hand, such as variables, unless the entry was a remote server's."""
    if entry.keys() & {"url", "httpUrl"}:
        entry.clear()
    entry.update(command=command[0], args=command[1:])


def audience_options(call: Call) -> list[str]:
    """Gives a hook or a server the room and the audience of this call."""
    return [*([f"--room={call.room}"] if call.room else []), f"--audience={call.audience.name}"]


def host_file(path: Path) -> HostFile:
    data = None
    with os_errors_explained(), suppress(FileNotFoundError):
        data = path.read_bytes()
    return HostFile(path, data, data)


def own_file(path: Path, data: bytes | None) -> HostFile:
    return replace(host_file(path), after=data, ours=True)


def skill_file(skills_folder: Path, remove: bool) -> HostFile:
    """Adds or removes the skill that teaches the filing rules."""
    data = None if remove else (shipped("hooks") / "skill" / "SKILL.md").read_bytes()
    return own_file(skills_folder / NAME / "SKILL.md", data)


def _apply(change: HostFile) -> None:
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


def _describe(change: HostFile) -> ChangedFile:
    action = "create" if change.before is None else "remove" if change.after is None else "edit"
    if change.ours:
        return ChangedFile(change.path, action, "")
    old, new = (split_lines(mask(text_or_empty(data))) for data in (change.before, change.after))
    lines = unified_diff(old, new, str(change.path), str(change.path), n=1, lineterm="")
    return ChangedFile(change.path, action, "\n".join(lines))
