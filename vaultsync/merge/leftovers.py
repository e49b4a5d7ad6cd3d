"""Folds in the conflict blocks and conflict copies that other sync tools leave."""

from vaultsync.merge.note import merge_text
from vaultsync.notes.encoding import mended
from vaultsync.notes.markers import conflict_blocks


def fold_markers(text: str) -> str:
    """`text` with both versions of each conflict block merged, and no marker."""
    text = mended(text) if conflict_blocks(text) else text
    while blocks := conflict_blocks(text):
        lines = text.split("\n")
        base: list[str] = []
        ours: list[str] = []
        theirs: list[str] = []
        done = 0
        for block in blocks:
            common = lines[done : block.start - 1]
            base += common + (lines[block.base : block.middle - 1] if block.base else [])
            ours += common + lines[block.start : (block.base or block.middle) - 1]
            theirs += common + lines[block.middle : block.end - 1]
            done = block.end
        old, one, other = ("\n".join(version + lines[done:]) for version in (base, ours, theirs))
        text = merge_text(old, one, other, rivals=not all(block.base for block in blocks))
    return text


def fold_copy(text: str, copy_text: str, base: str | None = None) -> str:
    """`text` with what its conflict copy adds. With no base, nothing counts as deleted."""
    return merge_text(base, text, copy_text, rivals=base is None)
