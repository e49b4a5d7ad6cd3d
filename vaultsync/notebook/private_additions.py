"""Marks as private what an edit adds to a shared note."""

from collections import Counter
from collections.abc import Iterator

from vaultsync.errors import VaultError
from vaultsync.notes.parse import Entry, parse_note

_TAG = " #private"
_MOST_NEW_WORDS = 3


def with_additions_private(path: str, old: str, new: str) -> str:
    """Frontmatter, and an entry that was only reworded, stay as shared as they were."""
    lines = new.split("\n")
    added = list(_shared_additions(path, old, new))
    starts = {entry.line for entry in added}
    for entry in added:
        if entry.kind != "code" and entry.parent not in starts:
            at = (entry.line if entry.kind == "heading" else entry.end_line) - 1
            line = lines[at].rstrip()
            is_row = line.endswith("|")
            lines[at] = f"{line[:-1].rstrip()}{_TAG} |" if is_row else line + _TAG
    # Code can hold no tag, but is as private as the paragraph that introduces it.
    for entry in reversed(list(_shared_additions(path, old, "\n".join(lines)))):
        lines[entry.line - 1 : entry.line - 1] = [f"Code:{_TAG}", ""] * (entry.kind == "code")
    if any(_shared_additions(path, old, marked := "\n".join(lines))):
        raise VaultError(
            f"{path} is shared, and this text cannot be marked private there, so nothing was "
            "written. Put it in a new note, or ask to share it."
        )
    return marked


def own_section(path: str, text: str, heading: str | None) -> str | None:
    """Returns the heading with its tag, if an earlier private addition made that section."""
    tagged = f"{(heading or '').strip('# ')}{_TAG}"
    entries = parse_note(path, text).entries
    return tagged if any(e.kind == "heading" and e.text == tagged for e in entries) else heading


def _shared_additions(path: str, old: str, new: str) -> Iterator[Entry]:
    entries = parse_note(path, new).entries
    before = Counter(entry.text for entry in parse_note(path, old).entries if not entry.private)
    gone = before - Counter(entry.text for entry in entries)
    for entry in entries:
        if entry.private or entry.kind == "field":
            continue
        if before[entry.text] > 0:
            before[entry.text] -= 1
        elif earlier := next((text for text in +gone if _is_reworded(text, entry.text)), None):
            gone[earlier] -= 1
        else:
            yield entry


def _is_reworded(old: str, new: str) -> bool:
    words = set(new.split())
    return len(words.difference(old.split())) <= min(_MOST_NEW_WORDS, len(words) // 2)
