"""Short hashes for ids, keys and revisions. Notes store them, so they may never change."""

import hashlib


def short_hash(*parts: object, size: int = 4) -> str:
    """Returns `size` hex digits that are the same on every device."""
    return hashlib.sha256("\n".join(map(str, parts)).encode(errors="replace")).hexdigest()[:size]
