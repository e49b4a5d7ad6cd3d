"""Brings the index on disk in step with the files."""

import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from vaultsync.errors import VaultError
from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.manifest import (
    IndexedFile,
    Manifest,
    fingerprint,
    read_manifest,
    write_manifest,
)
from vaultsync.index.storage.pieces import NoteRecord, Piece, read_episode, read_pieces
from vaultsync.index.storage.shard import write_shard
from vaultsync.language.embedding import Model
from vaultsync.notes.encoding import NotTextError, decode
from vaultsync.notes.episode_format import is_episode
from vaultsync.notes.parse import parse_masked
from vaultsync.privacy.secrets import mask
from vaultsync.progress import Progress
from vaultsync.store.files import blob_id, read_bytes

# A file may be saved again within one tick of the file system's clock, keeping its stamp.
_TICK_SECONDS = 2.0


def update(
    root: Path,
    cache: Path,
    old: Manifest,
    stamps: dict[str, str],
    model: Model | None,
    keyring: Keyring,
    progress: Progress,
    compact: bool = False,
) -> Manifest:
    """The caller holds the index lock."""
    files: dict[str, IndexedFile] = {}
    changed = []
    for path, stamp in stamps.items():
        known = old.files.get(path)
        if known and known.stamp != stamp:
            fresh, _ = _read(root, path, stamp)
            is_same = (fresh.blob, fresh.skipped) == (known.blob, known.skipped)
            known = fresh._replace(shard=known.shard, rows=known.rows) if is_same else None
        if known:
            files[path] = known
        else:
            changed.append(path)
    kept = replace(old, files=files)
    merged = merged_with_update(kept, len(changed))
    if compact:
        merged |= worth_merging(kept)
    changed += _held_in(files, merged)
    name = _new_name()
    if changed:
        notes = _parsed(root, changed, stamps, name, files, keyring, progress)
        write_shard(cache / name, notes, model, keyring)
    return _publish(cache, old, files, name, sum(files[path].rows for path in changed))


def compact(
    root: Path, cache: Path, lock: Path, model: Model | None, keyring: Keyring, progress: Progress
) -> int:
    """Merges shards while others read and update, and says how many.

    The index lock is held only for the swap. A note that changed meanwhile stays where it is.
    """
    folder = cache / "merging"
    with FileLock(lock.with_name("merging.lock")):
        shutil.rmtree(folder, ignore_errors=True)
        try:
            return _merge(root, folder, lock, model, keyring, progress)
        except FileNotFoundError:
            # The cache may be deleted at any time.
            return 0
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _merge(
    root: Path, folder: Path, lock: Path, model: Model | None, keyring: Keyring, progress: Progress
) -> int:
    cache, key, name = folder.parent, model.key if model else "", _new_name()
    before = read_manifest(cache, key)
    if not (merged := worth_merging(before)):
        return 0
    paths = _held_in(before.files, merged)
    read: dict[str, IndexedFile] = {}
    notes = _parsed(root, paths, dict.fromkeys(paths, ""), name, read, keyring, progress)
    rows = write_shard(folder, notes, model, keyring)
    with FileLock(lock):
        now = read_manifest(cache, key, before)
        files = dict(now.files)
        for path, indexed in read.items():
            known = files.get(path)
            if known and known.shard and indexed.shard and known.blob == indexed.blob:
                files[path] = known._replace(shard=name)
        if files == now.files:
            return 0
        folder.rename(cache / name)
        _publish(cache, now, files, name, rows)
    return len(merged)


def _new_name() -> str:
    return f"shard-{secrets.token_hex(6)}"


def _held_in(files: dict[str, IndexedFile], shards: set[str]) -> list[str]:
    return [path for path, indexed in files.items() if indexed.shard in shards] if shards else []


def _publish(
    cache: Path, old: Manifest, files: dict[str, IndexedFile], added: str, rows: int
) -> Manifest:
    used = {indexed.shard for indexed in files.values()}
    sizes = {name: size for name, size in {**old.rows, added: rows}.items() if name in used}
    seals = {name: old.shards.get(name) or fingerprint(cache / name) for name in sizes}
    new = replace(old, files=files, shards=seals, rows=sizes)
    new = write_manifest(cache, new) if new != old or not files else old
    for folder in cache.glob("shard-*"):
        if folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)
    return new


def _read(root: Path, path: str, stamp: str) -> tuple[IndexedFile, str]:
    try:
        status = (root / path).lstat()
        if abs(time.time() - status.st_ctime) < _TICK_SECONDS:
            stamp = ""
        data = read_bytes(root, path) or b""
        return IndexedFile(stamp, blob_id(data), "", 0, status.st_mtime), decode(data)
    except FileNotFoundError:
        return IndexedFile("", "", "", 0, 0, "it was removed while being read"), ""
    except OSError as error:
        cause = error.strerror or str(error)
    except (VaultError, NotTextError) as error:
        cause = str(error).removeprefix(path).lstrip(": ")
    return IndexedFile(stamp, "", "", 0, 0, cause.rstrip(".")), ""


def _parsed(
    root: Path,
    paths: list[str],
    stamps: dict[str, str],
    shard: str,
    files: dict[str, IndexedFile],
    keyring: Keyring,
    progress: Progress,
) -> Iterator[tuple[NoteRecord, list[Piece]]]:
    """Notes each file in `files` as it goes."""
    for done, path in enumerate(sorted(paths)):
        progress("Indexing notes", done, len(paths))
        files[path], text = _read(root, path, stamps[path])
        if files[path].skipped:
            continue
        try:
            note = parse_masked(path, text)
            is_talk = is_episode(note.frontmatter)
            record, pieces = (
                read_episode(note, mask(text), keyring.sentence) if is_talk else read_pieces(note)
            )
        # Whatever one note does to the parser, the others are still indexed.
        except Exception as error:
            files[path] = files[path]._replace(skipped=f"it cannot be parsed ({error!r:.80})")
            continue
        files[path] = files[path]._replace(shard=shard, rows=record.rows)
        yield record, pieces
    progress("Indexing notes", len(paths), len(paths))


# Small shards are folded into a new one, as long as that keeps a reader waiting only briefly.
_QUICK_ROWS = 1500
_ROWS_OF_A_NOTE = 20
_SEVERAL = 3
# A shard is left alone while it holds this many times the rows of all smaller ones together.
_STEP = 4
_LEAST_LIVE = 0.8
_DUE_SHARDS, _DUE_DEAD_ROWS = 4, 2000
_OVERDUE_SHARDS, _OVERDUE_DEAD_ROWS = 16, 5000


def merged_with_update(manifest: Manifest, changed: int) -> set[str]:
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


def is_compaction_due(manifest: Manifest) -> bool:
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
