"""Which shards to merge. A row is live while its note is unchanged, and dead afterwards."""

from collections import Counter

from vaultsync.index.storage.manifest import Manifest

MOST_ROWS = 250_000
"""No shard is made larger, which bounds the memory and the time of a merge."""

# An update folds small shards into its new one, as long as that keeps a reader waiting briefly.
_QUICK_ROWS, _OVERDUE_ROWS = 1500, 20_000
_ROWS_OF_A_NOTE = 20
_SEVERAL = 3
# A shard is left alone while it holds this many times the rows of all smaller ones together.
_STEP = 4
_LEAST_LIVE = 0.8
_DUE_SHARDS, _DUE_DEAD_ROWS = 4, 2000
_OVERDUE_SHARDS, _OVERDUE_DEAD_ROWS = 16, 5000


def is_compaction_due(manifest: Manifest) -> bool:
    """Would a compaction gain enough to be worth a process?"""
    chosen = Counter({name: manifest.live[name] for name in worth_merging(manifest)})
    return len(chosen) >= _DUE_SHARDS or _dead_rows(manifest, chosen) >= _DUE_DEAD_ROWS


def worth_merging(manifest: Manifest, most_rows: int = MOST_ROWS) -> set[str]:
    """Returns the largest shard that is outgrown or has too many dead rows, and all smaller.

    Of those, the smallest are taken that have `most_rows` together.
    """
    live = manifest.live
    wasteful = {name for name in live if live[name] < _LEAST_LIVE * manifest.rows[name]}
    small = Counter({name: rows for name, rows in live.items() if 2 * rows < most_rows})
    if full := [name for name in wasteful.difference(small) if live[name] <= most_rows]:
        return {min(full)}
    smaller = small.total()
    for name, rows in small.most_common():
        smaller -= rows
        if smaller + rows <= most_rows and (rows < _STEP * smaller or name in wasteful):
            return {other for other in small if small[other] <= rows}
    return set()


def merged_with_update(manifest: Manifest, changed_notes: int) -> set[str]:
    """A reader waits for an update, so it merges little, unless compaction is long overdue."""
    live = manifest.live
    most_dead = max(live.total(), _OVERDUE_DEAD_ROWS)
    if len(live) > _OVERDUE_SHARDS or _dead_rows(manifest, live) > most_dead:
        return worth_merging(manifest, _OVERDUE_ROWS)
    # Long notes leave shards that no short update is worth folding in, until there are several.
    several = _smallest_shards(live, min(live.values(), default=0))
    if changed_notes and len(several) >= _SEVERAL:
        return several
    return _smallest_shards(live, _ROWS_OF_A_NOTE * changed_notes)


def _smallest_shards(live: Counter[str], total: int) -> set[str]:
    """Takes shards for as long as each is not much larger than the `total` written anyway."""
    merged = set()
    for name, rows in reversed(live.most_common()):
        if rows > 2 * total or total + rows > _QUICK_ROWS:
            break
        merged.add(name)
        total += rows
    return merged


def _dead_rows(manifest: Manifest, live: Counter[str]) -> int:
    return sum(manifest.rows[name] - rows for name, rows in live.items())
