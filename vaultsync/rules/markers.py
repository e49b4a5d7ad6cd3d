"""No conflict is left lying in the vault, as markers in a note or as an editor's copy of one."""

from collections.abc import Iterator

from vaultsync.notes.conflict_markers import conflict_markers, original_of
from vaultsync.rules.change import Change, Finding


def judge(change: Change) -> Iterator[Finding]:
    for path, text in change.notes.items():
        old = change.old(path)
        if original_of(path) and not (old and original_of(change.origin(path))):
            message = (
                "This is a conflict copy that an editor left. "
                "`vaultsync check --fix` folds it into its note and keeps both versions."
            )
            yield Finding("markers", path, 1, message)
        if blocks := _blocks(text):
            known = {opening for _, opening in _blocks(old)}
            message = (
                "These are conflict markers. "
                "Choose a version, or run `vaultsync check --fix` to keep both."
            )
            yield from (Finding("markers", path, n, message) for n, x in blocks if x not in known)


def _blocks(text: str) -> list[tuple[int, tuple[str, ...]]]:
    """Each block's line, and enough of its opening to know it again."""
    starts = conflict_markers(text)
    lines = text.split("\n") if starts else []
    return [(start, tuple(lines[start - 1 : start + 2])) for start in starts]
