"""Brings the index on disk in step with the files."""

import secrets
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from vaultsync.errors import VaultError
from vaultsync.index.keyring import Keyring
from vaultsync.index.storage import merging
from vaultsync.index.storage.manifest import Indexed, Manifest, read_manifest, seal, write_manifest
from vaultsync.index.storage.pieces import NoteRecord, Piece, read_pieces
from vaultsync.index.storage.sentences import read_episode
from vaultsync.index.storage.shard import write_shard
from vaultsync.language.models.embedding import Model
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
    kept = replace(old, files=files)
    merged = merging.with_an_update(kept, len(changed))
    if compact:
        merged |= merging.worth_merging(kept)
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
    if not (merged := merging.worth_merging(before)):
        return 0
    paths = _held_in(before.files, merged)
    read: dict[str, Indexed] = {}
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


def _held_in(files: dict[str, Indexed], shards: set[str]) -> list[str]:
    return [path for path, indexed in files.items() if indexed.shard in shards] if shards else []


def _publish(
    cache: Path, old: Manifest, files: dict[str, Indexed], added: str, rows: int
) -> Manifest:
    used = {indexed.shard for indexed in files.values()}
    sizes = {name: size for name, size in {**old.rows, added: rows}.items() if name in used}
    seals = {name: old.shards.get(name) or seal(cache / name) for name in sizes}
    new = replace(old, files=files, shards=seals, rows=sizes)
    new = write_manifest(cache, new) if new != old or not files else old
    for folder in cache.glob("shard-*"):
        if folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)
    return new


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
                read_episode(note, mask(text), keyring) if is_talk else read_pieces(note)
            )
        # Whatever one note does to the parser, the others are still indexed.
        except Exception as error:
            files[path] = files[path]._replace(skipped=f"it cannot be parsed ({error!r:.80})")
            continue
        files[path] = files[path]._replace(shard=shard, rows=record.rows)
        yield record, pieces
    progress("Indexing notes", len(paths), len(paths))
