"""Says what has changed in a note since a caller read it."""

from difflib import unified_diff
from itertools import islice

from vaultsync.errors import StaleError
from vaultsync.notebook.shown import Shown, show
from vaultsync.notes.encoding import split_lines
from vaultsync.session import Call
from vaultsync.store.uncommitted import committed_texts

_VERSIONS_TRIED = 20
_LINES_TOLD = 40
_LINE_CHARACTERS = 300


def diff(old: str, new: str, context: int = 2) -> str:
    """Unified, without the two lines that name the files."""
    lines = unified_diff(split_lines(old), split_lines(new), n=context, lineterm="")
    return "\n".join(islice(lines, 2, None))


def what_changed(call: Call, old: str, new: str) -> str:
    """A line that is gone may have been made private, so only the owner is told of it."""
    signs = ("+", "-") if call.audience.is_owner else ("+",)
    lines = [it[:_LINE_CHARACTERS] for it in diff(old, new, 0).split("\n") if it.startswith(signs)]
    more = [f"and {len(lines) - _LINES_TOLD} more lines"] * (len(lines) > _LINES_TOLD)
    return "\n".join(lines[:_LINES_TOLD] + more) or "Lines were taken out."


def as_read(call: Call, path: str, version: str) -> str | None:
    """What was shown under that version, if git has it."""
    earlier = (
        show(call, path, it) for it in committed_texts(call.session.repo, path, _VERSIONS_TRIED)
    )
    return next((it.text for it in earlier if it.version == version), None)


def stale_note(call: Call, path: str, now: Shown, version: str, sent: str) -> StaleError:
    """`sent` is what the caller wants it to be, to compare with if git lacks what was read."""
    read = as_read(call, path, version)
    since = "Since then" if read is not None else "Compared with what would have been written"
    return StaleError(
        f"{path} has changed since it was read, so nothing was written. Read it again.\n"
        f"{since}:\n{what_changed(call, sent if read is None else read, now.text)}"
    )
