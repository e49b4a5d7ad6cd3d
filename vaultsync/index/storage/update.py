"""Brings the index on disk in step with the files, and merges shards so that they stay few."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from math import inf
from pathlib import Path
from zlib import crc32

from filelock import FileLock

from vaultsync.disk.editors import Dialect
from vaultsync.disk.file_kinds import is_document
from vaultsync.errors import VaultError
from vaultsync.index.documents.cache import Document, DocumentCache
from vaultsync.index.scan import TICK_SECONDS, size_of, stamp_of
from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.manifest import (
    WAITING,
    Changes,
    IndexedFile,
    Manifest,
    differing,
    fingerprint,
    read_manifest,
    write_manifest,
)
from vaultsync.index.storage.merge_policy import MOST_ROWS, merged_with_update, worth_merging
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
from vaultsync.notes.dates import date_in_name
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

# A read takes in this much text of notes, and of documents. The rest is left to the background.
_QUICK_BYTES, _QUICK_DOCUMENT_BYTES = 1_000_000, 150_000
# Looking through a text for what was forgotten takes this share of the time of indexing it.
_OF_A_CHECK = 0.1
# A step adds this many times the rows that are there, so that its shard need not be merged.
_GROWTH, _FIRST_STEP = 5, 25_000
_LABEL = "Indexing notes"

UNREAD = IndexedFile("", "", "", 0, 0, WAITING)
"""A document that waits to be read or indexed. With no stamp, each read looks at it again."""


def forgetting_stamp(root: Path) -> str:
    """Ends the stamp of each document, whose text also changes with what is forgotten."""
    forgotten = load_forgotten(root)
    return f":{crc32(' '.join([*forgotten.records, *forgotten.keys]).encode()):x}"


@dataclass(frozen=True)
class IndexWriter:
    """Reads the notes under `root`, and writes shards and their manifest into `cache`."""

    root: Path
    cache: Path
    lock: Path
    model: Model | None
    keyring: Keyring
    progress: Progress
    documents: DocumentCache
    dialect: Dialect

    @property
    def key(self) -> str:
        """An index that was made with another key is made anew."""
        return (self.model.key if self.model else "") + self.dialect

    def update(self, old: Manifest, stamps: dict[str, str]) -> Manifest:
        """Writes the changed files as one new shard, the newest first. What would keep a reader
        waiting is left for `index_waiting`. The caller holds the index lock."""
        changes, changed = self._compare(old, stamps, _QUICK_BYTES, _QUICK_DOCUMENT_BYTES)
        unchanged = old.changed_by(changes | dict.fromkeys(changed))
        paths = [*changed, *_paths_in(unchanged, merged_with_update(unchanged, len(changed)))]
        name, files = _new_shard_name(), Changes()
        notes = self._parse({path: stamps[path] for path in sorted(paths)}, name, files)
        try:
            rows = write_shard(self.cache / name, notes, self.model, self.keyring) if paths else 0
            return self._publish(unchanged.changed_by(files), rows)
        except OSError:
            # Half a shard would take the last of the room on the disk.
            shutil.rmtree(self.cache / name, ignore_errors=True)
            raise

    def update_in_memory(
        self, old: Manifest, stamps: dict[str, str]
    ) -> tuple[Manifest, dict[str, MemoryShard]]:
        """Like `update`, but writes nothing, and so can leave nothing to the background. Also
        returns the new shard, if any, by its name."""
        (changes, changed), name = self._compare(old, stamps, inf, inf), _new_shard_name()
        notes = list(self._parse({path: stamps[path] for path in sorted(changed)}, name, changes))
        new = {name: MemoryShard(Overlay(notes, frozenset()), self.model)} if notes else {}
        return replace(old.changed_by(changes), shards=old.shards | dict.fromkeys(new, "")), new

    def _compare(
        self, old: Manifest, stamps: dict[str, str], room: float, document_room: float
    ) -> tuple[Changes, list[str]]:
        """Returns the changes that need no indexing, and the paths of the files that do.

        Files wait once so many bytes of notes, or of documents, are among those.
        """
        paths, forgotten = differing(old.stamps, stamps), load_forgotten(self.root)
        changes: Changes = {path: None for path in paths if path not in stamps}
        changed = []
        for path in newest_first({path: stamps[path] for path in paths if path in stamps}):
            stamp, known = stamps[path], old.files.get(path)
            size = self._stored_size(path) if is_document(path) else size_of(stamp)
            known = None if known and known.skipped == WAITING else known
            if known and is_document(path):
                is_cheap = (cost := _OF_A_CHECK * (size or 0)) <= document_room
                known, document_room = known if is_cheap else None, document_room - cost * is_cheap
            fresh = known and self._read(path, stamp, forgotten)[0]
            if known and fresh and (fresh.blob, fresh.skipped) == (known.blob, known.skipped):
                changes[path] = fresh._replace(shard=known.shard, rows=known.rows)
            elif not is_document(path) and room > 0:
                room -= min(size or 0, _QUICK_BYTES // 10)
                changed.append(path)
            elif not is_document(path):
                changes[path] = UNREAD._replace(stamp=stamp)
            elif size is None or size > document_room:
                changes[path] = UNREAD
            else:
                document_room -= size
                changed.append(path)
        return {path: new for path, new in changes.items() if new != old.files.get(path)}, changed

    def ready_to_index(self, manifest: Manifest) -> list[str]:
        """The waiting files, without the documents whose text is not there yet."""
        waiting = manifest.waiting
        return [path for path in waiting if not is_document(path) or self._stored_size(path)]

    # The next three work while others read and update. They hold the index lock only briefly.

    def index_waiting(self, in_steps: bool) -> None:
        """Indexes what `update` has left, the newest first. `in_steps`, some is there sooner."""
        done, left = 0, None
        with self._merging():
            while waiting := self.ready_to_index(manifest := self._stored()):
                if waiting == left:
                    return
                forgotten, left = forgetting_stamp(self.root), waiting
                stamps = {
                    path: manifest.stamps[path] or self._stamp_now(path) + forgotten
                    for path in waiting
                }
                stamps = {path: stamps[path] for path in newest_first(stamps)}
                step = max(_GROWTH * manifest.live.total(), _FIRST_STEP) if in_steps else inf
                done += self._rewrite(stamps, set(), min(step, MOST_ROWS), done)

    def compact(self) -> int:
        """Merges the shards that are worth it, and returns how many."""
        # Its lock would make the folders of a vault that was deleted while the background ran.
        if not self.cache.exists():
            return 0
        with self._merging():
            merged = worth_merging(manifest := self._stored())
            return len(merged) if merged and self._merge(manifest, merged) else 0
        return 0

    def drop_dead_rows(self) -> None:
        """Writes anew each shard that has rows of a changed note."""
        with self._merging():
            manifest = self._stored()
            for name, rows in manifest.rows.items():
                if rows > manifest.live[name]:
                    self._merge(manifest, {name})

    def _merge(self, manifest: Manifest, shards: set[str]) -> int:
        return self._rewrite(dict.fromkeys(sorted(_paths_in(manifest, shards)), ""), shards)

    @contextmanager
    def _merging(self) -> Iterator[None]:
        # The cache may be deleted at any time.
        with FileLock(self.lock.with_name("merging.lock")), suppress(FileNotFoundError):
            try:
                yield
            finally:
                shutil.rmtree(self.cache / "merging", ignore_errors=True)

    def _rewrite(
        self, stamps: dict[str, str], shards: set[str], most_rows: float = inf, done: int = 0
    ) -> int:
        """Writes these files as one shard, and returns how many of them moved into it: those that
        still wait or are still in one of the `shards`. Any other has changed meanwhile."""
        folder, name, rewritten = self.cache / "merging", _new_shard_name(), Changes()
        shutil.rmtree(folder, ignore_errors=True)
        notes = self._parse(stamps, name, rewritten, most_rows, done)
        rows = write_shard(folder, notes, self.model, self.keyring)
        with FileLock(self.lock):
            now, changes = read_manifest(self.cache, self.key), Changes()
            for path, file in rewritten.items():
                known = now.files.get(path)
                if known and file and (known.skipped == WAITING or known.shard in shards):
                    is_same = file.shard and known.blob == file.blob
                    changes[path] = known._replace(shard=name, rows=file.rows) if is_same else file
            if changes:
                folder.rename(self.cache / name)
                self._publish(now.changed_by(changes), rows)
        return len(changes)

    def _stored(self) -> Manifest:
        """Read during a swap, the manifest would seem empty, and so there would be no work."""
        with FileLock(self.lock):
            return read_manifest(self.cache, self.key)

    def _parse(
        self,
        stamps: dict[str, str],
        shard: str,
        files: Changes,
        most_rows: float = inf,
        done_before: int = 0,
    ) -> Iterator[tuple[NoteRecord, list[Piece]]]:
        """Yields the notes for a new shard until that is full, and records each in `files`."""
        # The record is read after the stamps were taken, so it is never older than they say.
        total, forgotten = done_before + len(stamps), load_forgotten(self.root)
        for done, path in enumerate(stamps, done_before):
            if most_rows <= 0:
                return
            self.progress(_LABEL, done, total)
            file, content = self._read(path, stamps[path], forgotten)
            files[path] = file
            if not file.blob:
                continue
            try:
                record, pieces = self._pieces(path, content)
            # Whatever one note does to the parser, the others are still indexed.
            except Exception as error:
                files[path] = file._replace(skipped=f"it cannot be parsed ({error!r:.80})")
                continue
            files[path] = file._replace(shard=shard, rows=record.rows)
            most_rows -= record.rows
            yield record, pieces
        self.progress(_LABEL, total, total)

    def _pieces(self, path: str, content: str | Document) -> tuple[NoteRecord, list[Piece]]:
        if isinstance(content, Document):
            return read_document(path, content)

        def parse(text: str) -> Note:
            return in_dialect(parse_masked(path, text), self.dialect)

        note = parse(content)
        if is_episode(note.frontmatter):
            return read_episode(note, mask(content), self.keyring.decrypt_sentence)
        if has_encrypted(content):
            return read_encrypted(parse, content, self.keyring.plaintext_of)
        return read_pieces(note)

    def _read(
        self, path: str, stamp: str, forgotten: Forgotten
    ) -> tuple[IndexedFile, str | Document]:
        """A file that has nothing to index has no blob."""
        if not is_document(path):
            return _read_note(self.root, path, stamp, forgotten)
        if not (document := self.documents.get(self._stamp_now(path))):
            return UNREAD, ""
        document = document.without(forgotten)
        blob = blob_id(f"{document.private} {document.text}".encode()) if document.pages else ""
        modified = int(stamp.partition(":")[0] or 0) / 1e9
        return IndexedFile(stamp, blob, "", 0, modified, document.cause, document.remedy), document

    def _stamp_now(self, path: str) -> str:
        try:
            return stamp_of((self.root / path).lstat())
        except OSError:
            return "0:0:0:0"

    def _stored_size(self, document: str) -> int | None:
        return self.documents.stored_size(self._stamp_now(document))

    def _publish(self, manifest: Manifest, rows: int) -> Manifest:
        """Swaps the manifest if it is new, and deletes the shards that no note is in any more.

        A shard that it does not know yet has so many `rows`.
        """
        if not manifest.revision:
            sizes = {name: manifest.rows.get(name, rows) for name in manifest.live}
            shards = {n: manifest.shards.get(n) or fingerprint(self.cache / n) for n in sizes}
            manifest = write_manifest(self.cache, replace(manifest, shards=shards, rows=sizes))
        for folder in self.cache.glob("shard-*"):
            if folder.name not in manifest.shards:
                shutil.rmtree(folder, ignore_errors=True)
        return manifest


def _new_shard_name() -> str:
    return f"shard-{secrets.token_hex(6)}"


def _paths_in(manifest: Manifest, shards: set[str]) -> list[str]:
    return [path for path, file in manifest.files.items() if file.shard in shards] if shards else []


def newest_first(stamps: dict[str, str]) -> list[str]:
    """By the day in the name, since a fresh clone's files are all equally new. Notes with no day,
    such as people and hot memory, come before all."""

    def newness(path: str) -> tuple[date, str]:
        return date_in_name(path) or date.max, stamps[path]

    return sorted(stamps, key=newness, reverse=True)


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
