"""Decides which files a caller may read or write. To a read, any other file looks missing."""

import re
from collections.abc import Collection

from vaultsync import limits
from vaultsync.disk.file_kinds import is_document
from vaultsync.disk.spelling import Spelling
from vaultsync.errors import MissingError, VaultError
from vaultsync.index.scan import is_excluded, is_hidden
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.rules.local_only import is_listed, is_local_only
from vaultsync.session.call import Call
from vaultsync.store.files import (
    check_path,
    folders_above,
    is_note,
    read_bytes,
    readable_text,
    text_of,
)
from vaultsync.store.git import objects

_OTHER_ENDING = re.compile(r"\.[A-Za-z]{2,5}$")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_FILE_NAME_BYTES = 255


def checked_path(path: str) -> str:
    if _UNPRINTABLE.search(path) or len(path) > 5 * limits.NAME_BYTES:
        raise MissingError(f"{path[:80]!r} is not a path. Write it like Folder/Note.md.")
    if any(len(part.encode()) > _FILE_NAME_BYTES for part in path.split("/")):
        raise MissingError(f"A name in {path[:80]!r} is too long. Shorten it.")
    try:
        check_path(path)
    except VaultError as error:
        raise MissingError(str(error)) from None
    return path


def note_path(path: str) -> str:
    """The checked path of a note, with `.md` added if it was left out."""
    if is_note(checked_path(path)):
        return path
    if is_document(path):
        raise MissingError(f"{path} is not a note: it can only be searched and read.")
    if _OTHER_ENDING.search(path):
        raise MissingError(f"{path} is not a note. Give a path that ends in .md.")
    return checked_path(f"{path}.md")


def spelled_path(call: Call, path: str) -> str:
    """Like `note_path`, but as the disk spells it. That tells nothing of a note that is hidden."""
    path = note_path(path)
    spelled = Spelling(call.session.repo.root).of(path)
    if spelled == path or call.audience.is_owner:
        return spelled
    text = readable_text(call.session.repo.root, spelled) or ""
    return spelled if may_read(call, spelled, text) else path


def accessible_paths(call: Call, paths: Collection[str], *, to_write: bool = False) -> list[str]:
    """The paths that the caller may use, judged by where they lie.

    Of what git ignores, the owner may read the notes, as search does, but write only the
    local-only ones: no commit could undo a change to the others.
    """
    repo, settings = call.session.repo, call.settings
    allowed = [
        path
        for path in paths
        if call.audience.sees(path)
        and not any(map(is_hidden, path.split("/")))
        and not is_excluded(path, settings.exclude)
        and not any((repo.root / place).is_symlink() for place in (path, *folders_above(path)))
    ]

    def is_exempt(path: str) -> bool:
        if not (call.audience.is_owner and is_note(path)):
            return call.audience.is_owner and is_document(path) and not to_write
        return not to_write or is_local_only(path, readable_text(repo.root, path) or "", settings)

    if ignored := objects.ignored_paths(repo, [path for path in allowed if not is_exempt(path)]):
        # git does not ignore a file that it tracks.
        ignored -= set(repo.git.fields("ls-files", "-z"))
    return [path for path in allowed if path not in ignored]


def may_read(call: Call, path: str, text: str) -> bool:
    """Judged by the note's own marks. An editor's conflict copy is as private as its original."""
    if call.audience.is_owner:
        return True
    if path_key(original_of(path) or path) == path_key(call.settings.layout.retired):
        return False
    if original := original_of(path):
        holds_facts = is_under(original, call.settings.layout.facts)
        original_text = readable_text(call.session.repo.root, original) or ""
        if holds_facts or not may_read(call, original, original_text):
            return False
    is_local = is_local_only(path, text, call.settings)
    return not is_local and call.audience.sees(path, parse_note(path, text).private)


def stored_text(call: Call, path: str) -> str | None:
    """The text on disk, with its private lines. None if it is missing, or not for this caller."""
    if not accessible_paths(call, [path]):
        return None
    try:
        if (data := read_bytes(call.session.repo.root, path)) is None:
            return None
        text = text_of(path, data)
    except VaultError:
        if call.audience.is_owner:
            raise
        return None
    return text if may_read(call, path, text) else None


def existing_note(call: Call, path: str) -> tuple[str, str]:
    """The note's full path and its stored text."""
    if (text := stored_text(call, spelled := spelled_path(call, path))) is None:
        raise missing_error(note_path(path))
    return spelled, text


def document_text(call: Call, path: str) -> str:
    """What search has of a PDF, Word, HTML or text file."""
    is_shown = call.read(lambda index: checked_path(path) in index.view.documents)
    is_allowed = call.audience.is_owner or (is_shown and not is_listed(path, call.settings))
    if not (is_allowed and accessible_paths(call, [path])):
        raise missing_error(path, "document")
    if (document := call.index.document(path)) and document.pages:
        return document.text
    if document:
        raise VaultError(f"{path} has no text to show: {document.cause}. {document.remedy}.")
    if (call.session.repo.root / path).is_file():
        raise VaultError(f"{path} has not been read yet. Try again, or run `vaultsync index`.")
    raise missing_error(path, "document")


def missing_error(path: str, what: str = "note") -> MissingError:
    return MissingError(f"There is no {what} {path}. Search for it, or list its folder.")


def require_writable(call: Call, path: str) -> None:
    layout = call.settings.layout
    if not accessible_paths(call, [path], to_write=True):
        raise _write_refusal(call, path)
    if path_key(path) in map(path_key, layout.fact_files):
        raise VaultError(f"{path} holds facts. Add, correct or forget them as facts instead.")
    if is_under(path, layout.views):
        raise VaultError(f"{layout.views}/ is generated. Edit the notes that it is made from.")
    # A room's note sets the room's audience, so the shared audience must not change it.
    is_room = not call.audience.is_owner and is_under(path, layout.rooms)
    if is_room or (stored_text(call, path) is None and (call.session.repo.root / path).exists()):
        raise _write_refusal(call, path)


def _write_refusal(call: Call, path: str) -> VaultError:
    if call.audience.is_owner:
        return VaultError(
            f"{path} is ignored by git, excluded, or behind a symbolic link, so it is not written. "
            "Use another path."
        )
    return VaultError(f"The shared audience may not write {path}. Use another path.")
