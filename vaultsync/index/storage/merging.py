"""Which shards to write again as one, so that years of small changes leave a few full ones."""

from collections import Counter

from vaultsync.index.storage.manifest import Manifest

# Small shards are folded into a new one, as long as that keeps a reader waiting only briefly.
_QUICK_ROWS = 1500
_ROWS_OF_A_NOTE = 20
_SEVERAL = 3
# A shard is left alone while it holds this many times the rows of all smaller ones together.
_STEP = 4
_LEAST_LIVE = 0.8
_DUE_SHARDS, _DUE_DEAD_ROWS = 4, 2000
_OVERDUE_SHARDS, _OVERDUE_DEAD_ROWS = 16, 5000


def with_an_update(manifest: Manifest, changed: int) -> set[str]:
    """A reader waits for this, so it is little, unless nobody has compacted for very long."""
    live = _live_rows(manifest)
    if len(live) > _OVERDUE_SHARDS or _dead(manifest, live) > max(live.total(), _OVERDUE_DEAD_ROWS):
        return worth_merging(manifest)
    # Long notes leave shards that no short update is worth folding in, until there are several.
    several = _absorbed(live, min(live.values(), default=0))
    if changed and len(several) >= _SEVERAL:
        return several
    return _absorbed(live, _ROWS_OF_A_NOTE * changed)


def _absorbed(live: Counter[str], total: int) -> set[str]:
    """The smallest shards, for as long as each is not much larger than what is written anyway."""
    merged = set()
    for name, rows in reversed(live.most_common()):
        if rows > 2 * total or total + rows > _QUICK_ROWS:
            break
        merged.add(name)
        total += rows
    return merged


def worth_merging(manifest: Manifest) -> set[str]:
    """The largest shard that is outgrown or too full of changed notes, and all smaller ones."""
    live = _live_rows(manifest)
    smaller = live.total()
    for name, rows in live.most_common():
        smaller -= rows
        if rows < _STEP * smaller or rows < _LEAST_LIVE * manifest.rows[name]:
            return {other for other in live if live[other] <= rows}
    return set()


def is_due(manifest: Manifest) -> bool:
    """Would a compaction gain enough to be worth a process?"""
    live = _live_rows(manifest)
    chosen = Counter({name: live[name] for name in worth_merging(manifest)})
    return len(chosen) >= _DUE_SHARDS or _dead(manifest, chosen) >= _DUE_DEAD_ROWS


def _live_rows(manifest: Manifest) -> Counter[str]:
    live: dict[str, int] = dict.fromkeys(["", *manifest.shards], 0)
    for indexed in manifest.files.values():
        live[indexed.shard] += indexed.rows
    return +Counter(live)


def _dead(manifest: Manifest, live: Counter[str]) -> int:
    return sum(manifest.rows[name] - rows for name, rows in live.items())
