"""The index of one vault, kept fresh."""

import glob
import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from filelock import FileLock

from vaultsync.errors import Problem
from vaultsync.index.entity_names import EntityNames
from vaultsync.index.graph import Graph
from vaultsync.index.scan import Scan, WatchedScan, skipped
from vaultsync.index.sentence_vectors import SentenceVectors
from vaultsync.index.storage import update as merging
from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.manifest import Manifest, read_manifest
from vaultsync.index.storage.pieces import title_key
from vaultsync.index.storage.shard import DamagedIndexError, MemoryShard, Overlay, Shard
from vaultsync.index.storage.update import compact, update
from vaultsync.index.view import ShardSet, View
from vaultsync.language.embedding import load_model
from vaultsync.notes.links import without_ending
from vaultsync.privacy.audience import Audience
from vaultsync.progress import Progress
from vaultsync.settings.config import Settings
from vaultsync.store.repository import Repository

_T = TypeVar("_T")


class IndexReader:
    def __init__(self, view: View, sentences: SentenceVectors) -> None:
        self.view = view
        self.sentences = sentences

    @cached_property
    def roster(self) -> EntityNames:
        return EntityNames(self.view)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.view, self.roster)

    def titled(self, text: str) -> list[int]:
        """The notes that go by this name, best first: as spelled, then file name, title, alias."""
        text = without_ending(text.strip())
        key, view = title_key(text), self.view
        found = [
            (number, name, strength)
            for number in view["note"][view.postings(key, "titles")[0]].tolist()
            for name, strength in view.notes[number].names()
            if title_key(name) == key
        ]
        found = sorted(
            found, key=lambda t: (t[1].casefold() != text.casefold(), -t[2], t[1] != text)
        )
        return list(dict.fromkeys(number for number, _, _ in found))


class Index:
    def __init__(
        self, repo: Repository, settings: Settings, keyring: Keyring, progress: Progress
    ) -> None:
        self.keyring = keyring
        self._root = repo.root
        self._settings = settings
        self._progress = progress
        self._cache = repo.cache_dir / "index"
        self._lock_file = repo.state_dir / "index.lock"
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        # Facts come as an overlay, so that nothing personal or forgotten is stored here.
        facts = (glob.escape(path.removesuffix(".md")) for path in settings.layout.fact_files)
        unstored = [f"{path}[. ]*" for path in facts]
        self._files = WatchedScan(repo.root, (*settings.exclude, *unstored))
        self._overlay: tuple[Overlay | None, MemoryShard | None] = None, None
        self._scan = Scan()
        self._shards: dict[str, Shard] = {}
        self._catalogs: dict[Audience, IndexReader] = {}
        self._model, self.model_problem = load_model(settings.model, repo.root, progress)
        self._snapshot = ShardSet(Manifest(self._model_key), {}, self._model)
        self.sentences = SentenceVectors(repo.cache_dir, keyring, settings.model == "default")

    def catalog(self, audience: Audience) -> IndexReader:
        """What the audience may see of the notes as they are now."""
        if (found := self._files.current()) is not self._scan:
            self._follow(found)
        if audience not in self._catalogs:
            view = View(self._snapshot, audience, self._settings.layout)
            self._catalogs[audience] = IndexReader(view, self.sentences)
        return self._catalogs[audience]

    # On some processors, OpenBLAS flags lanes of a small product that it never uses.
    @np.errstate(invalid="ignore")
    def read(self, audience: Audience, question: Callable[[IndexReader], _T]) -> _T:
        try:
            return question(self.catalog(audience))
        except DamagedIndexError:
            self.tidy(rebuild=True)
            return question(self.catalog(audience))

    def lay_over(self, overlay: Overlay) -> None:
        if overlay is not self._overlay[0]:
            self._overlay = overlay, MemoryShard(overlay, self._model) if overlay.notes else None
            self._take(self._snapshot.manifest, self._shards)

    def touch(self, paths: Iterable[str]) -> None:
        self._files.touch(paths)

    def tidy(self, rebuild: bool, merge: bool = True) -> None:
        """Rescans, may merge shards, and tries again for a model that did not load."""
        if self.model_problem:
            name = self._settings.model
            self._model, self.model_problem = load_model(name, self._root, self._progress, True)
            if overlay := self._overlay[0]:
                self._overlay = (
                    overlay,
                    MemoryShard(overlay, self._model) if overlay.notes else None,
                )
        self.sentences.retry()
        if rebuild:
            self.sentences.clear()
        found = self._files.current(rescan=True)
        self._update(found, rebuild, merge)
        self._scan = found

    def needs_compacting(self) -> bool:
        return merging.is_compaction_due(self._stored())

    def compact(self) -> int:
        """Merges shards on disk, and says how many. It may run beside any other method."""
        places = self._root, self._cache, self._lock_file
        return compact(*places, self._model, self.keyring, self._progress)

    def problems(self, audience: Audience) -> list[Problem]:
        """A file that was not read may be private, so only the owner is told of it."""
        view = self.catalog(audience).view
        found = list(filter(None, [self.model_problem or self.sentences.problem()]))
        if audience.is_owner:
            files = sorted(self._snapshot.manifest.files.items())
            found += self._scan.problems
            found += [skipped(path, indexed.skipped) for path, indexed in files if indexed.skipped]
        remedy = "Mend it; until then the note counts as private."
        for note in view.notes.values():
            if note.warning and not view.is_scaffolding(note.path):
                line, cause = note.warning
                message = f"The frontmatter is not valid: {cause}."
                found.append(Problem("frontmatter", message, remedy, note.path, line, "warning"))
        return found

    def close(self) -> None:
        self._files.close()
        if self._scratch:
            self._scratch.cleanup()

    @property
    def _model_key(self) -> str:
        return self._model.key if self._model else ""

    def _stored(self) -> Manifest:
        return read_manifest(self._cache, self._model_key, self._snapshot.manifest)

    def _follow(self, found: Scan) -> None:
        if not self._snapshot.manifest.describes(found.stamps):
            stored = self._stored()
            # Another process may delete a shard between the reading and the opening.
            is_new = stored is not self._snapshot.manifest
            if not (is_new and stored.describes(found.stamps) and self._opens(stored)):
                self._update(found, rebuild=False, merge=False)
        self._scan = found

    def _update(self, found: Scan, rebuild: bool, merge: bool) -> None:
        self._find_writable_place()
        with FileLock(self._lock_file):
            old = Manifest(self._model_key) if rebuild else self._stored()
            work = (found.stamps, self._model, self.keyring, self._progress, merge)
            # The cache may be deleted at any time, even now.
            with suppress(FileNotFoundError):
                if self._opens(update(self._root, self._cache, old, *work)):
                    return
            self._cache.mkdir(parents=True, exist_ok=True)
            self._open(update(self._root, self._cache, Manifest(self._model_key), *work))

    def _find_writable_place(self) -> None:
        """A read-only vault is still searched, from an index that lasts as long as this one."""
        try:
            for folder in (self._cache, self._lock_file.parent):
                folder.mkdir(parents=True, exist_ok=True)
            if os.access(self._cache, os.W_OK) and os.access(self._lock_file.parent, os.W_OK):
                return
        except OSError:
            pass
        self._scratch = tempfile.TemporaryDirectory(prefix="vaultsync-")
        self._cache = Path(self._scratch.name)
        self._lock_file = self._cache / "index.lock"

    def _opens(self, manifest: Manifest) -> bool:
        try:
            self._open(manifest)
        # Damaged bytes can make pickle, zlib, NumPy or Whoosh raise nearly anything.
        except Exception:
            return False
        return True

    def _open(self, manifest: Manifest) -> None:
        if manifest.holds_the_same(self._snapshot.manifest):
            self._snapshot.manifest = manifest
            return
        shards = {
            name: self._shards.get(name)
            or Shard(self._cache / name, self._model is not None, self.keyring)
            for name in manifest.shards
        }
        self._take(manifest, shards)

    def _take(self, manifest: Manifest, shards: dict[str, Shard]) -> None:
        self._snapshot = ShardSet(manifest, shards, self._model, self._overlay[1])
        self._shards, self._catalogs = shards, {}
