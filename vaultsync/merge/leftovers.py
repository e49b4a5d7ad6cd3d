"""Folds in the conflict blocks and conflict copies that other sync tools leave."""

from vaultsync.merge.note import merge_text
from vaultsync.notes.encoding import mended, split_lines
from vaultsync.notes.markers import ConflictBlock, conflict_blocks


def fold_markers(text: str) -> str:
    """`text` with both versions of each conflict block merged, and no marker."""
    text = mended(text) if conflict_blocks(text) else text
    while blocks := conflict_blocks(text):
        lines = text.split("\n")
        base, ours, theirs = _versions(lines, blocks, 0, len(lines))
        if not conflict_blocks(ours):
            return merge_text(base, ours, theirs, rivals=not all(block.base for block in blocks))
        # An outer block's markers are no text to merge, so the inner ones are folded alone.
        for block in reversed(blocks):
            base, ours, theirs = _versions(lines, [block], block.start - 1, block.end)
            folded = merge_text(base, ours, theirs, rivals=not block.base)
            lines[block.start - 1 : block.end] = split_lines(folded)
        text = "\n".join(lines)
    return text


def _versions(lines: list[str], blocks: list[ConflictBlock], start: int, stop: int) -> list[str]:
    """`lines[start:stop]` as the base and each side had them."""
    versions: tuple[list[str], ...] = ([], [], [])
    for block in blocks:
        shown = (
            lines[block.base : block.middle - 1] if block.base else [],
            lines[block.start : (block.base or block.middle) - 1],
            lines[block.middle : block.end - 1],
        )
        for version, own in zip(versions, shown, strict=True):
            version += lines[start : block.start - 1] + own
        start = block.end
    return ["\n".join(version + lines[start:stop]) for version in versions]


def fold_copy(text: str, copy_text: str, base: str | None = None) -> str:
    """`text` with what its conflict copy adds. With no base, nothing counts as deleted."""
    return merge_text(base, text, copy_text, rivals=base is None)
