"""Brings the index on disk in step with the files. The caller holds the index lock."""

import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from vaultsync.errors import VaultError
from vaultsync.index.language.model import Model
from vaultsync.index.storage.manifest import Indexed, Manifest, seal, write_manifest
from vaultsync.index.storage.pieces import NoteRecord, Piece, read_pieces
from vaultsync.index.storage.shard import write_shard
from vaultsync.notes.encoding import NotTextError, decode
from vaultsync.notes.parse import parse_masked
from vaultsync.progress import Progress
from vaultsync.store.files import blob_id, read_bytes

# Small shards are folded into the new one, as long as that keeps a reader waiting only briefly.
_MERGED_ROWS = 1500
_MOST_SHARDS = 40
# A file may be saved again within one tick of the file system's clock, keeping its stamp.
_TICK_SECONDS = 2.0


def update(
    root: Path,
    cache: Path,
    old: Manifest,
    stamps: dict[str, str],
    model: Model | None,
    progress: Progress,
    compact: bool = False,
) -> Manifest:
    files: dict[str, Indexed] = {}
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
    merged = _to_merge(files, len(changed), compact)
    changed += [path for path, indexed in files.items() if indexed.shard in merged]
    shards = dict(old.shards)
    if changed:
        name = f"shard-{secrets.token_hex(6)}"
        write_shard(cache / name, _parsed(root, changed, stamps, name, files, progress), model)
        shards[name] = seal(cache / name)
    used = {indexed.shard for indexed in files.values()}
    new = Manifest(old.model, files, {name: shards[name] for name in shards if name in used})
    if new != old or not files:
        write_manifest(cache, new)
    for folder in cache.glob("shard-*"):
        if folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)
    return new


def _to_merge(kept: dict[str, Indexed], changed: int, compact: bool) -> set[str]:
    sizes: Counter[str] = Counter()
    for indexed in kept.values():
        if indexed.shard:
            sizes[indexed.shard] += indexed.rows
    smallest_first = sorted(sizes, key=sizes.__getitem__)
    if len(sizes) > _MOST_SHARDS:
        return set(smallest_first[:-2])
    if compact and len(sizes) + bool(changed) > 2:
        return set(smallest_first[:-1])
    merged, total = set(), 20 * changed
    for name in smallest_first:
        if sizes[name] > 2 * total or total + sizes[name] > _MERGED_ROWS:
            break
        merged.add(name)
        total += sizes[name]
    return merged


def _read(root: Path, path: str, stamp: str) -> tuple[Indexed, str]:
    try:
        status = (root / path).lstat()
        if abs(time.time() - status.st_ctime) < _TICK_SECONDS:
            stamp = ""
        data = read_bytes(root, path) or b""
        return Indexed(stamp, blob_id(data), "", 0, status.st_mtime), decode(data)
    except FileNotFoundError:
        return Indexed("", "", "", 0, 0, "it was removed while being read"), ""
    except OSError as error:
        cause = error.strerror or str(error)
    except (VaultError, NotTextError) as error:
        cause = str(error).removeprefix(path).lstrip(": ")
    return Indexed(stamp, "", "", 0, 0, cause.rstrip(".")), ""


def _parsed(
    root: Path,
    paths: list[str],
    stamps: dict[str, str],
    shard: str,
    files: dict[str, Indexed],
    progress: Progress,
) -> Iterator[tuple[NoteRecord, list[Piece]]]:
    """Notes each file in `files` as it goes."""
    for done, path in enumerate(sorted(paths)):
        progress("Indexing notes", done, len(paths))
        files[path], text = _read(root, path, stamps[path])
        if files[path].skipped:
            continue
        try:
            record, pieces = read_pieces(parse_masked(path, text))
        # Whatever one note does to the parser, the others are still indexed.
        except Exception as error:
            files[path] = files[path]._replace(skipped=f"it cannot be parsed ({error!r:.80})")
            continue
        files[path] = files[path]._replace(shard=shard, rows=record.rows)
        yield record, pieces
    progress("Indexing notes", len(paths), len(paths))
