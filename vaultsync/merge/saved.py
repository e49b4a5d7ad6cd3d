"""Merges files as text, whatever their encoding and line endings, and saves them as they were."""

from collections.abc import Callable

from vaultsync.merge.choice import changed, clash
from vaultsync.notes.encoding import NotTextError, decode, rewrite


def merge_saved(
    base: bytes | None, ours: bytes, theirs: bytes, merge: Callable[[str, str, str], str | None]
) -> bytes | None:
    """None if both sides changed and one is not text, or if `merge` gives None."""
    if not clash(base, ours, theirs):
        return changed(base, ours, theirs)
    first, second = sorted((ours, theirs))
    old, one, other = map(text_of, (base or b"", first, second))
    if one is None or other is None or (text := merge(old or "", one, other)) is None:
        return None
    if base and old is not None and _style(first) == _style(base) != _style(second):
        first, second = second, first
    # Windows-1252 would turn the other side's characters into references.
    for model in (first, second):
        if decode(data := rewrite(model, text)) == text:
            return data
    return text.encode()


def text_of(data: bytes) -> str | None:
    try:
        return decode(data)
    except NotTextError:
        return None


def _style(data: bytes) -> tuple[bytes, bool, bool]:
    """How a new line would be saved, and which other line endings the file has."""
    plain = data.replace(b"\0", b"").replace(b"\r\n", b"")
    return rewrite(data, "\x01é\n"), b"\n" in plain, b"\r" in plain


def join_lines(lines: list[str], base: str, first: str, second: str) -> str:
    """Ends in a newline unless the three versions agree that it should not."""
    old, one, other = (text.endswith("\n") or not text for text in (base, first, second))
    ends = changed(old, one, other) if base else one or other
    return "\n".join(lines) + "\n" * bool(lines and (ends or not lines[-1]))
