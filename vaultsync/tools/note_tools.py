"""Tools for whole notes."""

from vaultsync.errors import MissingError, StaleError, VaultError
from vaultsync.tools.replies import (
    LIMIT,
    OFFSET,
    counted_page,
    fields,
    fields_of_each,
    text_page,
    write_reply,
)
from vaultsync.tools.tool_types import SHARE, Argument, Caller, Reply, privacy_of, tool

_LINES_ABOVE = 5
_NOTES_LISTED = 50


@tool(
    "reads",
    """Read a note, a page at a time, with the `version` that is needed to replace it. With no
    path, list the notes of a folder or of the whole vault. Hot memory is in MEMORY.md, USER.md
    and NOW.md, unless the vault names them otherwise.""",
    Argument("path", "Such as People/Maya.md. A name, a [[link]] or a document will do."),
    Argument("line", "Start a little above this line, as that of a search hit.", "integer"),
    Argument("at", "Read it as it was on this day, or in this commit."),
    Argument("folder", "For the list: only this folder."),
    Argument("limit", f"For the list: how many. Default: {_NOTES_LISTED}.", LIMIT.type),
    OFFSET,
)
def read_note(
    caller: Caller,
    path: str = "",
    line: int = 0,
    at: str = "",
    folder: str = "",
    limit: int = 0,
    offset: int = 0,
) -> Reply:
    if not path:
        if at or line:
            raise VaultError("`at` and `line` are for one note. Give its `path`.")
        notes = fields_of_each(
            caller.vault.notes.list(folder, audience=caller.audience), "path title"
        )
        return counted_page("notes", notes, offset, limit or _NOTES_LISTED)
    if at:
        past = caller.vault.note_at(path, at, caller.audience)
        text, reply = past.text, fields(past, "path when")
    else:
        text, reply = _read_current(caller, path.strip().removeprefix("./"))
    if line and not offset:
        above = text.split("\n")[:-1][: max(0, line - 1 - _LINES_ABOVE)]
        offset = sum(len(text) + 1 for text in above)
        # The shared audience is shown fewer lines than the file has, so `line` may lie earlier.
        offset = offset if caller.is_owner and text_page(text, 0) != text else 0
    shown = text_page(text, offset)
    reply |= {"offset": offset} if offset else {}
    reply |= {"next_offset": end} if (end := offset + len(shown)) < len(text) else {}
    return reply | {"text": shown}


def _read_current(caller: Caller, path: str) -> tuple[str, Reply]:
    notes, audience = caller.vault.notes, caller.audience
    try:
        note = notes.read(path, audience=audience)
    except MissingError:
        is_a_name = path.startswith("[[") or "/" not in path
        target = notes.resolve(path, audience=audience) if is_a_name else None
        if target is None:
            raise
        note = notes.read(target.path, audience=audience)
    return note.text, fields(note, "path version private generated")


@tool(
    "changes",
    """Write Markdown to a note. `append` adds to its end, or to a section's, and makes the note if
    it is missing. `replace` needs the `version` from the read_note tool, and is refused if the
    note has changed since; with `old_text` it replaces only that. Start a log line with its
    date: "- 2026-01-31: text". For one sentence, prefer the remember tool.""",
    Argument("path", "Such as Guides/Boiler.md.", required=True),
    Argument("text", "What to add, or the new text.", required=True, verbatim=True),
    Argument("mode", "Default: append.", choices=("append", "replace")),
    Argument("heading", "For append: the section. It is made if it is missing."),
    Argument("version", "For replace: the version that you read, or last wrote."),
    Argument("old_text", "For replace: text that the note has exactly once.", verbatim=True),
    SHARE,
)
def write_note(
    caller: Caller,
    path: str,
    text: str,
    mode: str = "",
    heading: str | None = None,
    version: str = "",
    old_text: str = "",
    share: bool = False,
) -> Reply:
    from vaultsync.privacy.audience import is_under

    notes, audience, path = caller.vault.notes, caller.audience, path.strip().removeprefix("./")
    # A room's note says who listens there, which a model must not change.
    if is_under(path, caller.vault.settings.layout.rooms):
        raise VaultError(
            'A room\'s note is not written directly. Use the room tool, action "post".'
        )
    if mode != "replace":
        if old_text or (version and not mode):
            raise VaultError('`version` and `old_text` go with mode "replace". Say which you mean.')
        result = notes.append(path, text, heading, private=privacy_of(share), audience=audience)
    elif heading:
        raise VaultError("`heading` is for append. To replace a section, give it as `old_text`.")
    else:
        version = version.strip()
        whole = _with_replacement(caller, path, version, old_text, text) if version else text
        result = notes.replace(
            path, whole, version=version or None, private=privacy_of(share), audience=audience
        )
    return write_reply(caller, result, "path version") | {"changed": result.changed}


def _with_replacement(caller: Caller, path: str, version: str, old: str, new: str) -> str:
    """Returns the whole text of the note, with `old` replaced by `new`."""
    note = caller.vault.notes.read(path, audience=caller.audience)
    if not old:
        if text_page(note.text, 0) != note.text:
            raise VaultError(
                f"{note.path} is longer than one page, so replacing all of it could drop what "
                "you have not seen. Give the part to replace as `old_text`."
            )
        return new
    old = old.replace("\r\n", "\n")
    if note.text.count(old) == 1:
        return note.text.replace(old, new)
    if note.version != version:
        raise StaleError(
            f"{note.path} has changed since it was read, so nothing was written. Read it again."
        )
    raise VaultError(
        f"{note.path} has `old_text` {note.text.count(old)} times, so nothing was written. "
        "Copy it exactly as it was read, with enough around it to occur once."
    )
