"""Says what has changed in a note since a caller read it."""

from collections.abc import Iterable
from difflib import unified_diff
from itertools import islice

from vaultsync.errors import StaleError
from vaultsync.notebook.shown import Shown, show
from vaultsync.notes.encoding import split_lines
from vaultsync.session.call import Call
from vaultsync.store.files import readable_text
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


def lately(call: Call, path: str) -> Iterable[str]:
    """The committed texts among which the one that was read is looked for."""
    return committed_texts(call.session.repo, path, _VERSIONS_TRIED)


def stale_note(call: Call, path: str, now: Shown, version: str, sent: str) -> StaleError:
    """`sent` is what the caller wants it to be, to compare with if git lacks what was read."""
    earlier = (show(call, path, text) for text in lately(call, path))
    read = next((it.text for it in earlier if it.version == version), None if version else "")
    since = "Since then" if read is not None else "Compared with what would have been written"
    return StaleError(
        f"{path} has changed since it was read, so nothing was written. Read it again.\n"
        f"{since}:\n{what_changed(call, sent if read is None else read, now.text)}"
    )


def require_version(call: Call, version: str | None, path: str, sent: str) -> None:
    """None asks for nothing, and "" for a note that is missing."""
    if version is None:
        return
    text = readable_text(call.session.repo.root, path)
    now = show(call, path, text or "")
    if version != ("" if text is None else now.version):
        raise stale_note(call, path, now, version, sent)
