"""Brings the index on disk in step with the files, and merges shards so that they stay few."""

import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from zlib import crc32

from filelock import FileLock

from vaultsync.disk.editors import Dialect
from vaultsync.disk.file_kinds import is_document
from vaultsync.errors import VaultError
from vaultsync.index.documents.cache import Document, DocumentCache
from vaultsync.index.scan import TICK_SECONDS, stamp_of
from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.manifest import (
    IndexedFile,
    Manifest,
    fingerprint,
    read_manifest,
    write_manifest,
)
from vaultsync.index.storage.pieces import (
    NoteRecord,
    Piece,
    read_document,
    read_encrypted,
    read_episode,
    read_pieces,
)
from vaultsync.index.storage.shard import MemoryShard, Overlay, write_shard
from vaultsync.language.embedding import Model
from vaultsync.notes.editor_links import in_dialect
from vaultsync.notes.encoding import NotTextError, decode
from vaultsync.notes.encrypted_text import has_encrypted
from vaultsync.notes.episode_format import is_episode
from vaultsync.notes.forgotten import Forgotten
from vaultsync.notes.parse import Note, parse_masked
from vaultsync.privacy.secrets import mask
from vaultsync.progress import Progress
from vaultsync.store.files import blob_id, read_bytes
from vaultsync.store.forgotten_record import as_remembered, load_forgotten

# An update folds small shards into its new one, as long as that keeps a reader waiting briefly.
_QUICK_ROWS = 1500
_ROWS_OF_A_NOTE = 20
_SEVERAL = 3
# A shard is left alone while it holds this many times the rows of all smaller ones together.
_STEP = 4
_LEAST_LIVE = 0.8
_DUE_SHARDS, _DUE_DEAD_ROWS = 4, 2000
_OVERDUE_SHARDS, _OVERDUE_DEAD_ROWS = 16, 5000
# A read takes in this much text of documents. Compaction takes in the rest, beside the reads.
_QUICK_BYTES = 150_000
# Looking through a text for what was forgotten takes this share of the time of indexing it.
_OF_A_CHECK = 0.1

_Files = dict[str, IndexedFile]

UNREAD = IndexedFile("", "", "", 0, 0, "it has not been read yet")
"""A document that waits to be read or indexed. With no stamp, each read looks at it again."""


def forgetting_stamp(root: Path) -> str:
    """Ends the stamp of each document, whose text also changes with what is forgotten."""
    forgotten = load_forgotten(root)
    return f":{crc32(' '.join([*forgotten.records, *forgotten.keys]).encode()):x}"


def index_key(model: Model | None, dialect: Dialect) -> str:
    """An index that was made with another key is made anew."""
    return (model.key if model else "") + dialect


@dataclass(frozen=True)
class IndexWriter:
    """Reads the notes under `root`, and writes shards and their manifest into `cache`.

    One that `is_hurried` may leave new documents `UNREAD`.
    """

    root: Path
    cache: Path
    model: Model | None
    keyring: Keyring
    progress: Progress
    documents: DocumentCache
    dialect: Dialect
    is_hurried: bool = False

    def update(self, old: Manifest, stamps: dict[str, str], merge: bool) -> Manifest:
        """Writes the changed notes as one new shard. The caller holds the index lock."""
        files, changed = self._compare(old, stamps)
        unchanged = replace(old, files=files)
        merged = _merged_with_update(unchanged, len(changed))
        if merge:
            merged |= _worth_merging(unchanged)
        changed += _paths_in(files, merged)
        name = _new_shard_name()
        notes = self._parse({path: stamps[path] for path in changed}, name, files)
        try:
            rows = write_shard(self.cache / name, notes, self.model, self.keyring) if changed else 0
            return self._publish(old, files, name, rows)
        except OSError:
            # Half a shard would take the last of the room on the disk.
            shutil.rmtree(self.cache / name, ignore_errors=True)
            raise

    def update_in_memory(
        self, old: Manifest, stamps: dict[str, str]
    ) -> tuple[Manifest, dict[str, MemoryShard]]:
        """Like `update`, but writes nothing. Also returns the new shard, if any, by its name."""
        files, changed = self._compare(old, stamps)
        name = _new_shard_name()
        notes = list(self._parse({path: stamps[path] for path in changed}, name, files))
        new = {name: MemoryShard(Overlay(notes, frozenset()), self.model)} if notes else {}
        shards = old.shards | dict.fromkeys(new, "")
        return replace(old, files=files, shards=shards, revision=""), new

    def _compare(self, old: Manifest, stamps: dict[str, str]) -> tuple[_Files, list[str]]:
        """Returns the files that are indexed as they are now, and the paths of the others."""
        files: _Files = {}
        changed = []
        room = _QUICK_BYTES if self.is_hurried else float("inf")
        for path, stamp in stamps.items():
            known = old.files.get(path)
            known = None if known == UNREAD else known
            if known and known.stamp != stamp and is_document(path):
                cost = _OF_A_CHECK * (self.documents.stored_size(self._stamp_now(path)) or 0)
                known, room = (known, room - cost) if cost <= room else (None, room)
            if known and known.stamp != stamp:
                fresh, _ = self._read(path, stamp)
                is_same = (fresh.blob, fresh.skipped) == (known.blob, known.skipped)
                known = fresh._replace(shard=known.shard, rows=known.rows) if is_same else None
            if known:
                files[path] = known
            elif not is_document(path):
                changed.append(path)
            elif (size := self.documents.stored_size(self._stamp_now(path))) is None or size > room:
                files[path] = UNREAD
            else:
                room -= size
                changed.append(path)
        return files, changed

    def left_for_compaction(self, manifest: Manifest) -> list[str]:
        """The documents whose text is there, and was too long for a hurried update."""
        waiting = (path for path, file in manifest.files.items() if file == UNREAD)
        return [path for path in waiting if self.documents.stored_size(self._stamp_now(path))]

    def without_dead_rows(self, old: Manifest, stamps: dict[str, str]) -> Manifest:
        """Writes anew each shard that has rows of a changed note. The caller holds the lock."""
        live = _live_rows(old)
        stale = {name for name, rows in old.rows.items() if rows > live[name]}
        files = {path: file for path, file in old.files.items() if file.shard not in stale}
        return self.update(replace(old, files=files), stamps, merge=False) if stale else old

    def compact(self, lock: Path) -> int:
        """Merges shards while others read and update, and returns how many.

        The index lock is held only for the swap. A note that changed meanwhile stays where it is.
        """
        folder = self.cache / "merging"
        with FileLock(lock.with_name("merging.lock")):
            shutil.rmtree(folder, ignore_errors=True)
            try:
                return self._merge(folder, lock)
            except FileNotFoundError:
                # The cache may be deleted at any time.
                return 0
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def _merge(self, folder: Path, lock: Path) -> int:
        model_key, name = index_key(self.model, self.dialect), _new_shard_name()
        before = read_manifest(self.cache, model_key)
        merged, forgotten = _worth_merging(before), forgetting_stamp(self.root)
        stamps = dict.fromkeys(_paths_in(before.files, merged), "") | {
            path: self._stamp_now(path) + forgotten for path in self.left_for_compaction(before)
        }
        if not stamps:
            return 0
        rewritten: _Files = {}
        notes = self._parse(stamps, name, rewritten)
        rows = write_shard(folder, notes, self.model, self.keyring)
        with FileLock(lock):
            now = read_manifest(self.cache, model_key, before)
            files = dict(now.files)
            for path, file in rewritten.items():
                known = files.get(path)
                if known and known.shard and file.shard and known.blob == file.blob:
                    files[path] = known._replace(shard=name)
                elif known == UNREAD:
                    files[path] = file
            if files == now.files:
                return 0
            folder.rename(self.cache / name)
            self._publish(now, files, name, rows)
        return len(merged)

    def _parse(
        self, stamps: dict[str, str], shard: str, files: _Files
    ) -> Iterator[tuple[NoteRecord, list[Piece]]]:
        """Yields the notes for a new shard, and records each of them in `files`."""
        for done, path in enumerate(sorted(stamps)):
            self.progress("Indexing notes", done, len(stamps))
            files[path], content = self._read(path, stamps[path])
            if not files[path].blob:
                continue
            try:
                record, pieces = self._pieces(path, content)
            # Whatever one note does to the parser, the others are still indexed.
            except Exception as error:
                files[path] = files[path]._replace(skipped=f"it cannot be parsed ({error!r:.80})")
                continue
            files[path] = files[path]._replace(shard=shard, rows=record.rows)
            yield record, pieces
        self.progress("Indexing notes", len(stamps), len(stamps))

    def _pieces(self, path: str, content: str | Document) -> tuple[NoteRecord, list[Piece]]:
        if isinstance(content, Document):
            return read_document(path, content)
        note = self._note(path, content)
        if is_episode(note.frontmatter):
            return read_episode(note, mask(content), self.keyring.decrypt_sentence)
        if has_encrypted(content):
            return read_encrypted(partial(self._note, path), content, self.keyring.plaintext_of)
        return read_pieces(note)

    def _note(self, path: str, text: str) -> Note:
        return in_dialect(parse_masked(path, text), self.dialect)

    def _read(self, path: str, stamp: str) -> tuple[IndexedFile, str | Document]:
        """A file that has nothing to index has no blob."""
        if not is_document(path):
            return _read_note(self.root, path, stamp, self._forgotten)
        if not (document := self.documents.get(self._stamp_now(path))):
            return UNREAD, ""
        document = document.without(self._forgotten)
        blob = blob_id(f"{document.private} {document.text}".encode()) if document.pages else ""
        modified = int(stamp.partition(":")[0] or 0) / 1e9
        return IndexedFile(stamp, blob, "", 0, modified, document.cause, document.remedy), document

    @cached_property
    def _forgotten(self) -> Forgotten:
        return load_forgotten(self.root)

    def _stamp_now(self, path: str) -> str:
        try:
            return stamp_of((self.root / path).lstat())
        except OSError:
            return "0:0:0:0"

    def _publish(self, old: Manifest, files: _Files, new_shard: str, rows: int) -> Manifest:
        """Swaps the manifest, and deletes the shards that no note is in any more."""
        used = {file.shard for file in files.values()}
        sizes = {name: size for name, size in {**old.rows, new_shard: rows}.items() if name in used}
        shards = {name: old.shards.get(name) or fingerprint(self.cache / name) for name in sizes}
        new = replace(old, files=files, shards=shards, rows=sizes)
        new = write_manifest(self.cache, new) if new != old or not files else old
        for folder in self.cache.glob("shard-*"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)
        return new


def _new_shard_name() -> str:
    return f"shard-{secrets.token_hex(6)}"


def _paths_in(files: _Files, shards: set[str]) -> list[str]:
    return [path for path, file in files.items() if file.shard in shards] if shards else []


def _read_note(root: Path, path: str, stamp: str, forgotten: Forgotten) -> tuple[IndexedFile, str]:
    """A note with forgotten text gets no stamp, since the record may change while it does not."""
    try:
        status = (root / path).lstat()
        if abs(time.time() - status.st_ctime) < TICK_SECONDS:
            stamp = ""
        if forgotten.has_note(path):
            return IndexedFile("", "", "", 0, 0, "it was forgotten, and waits for a sync"), ""
        stored = decode(data := read_bytes(root, path) or b"")
        if (text := as_remembered(forgotten, stored)) != stored:
            stamp, data = "", text.encode(errors="replace")
        return IndexedFile(stamp, blob_id(data), "", 0, status.st_mtime), text
    except FileNotFoundError:
        return IndexedFile("", "", "", 0, 0, "it was removed while being read"), ""
    except OSError as error:
        cause = error.strerror or str(error)
    except (VaultError, NotTextError) as error:
        cause = str(error).removeprefix(path).lstrip(": ")
    return IndexedFile(stamp, "", "", 0, 0, cause.rstrip(".")), ""


# Which shards to merge. A row is live while its note is unchanged, and dead afterwards.


def is_compaction_due(manifest: Manifest) -> bool:
    """Would a compaction gain enough to be worth a process?"""
    live = _live_rows(manifest)
    chosen = Counter({name: live[name] for name in _worth_merging(manifest)})
    return len(chosen) >= _DUE_SHARDS or _dead_rows(manifest, chosen) >= _DUE_DEAD_ROWS


def _worth_merging(manifest: Manifest) -> set[str]:
    """Returns the largest shard that is outgrown or has too many dead rows, and all smaller."""
    live = _live_rows(manifest)
    smaller = live.total()
    for name, rows in live.most_common():
        smaller -= rows
        if rows < _STEP * smaller or rows < _LEAST_LIVE * manifest.rows[name]:
            return {other for other in live if live[other] <= rows}
    return set()


def _merged_with_update(manifest: Manifest, changed_notes: int) -> set[str]:
    """A reader waits for an update, so it merges little, unless compaction is long overdue."""
    live = _live_rows(manifest)
    most_dead = max(live.total(), _OVERDUE_DEAD_ROWS)
    if len(live) > _OVERDUE_SHARDS or _dead_rows(manifest, live) > most_dead:
        return _worth_merging(manifest)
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


def _live_rows(manifest: Manifest) -> Counter[str]:
    live: dict[str, int] = dict.fromkeys(["", *manifest.shards], 0)
    for file in manifest.files.values():
        live[file.shard] += file.rows
    return +Counter(live)


def _dead_rows(manifest: Manifest, live: Counter[str]) -> int:
    return sum(manifest.rows[name] - rows for name, rows in live.items())
