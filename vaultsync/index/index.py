"""The index of one vault, which follows its files, and the reader that it gives to an audience."""

import glob
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
from cachetools import LRUCache
from filelock import FileLock

from vaultsync.disk.editors import dialect_of
from vaultsync.disk.file_kinds import is_document
from vaultsync.errors import Problem
from vaultsync.index.background_process import start_indexing
from vaultsync.index.documents.cache import Document, DocumentCache
from vaultsync.index.entity_names import EntityNames, entity_names
from vaultsync.index.graph import Graph
from vaultsync.index.project_names import ProjectNames
from vaultsync.index.scan import Scan, WatchedScan, skipped
from vaultsync.index.sentence_vectors import SentenceVectors
from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.manifest import WAITING, Manifest, moved_files, read_manifest
from vaultsync.index.storage.merge_policy import is_compaction_due
from vaultsync.index.storage.pieces import NoteRecord
from vaultsync.index.storage.shard import DamagedIndexError, MemoryShard, Overlay, Shard
from vaultsync.index.storage.update import UNREAD, IndexWriter, forgetting_stamp
from vaultsync.index.table import OVERLAY, AnyShard, Table
from vaultsync.index.view import View, is_boilerplate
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
_RESTART_SECONDS = 2.0
_ANSWERS_KEPT = 32


class IndexReader:
    """All that one audience can read from the index at one moment. It never changes."""

    def __init__(self, view: View, sentence_vectors: SentenceVectors) -> None:
        self.view, self.sentence_vectors = view, sentence_vectors
        self._answers: LRUCache[Hashable, object] = LRUCache(_ANSWERS_KEPT)

    @cached_property
    def entities(self) -> EntityNames:
        return entity_names(self.view)

    @cached_property
    def projects(self) -> ProjectNames:
        return ProjectNames(self.view, self.entities)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.view, self.entities)

    def cached(self, question: Hashable, answer: Callable[[], _T]) -> _T:
        """For what each message asks anew, and only a change to the index can alter."""
        vectors = self.sentence_vectors
        key = question, vectors.is_available(), vectors.is_multilingual()
        if key not in self._answers:
            self._answers[key] = answer()
        return cast(_T, self._answers[key])

    def prepare(self) -> object:
        """Works out now what the next message would wait for."""
        view = self.view
        masks = view.recallable, view.dialogue, view.exchange_starts, view.under_headings
        return self.graph, self.projects.rows_of(self.projects.all), masks


class Index:
    def __init__(
        self, repo: Repository, settings: Settings, keyring: Keyring, progress: Progress
    ) -> None:
        self.keyring = keyring
        self._repo, self._root = repo, repo.root
        self._settings = settings
        self._progress = progress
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
        self._forgotten = ""
        self._next_start = 0.0
        self._overlay: Overlay | None = None
        self._overlay_shard: MemoryShard | None = None
        model, self.model_problem = load_model(settings.model, repo.root, progress)
        places = repo.root, repo.cache_dir / "index", repo.state_dir / "index.lock"
        self._writer = IndexWriter(
            *places, model, keyring, progress, self._documents, dialect_of(repo.root)
        )
        self._sentence_vectors = SentenceVectors(repo.cache_dir, keyring, settings)
        self._table = Table(Manifest(self._writer.key), model)
        self._readers: dict[Audience, IndexReader] = {}

    def reader(self, audience: Audience) -> IndexReader:
        """Returns what the audience may see of the notes as they are now."""
        scan = self._files.current()
        if scan is not self._scan or self._is_behind(scan):
            self._catch_up(scan)
        elif not self._table.manifest.is_whole:
            self._follow_the_background()
        if audience not in self._readers:
            view = View(self._table, audience, self._settings, self._writer.dialect)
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
            self._use(self._table.manifest, self._shards)

    def touch(self, paths: Iterable[str]) -> None:
        self._files.touch(paths)

    def expect_changes(self) -> None:
        self._files.expect_changes()

    def read_documents(self, again: bool = False) -> None:
        """Waits until every document is read, which no other method does."""
        if again:
            self._documents.keep_only(())
        self._documents.read_new(self._files.current(rescan=True).documents, self._progress)

    def documents(self) -> dict[str, Document]:
        """For the owner: all that have been read, also those that wait to be indexed."""
        self.reader(Audience.named("owner", self._settings))
        return {path: one for path in sorted(self._scan.documents) if (one := self.document(path))}

    def document(self, path: str) -> Document | None:
        """Its text, if that has been read. The caller asks a reader who may see it."""
        stamp = self._scan.documents.get(path)
        document = self._documents.get(stamp) if stamp else None
        return document and document.without(load_forgotten(self._root))

    def refresh(self, rebuild: bool = False) -> None:
        """Scans every file, and retries a model that did not load."""
        if self.model_problem:
            name = self._settings.model
            model, self.model_problem = load_model(name, self._root, self._progress, True)
            self._writer = replace(self._writer, model=model)
            if model and self._overlay:
                self._index_overlay(self._overlay)
        self._sentence_vectors.retry()
        if rebuild:
            self._sentence_vectors.clear()
        scan = self._files.current(rescan=True)
        self._writer = replace(self._writer, dialect=dialect_of(self._root))
        self._update(scan, rebuild)
        self._scan = scan

    # These three may run beside any other method.

    def index_waiting(self, in_steps: bool = False) -> None:
        """Indexes what reads have left to the background, or waits until that has done so."""
        self._writer.index_waiting(in_steps)

    def compact(self) -> int:
        """Merges shards on disk, and returns how many."""
        return self._writer.compact()

    def purge(self) -> None:
        """Leaves no row on disk of text that had left the notes at the last `refresh`."""
        self._writer.drop_dead_rows()

    def needs_compacting(self) -> bool:
        return is_compaction_due(self._stored_manifest())

    @property
    def is_whole(self) -> bool:
        """Did the last read find every file indexed?"""
        return self._table.manifest.is_whole

    def problems(self, audience: Audience) -> list[Problem]:
        """A file that was not read may be private, so only the owner is told of it."""
        view = self.reader(audience).view
        model_problem = self.model_problem or self._sentence_vectors.problem()
        problems = [model_problem] if model_problem else []
        if audience.is_owner:
            problems += [*self._scan.problems, *_skipped_files(self._table.manifest)]
        remedy = "Mend it; until then the note counts as private."
        for note in view.map_notes(_with_a_warning, None).values():
            if note.warning and not is_boilerplate(note, view.layout):
                line, cause = note.warning
                message = f"The frontmatter is not valid: {cause}."
                problems.append(Problem("frontmatter", message, remedy, note.path, line, "warning"))
        return problems

    def close(self) -> None:
        self._files.close()

    @property
    def _shards(self) -> dict[str, AnyShard]:
        return {name: shard for name, shard in self._table.by_name.items() if name != OVERLAY}

    def _stamps(self, scan: Scan) -> dict[str, str]:
        self._forgotten = forgetting_stamp(self._root)
        # No file has this stamp, so these are read again.
        paths = (path for path in notes_behind_the_record(self._repo) if path in scan.stamps)
        behind = {path: f"{scan.stamps[path]}:behind" for path in paths}
        documents = {path: at + self._forgotten for path, at in scan.documents.items()}
        return scan.stamps | behind | documents if behind or documents else scan.stamps

    def _is_behind(self, scan: Scan) -> bool:
        """Without a change to any file, a document may be read, or something be forgotten."""
        is_waiting = UNREAD in map(self._table.manifest.files.get, scan.documents)
        return is_waiting or self._forgotten != forgetting_stamp(self._root)

    def _stored_manifest(self) -> Manifest:
        return read_manifest(self._writer.cache, self._writer.key, self._table.manifest)

    def _index_overlay(self, overlay: Overlay) -> None:
        model, earlier = self._writer.model, self._overlay_shard
        self._overlay_shard = MemoryShard(overlay, model, earlier) if overlay.notes else None
        self._overlay = overlay

    def _catch_up(self, scan: Scan) -> None:
        """Uses what another process has already indexed, or else indexes the changes itself."""
        self._writer = replace(self._writer, dialect=dialect_of(self._root))
        known, stamps = self._table.manifest, self._stamps(scan)
        if known.model != self._writer.key or known.stamps != stamps or not known.is_whole:
            stored = self._stored_manifest()
            # Another process may delete a shard between the reading and the opening.
            if not (stored.stamps == stamps and self._try_open(stored)):
                self._update_if_possible(scan, rebuild=False)
            self._start_the_background()
        self._scan = scan

    def _follow_the_background(self) -> None:
        if self._stored_manifest() is self._table.manifest:
            self._start_the_background()
        elif self._table.manifest.revision:
            self._catch_up(self._scan)

    def _start_the_background(self) -> None:
        """It is started again if it has died, but not at every read."""
        manifest, is_due = self._table.manifest, time.monotonic() > self._next_start
        if is_due and manifest.revision and self._writer.ready_to_index(manifest):
            self._next_start = time.monotonic() + _RESTART_SECONDS
            start_indexing(self._root, self._repo.state_dir)

    def _update(self, scan: Scan, rebuild: bool) -> None:
        writer, empty = self._writer, Manifest(self._writer.key)
        writer.cache.mkdir(parents=True, exist_ok=True)
        self._documents.read_new(scan.documents)
        stamps = self._stamps(scan)
        with FileLock(writer.lock):
            self._documents.keep_only(scan.documents.values())
            old = empty if rebuild else self._stored_manifest()
            # The cache may be deleted at any time, even now.
            with suppress(FileNotFoundError):
                if self._try_open(writer.update(old, stamps)):
                    return
            writer.cache.mkdir(parents=True, exist_ok=True)
            self._open(writer.update(empty, stamps))

    def _update_if_possible(self, scan: Scan, rebuild: bool) -> None:
        """On a full or read-only disk, what the stored index lacks is indexed in memory."""
        try:
            self._update(scan, rebuild)
        except OSError:
            stored = self._stored_manifest()
            if rebuild or not self._try_open(stored):
                self._use(stored := Manifest(self._writer.key), {})
            manifest, unstored = self._writer.update_in_memory(stored, self._stamps(scan))
            self._use(manifest, {**self._shards, **unstored})

    def _try_open(self, manifest: Manifest) -> bool:
        try:
            self._open(manifest)
        # Damaged bytes can make pickle, zlib, NumPy or Whoosh raise nearly anything.
        except Exception:
            return False
        return True

    def _open(self, manifest: Manifest) -> None:
        known, opened, writer = self._table.manifest, self._shards, self._writer
        is_alike = (known.model, known.shards) == (manifest.model, manifest.shards)
        if is_alike and not moved_files(known, manifest):
            self._table.manifest = manifest
            return
        shards = {
            name: opened.get(name) or Shard(writer.cache / name, bool(writer.model), self.keyring)
            for name in manifest.shards
        }
        self._use(manifest, shards)

    def _use(self, manifest: Manifest, shards: dict[str, AnyShard]) -> None:
        overlay = {OVERLAY: self._overlay_shard} if self._overlay_shard else {}
        self._table = self._table.with_shards(manifest, shards | overlay, self._writer.model)
        self._readers = {}


def _with_a_warning(note: NoteRecord, _: None) -> NoteRecord | None:
    return note if note.warning else None


def _skipped_files(manifest: Manifest) -> Iterator[Problem]:
    remedy = "That goes on in the background; `vaultsync index` waits for it."
    if waiting := sum(not is_document(path) for path in manifest.waiting):
        total = len(manifest.files)
        message = f"Indexed {total - waiting:,} of {total:,} files so far, the newest first."
        yield Problem("indexing", message, remedy, level="warning")
    for path, cause in sorted(manifest.skipped.items()):
        if cause != WAITING:
            yield skipped(path, cause, manifest.files[path].remedy or "Mend it")
        elif is_document(path):
            yield Problem("skipped", f"Not indexed: {cause}.", remedy, path, level="warning")
