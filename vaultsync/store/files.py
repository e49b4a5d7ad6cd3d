"""Reads the vault's files, and nothing outside it."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vaultsync import limits
from vaultsync.disk.editors import has_silverbullet_files
from vaultsync.disk.file_kinds import is_markdown
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.notes.encoding import NotTextError, decode
from vaultsync.settings.config import SETTINGS_FILE, Settings, parse_settings
from vaultsync.store.whole_settings import settings_before_loss


def is_note(path: str) -> bool:
    return is_markdown(path) and not path.startswith(".") and "/." not in path


def folders_above(path: str) -> list[str]:
    """For `a/b/c.md`, these are `a` and `a/b`."""
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def check_path(path: str) -> None:
    parts = path.split("/")
    if "\0" in path or "" in parts or ".." in parts:
        raise VaultError(f"{path!r} is not a path inside the vault. Write it like Folder/Note.md.")
    if any(part.startswith(".") for part in parts):
        raise VaultError(f"{path} is hidden, so it is not a note. Use a name with no leading dot.")


def read_bytes(root: Path, path: str, most: int | None = None) -> bytes | None:
    """Returns None if there is no such file. `most` replaces the usual limit on its size."""
    check_path(path)
    place = os.fspath(root)
    with os_errors_explained():
        try:
            for part in path.split("/"):
                place = f"{place}/{part}"
                status = os.lstat(place)
                if stat.S_ISLNK(status.st_mode):
                    raise VaultError(
                        f"{os.path.relpath(place, root)} is a symbolic link, which vaultsync "
                        "never follows. Put the real file or folder in its place."
                    )
            if not stat.S_ISREG(status.st_mode):
                raise VaultError(f"{path} is not a regular file. Rename or remove it.")
            if status.st_size > (most or limits.NOTE_BYTES):
                raise too_large(path, most)
            with open(os.open(place, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None


def too_large(path: str, most: int | None = None) -> VaultError:
    remedy = "Open the file itself." if most else "Split it into smaller notes."
    return VaultError(f"{path} is over the limit of {most or limits.NOTE_BYTES:,} bytes. {remedy}")


def text_of(path: str, data: bytes | None) -> str:
    try:
        return decode(data or b"")
    except NotTextError as error:
        raise VaultError(f"{path} is not text: {error}. Save it as UTF-8.") from error


def text_or_empty(data: bytes | None) -> str:
    try:
        return decode(data or b"")
    except NotTextError:
        return ""


def readable_text(root: Path, path: str) -> str | None:
    """Returns None if the file is missing or cannot be read as text."""
    with suppress(VaultError):
        if (data := read_bytes(root, path)) is not None:
            return text_of(path, data)
    return None


def note_texts(root: Path) -> Iterator[tuple[str, str]]:
    """Yields the path and text of every note that can be read."""
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        inside = os.path.relpath(folder, root)
        for name in filter(is_note, names):
            path = name if inside == "." else f"{inside}/{name}"
            if (text := readable_text(root, path)) is not None:
                yield path, text


def journal_reader(root: Path, settings: Settings) -> Callable[[], Iterator[str]]:
    """Returns a Change's `journal`. It reads the disk, since uncommitted text is private too."""
    folder = root / settings.layout.journal
    return lambda: (text for _, text in (() if folder.is_symlink() else note_texts(folder)))


def load_settings(root: Path) -> Settings:
    """If the file was emptied or cut short, these are the last whole settings, with a `loss`."""
    if (data := read_bytes(root, SETTINGS_FILE)) is None:
        raise VaultError(f"{root} has no {SETTINGS_FILE}. Run `vaultsync init {root}` to add it.")
    text = text_of(SETTINGS_FILE, data)
    if (whole := settings_before_loss(root, text)) is None:
        return with_editors_habits(parse_settings(text), root)
    message = "This file was emptied or cut short, so its last whole version is used."
    remedy = (
        "Run `vaultsync init` in the vault to bring that back. If you meant it, "
        "keep `format: 1` and end the file with a new comment."
    )
    settings, loss = parse_settings(whole), Problem("privacy", message, remedy, SETTINGS_FILE)
    settings = replace(settings, warnings=(loss, *settings.warnings), loss=loss)
    return with_editors_habits(settings, root)


def with_editors_habits(settings: Settings, root: Path) -> Settings:
    """SilverBullet puts every new page at the root, and may be set up long after the vault."""
    if "" in (free := settings.filing.free_folders) or not has_silverbullet_files(root):
        return settings
    return replace(settings, filing=replace(settings.filing, free_folders=(*free, "")))
