"""The index of one vault, which follows its files, and the reader that it gives to an audience."""

import glob
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from filelock import FileLock

from vaultsync.disk.editors import dialect_of
from vaultsync.errors import Problem
from vaultsync.index.documents.cache import Document, DocumentCache
from vaultsync.index.entity_names import EntityNames
from vaultsync.index.graph import Graph
from vaultsync.index.projects import ProjectNames
from vaultsync.index.scan import Scan, WatchedScan, skipped
from vaultsync.index.sentence_vectors import SentenceVectors
from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.manifest import IndexedFile, Manifest, read_manifest
from vaultsync.index.storage.shard import DamagedIndexError, MemoryShard, Overlay, Shard
from vaultsync.index.storage.update import (
    UNREAD,
    IndexWriter,
    forgetting_stamp,
    index_key,
    is_compaction_due,
)
from vaultsync.index.view import ShardSet, View, is_boilerplate
from vaultsync.language.embedding import load_model
from vaultsync.notes import forgotten
from vaultsync.privacy.audience import Audience
from vaultsync.progress import Progress
from vaultsync.settings.config import Settings
from vaultsync.store.forgotten_record import load_forgotten, notes_behind_the_record
from vaultsync.store.repository import Repository

_T = TypeVar("_T")
# Logseq keeps old versions of pages here.
_BACKUPS = ("logseq/bak", "logseq/version-files")


@dataclass(eq=False)
class IndexReader:
    """All that one audience can read from the index at one moment. It never changes."""

    view: View
    sentence_vectors: SentenceVectors

    @cached_property
    def entities(self) -> EntityNames:
        return EntityNames(self.view)

    @cached_property
    def projects(self) -> ProjectNames:
        return ProjectNames(self.view, self.entities)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.view, self.entities)


class Index:
    def __init__(
        self, repo: Repository, settings: Settings, keyring: Keyring, progress: Progress
    ) -> None:
        self.keyring = keyring
        self._repo, self._root = repo, repo.root
        self._settings = settings
        self._progress = progress
        self._cache = repo.cache_dir / "index"
        self._lock_file = repo.state_dir / "index.lock"
        # Facts come as an overlay, so that nothing personal or forgotten is stored here.
        facts = (glob.escape(path.removesuffix(".md")) for path in settings.layout.fact_files)
        unstored = [f"{path}[. ]*" for path in facts]
        # The portrait only repeats episodes.
        unstored.append(glob.escape(settings.layout.portrait))
        # These text files are vaultsync's own records.
        unstored += [forgotten.FOLDER, f"{glob.escape(settings.layout.episodes)}/deleted-*.txt"]
        self._files = WatchedScan(repo.root, (*settings.exclude, *unstored, *_BACKUPS))
        self._scan = Scan()
        self._documents = DocumentCache(repo.root, repo.cache_dir / "documents")
        self._dialect = dialect_of(repo.root)
        self._forgotten = ""
        self._overlay: Overlay | None = None
        self._overlay_shard: MemoryShard | None = None
        self._model, self.model_problem = load_model(settings.model, repo.root, progress)
        self._sentence_vectors = SentenceVectors(repo.cache_dir, keyring, settings)
        self._use(Manifest(self._model_key), {})

    def reader(self, audience: Audience) -> IndexReader:
        """Returns what the audience may see of the notes as they are now."""
        scan = self._files.current()
        if scan is not self._scan or self._is_behind(scan):
            self._catch_up(scan)
        if audience not in self._readers:
            view = View(self._shard_set, audience, self._settings, self._dialect)
            self._readers[audience] = IndexReader(view, self._sentence_vectors)
        return self._readers[audience]

    # On some processors, OpenBLAS flags lanes of a small product that it never uses.
    @np.errstate(invalid="ignore")
    def read(self, audience: Audience, question: Callable[[IndexReader], _T]) -> _T:
        """Calls `question` with the audience's reader, and again after a rebuild if that fails."""
        try:
            return question(self.reader(audience))
        except DamagedIndexError:
            self._update_if_possible(self._files.current(rescan=True), rebuild=True)
            return question(self.reader(audience))

    def set_overlay(self, overlay: Overlay) -> None:
        if overlay is not self._overlay:
            self._index_overlay(overlay)
            self._use(self._shard_set.manifest, self._shards)

    def touch(self, paths: Iterable[str]) -> None:
        self._files.touch(paths)

    def read_documents(self, again: bool = False) -> None:
        """Waits until every document is read, which no other method does."""
        if again:
            self._documents.keep_only(())
        self._documents.read_new(self._files.current(rescan=True).documents, self._progress)

    def document(self, path: str) -> Document | None:
        """Its text, if that has been read. The caller asks a reader who may see it."""
        stamp = self._scan.documents.get(path)
        document = self._documents.get(stamp) if stamp else None
        return document and document.without(load_forgotten(self._root))

    def refresh(self, rebuild: bool = False, merge: bool = True) -> None:
        """Scans every file, merges shards if asked to, and retries a model that did not load."""
        if self.model_problem:
            name = self._settings.model
            self._model, self.model_problem = load_model(name, self._root, self._progress, True)
            if self._overlay:
                self._index_overlay(self._overlay)
        self._sentence_vectors.retry()
        if rebuild:
            self._sentence_vectors.clear()
        scan = self._files.current(rescan=True)
        self._dialect = dialect_of(self._root)
        self._update(scan, rebuild, merge)
        self._scan = scan

    def purge(self) -> None:
        """Leaves no row on disk of text that has left the notes."""
        self.refresh(merge=False)
        stamps = self._stamps(self._scan)
        with FileLock(self._lock_file):
            self._open(self._writer().without_dead_rows(self._stored_manifest(), stamps))

    def needs_compacting(self) -> bool:
        return is_compaction_due(self._stored_manifest())

    def compact(self) -> int:
        """Merges shards on disk, and returns how many. It may run beside any other method."""
        return self._writer().compact(self._lock_file)

    def problems(self, audience: Audience) -> list[Problem]:
        """A file that was not read may be private, so only the owner is told of it."""
        view = self.reader(audience).view
        model_problem = self.model_problem or self._sentence_vectors.problem()
        problems = [model_problem] if model_problem else []
        if audience.is_owner:
            files = sorted(self._shard_set.manifest.files.items())
            problems += self._scan.problems
            problems += [_skipped(path, file) for path, file in files if file.skipped]
        remedy = "Mend it; until then the note counts as private."
        for note in view.notes.values():
            if note.warning and not is_boilerplate(note, view.layout):
                line, cause = note.warning
                message = f"The frontmatter is not valid: {cause}."
                problems.append(Problem("frontmatter", message, remedy, note.path, line, "warning"))
        return problems

    def close(self) -> None:
        self._files.close()

    @property
    def _model_key(self) -> str:
        return index_key(self._model, self._dialect)

    def _writer(self, is_hurried: bool = False) -> IndexWriter:
        tools = (self._model, self.keyring, self._progress, self._documents)
        return IndexWriter(self._root, self._cache, *tools, self._dialect, is_hurried)

    def _stamps(self, scan: Scan) -> dict[str, str]:
        self._forgotten = forgetting_stamp(self._root)
        # No file has this stamp, so these are read again.
        behind = dict.fromkeys(notes_behind_the_record(self._repo) & scan.stamps.keys(), "behind")
        documents = {path: at + self._forgotten for path, at in scan.documents.items()}
        return scan.stamps | behind | documents if behind or documents else scan.stamps

    def _is_behind(self, scan: Scan) -> bool:
        """Without a change to any file, a document may be read, or something be forgotten."""
        is_waiting = UNREAD in map(self._shard_set.manifest.files.get, scan.documents)
        return is_waiting or self._forgotten != forgetting_stamp(self._root)

    def _stored_manifest(self) -> Manifest:
        return read_manifest(self._cache, self._model_key, self._shard_set.manifest)

    def _index_overlay(self, overlay: Overlay) -> None:
        self._overlay_shard = MemoryShard(overlay, self._model) if overlay.notes else None
        self._overlay = overlay

    def _catch_up(self, scan: Scan) -> None:
        """Uses what another process has already indexed, or else indexes the changes itself."""
        self._dialect, stamps = dialect_of(self._root), self._stamps(scan)
        known = self._shard_set.manifest
        if known.model != self._model_key or not known.describes(stamps):
            stored = self._stored_manifest()
            is_current = stored is not known and stored.describes(stamps)
            # Another process may delete a shard between the reading and the opening.
            if not (is_current and self._try_open(stored)):
                self._update_if_possible(scan, rebuild=False)
                if scan.documents and self._writer().left_for_compaction(self._shard_set.manifest):
                    self._documents.start_compaction()
        self._scan = scan

    def _update(self, scan: Scan, rebuild: bool, merge: bool) -> None:
        self._cache.mkdir(parents=True, exist_ok=True)
        self._documents.read_new(scan.documents)
        writer, empty = self._writer(is_hurried=not merge), Manifest(self._model_key)
        stamps = self._stamps(scan)
        with FileLock(self._lock_file):
            self._documents.keep_only(scan.documents.values())
            old = empty if rebuild else self._stored_manifest()
            # The cache may be deleted at any time, even now.
            with suppress(FileNotFoundError):
                if self._try_open(writer.update(old, stamps, merge)):
                    return
            self._cache.mkdir(parents=True, exist_ok=True)
            self._open(writer.update(empty, stamps, merge))

    def _update_if_possible(self, scan: Scan, rebuild: bool) -> None:
        """On a full or read-only disk, what the stored index lacks is indexed in memory."""
        try:
            self._update(scan, rebuild, merge=False)
        except OSError:
            stored = self._stored_manifest()
            if rebuild or not self._try_open(stored):
                self._use(stored := Manifest(self._model_key), {})
            writer = self._writer(is_hurried=True)
            manifest, unstored = writer.update_in_memory(stored, self._stamps(scan))
            self._use(manifest, {**self._shards, **unstored})

    def _try_open(self, manifest: Manifest) -> bool:
        try:
            self._open(manifest)
        # Damaged bytes can make pickle, zlib, NumPy or Whoosh raise nearly anything.
        except Exception:
            return False
        return True

    def _open(self, manifest: Manifest) -> None:
        if manifest.has_same_rows(self._shard_set.manifest):
            self._shard_set.manifest = manifest
            return
        shards = {
            name: self._shards.get(name)
            or Shard(self._cache / name, self._model is not None, self.keyring)
            for name in manifest.shards
        }
        self._use(manifest, shards)

    def _use(self, manifest: Manifest, shards: dict[str, Shard | MemoryShard]) -> None:
        self._shard_set = ShardSet(manifest, shards, self._model, self._overlay_shard)
        self._shards = shards
        self._readers: dict[Audience, IndexReader] = {}


def _skipped(path: str, file: IndexedFile) -> Problem:
    if file == UNREAD:
        remedy = "That goes on in the background; `vaultsync index` waits for it."
        return Problem("skipped", f"Not indexed: {file.skipped}.", remedy, path, level="warning")
    return skipped(path, file.skipped, file.remedy or "Mend it")
