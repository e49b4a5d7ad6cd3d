"""The open vault, and one call on it. Features keep their caches here; it knows none of them."""

import logging
import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypeVar, cast

from vaultsync import clock
from vaultsync.disk.editors import has_silverbullet_files
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.index.index import Index, IndexReader
from vaultsync.index.sentence_vectors import SentenceVectors
from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.shard import Overlay
from vaultsync.privacy.audience import Audience
from vaultsync.progress import Progress
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.private_folders import private_node_folders
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.store.files import load_settings, read_bytes
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.repository import Repository
from vaultsync.store.sure_time import SureTime, sure_time
from vaultsync.store.writes.transaction import Edit, Saved, write

When = str | date
"""A date, or days in words: `2026-01-31`, `March`, `last Tuesday`, `since Monday`."""

_T = TypeVar("_T")
_log = logging.getLogger("vaultsync")


class Session:
    """What an open vault keeps between calls: its settings, its index and the features' caches.

    `overlay` returns the notes that are indexed in memory only, such as decrypted facts.
    `apply_forgotten` takes the paths of a write, and accepts or removes forgotten text in them.
    """

    def __init__(
        self,
        root: Path,
        actor: str,
        progress: Progress,
        overlay: Callable[["Call"], Overlay],
        apply_forgotten: Callable[["Call", Collection[str]], None],
    ) -> None:
        self.overlay, self.apply_forgotten = overlay, apply_forgotten
        self.repo = Repository(root)
        self._actor = actor
        self._thread = threading.local()
        self.note_cache = NoteCache(self.repo)
        self.progress = progress
        self._lock = threading.RLock()
        self._index: Index | None = None
        self._caches: dict[object, Any] = {}
        self._lasting_caches: dict[object, Any] = {}
        self._settings: tuple[object, Settings] | None = None
        self._logged_notices: set[str] = set()
        self._process = os.getpid()
        self.prepare_next: Callable[[Call], object] = lambda _: None
        """Works out ahead what the next message will need, whatever it says."""

    @property
    def actor(self) -> str:
        return getattr(self._thread, "actor", self._actor)

    @contextmanager
    def acting_as(self, actor: str) -> Iterator[None]:
        before, self._thread.actor = self.actor, actor
        try:
            yield
        finally:
            self._thread.actor = before

    @contextmanager
    def in_conversation(self, room: str | None) -> Iterator[None]:
        """Within the block, this thread's calls come from a chat, which may have no room."""
        before, self._thread.chat = getattr(self._thread, "chat", None), room or ""
        try:
            yield
        finally:
            self._thread.chat = before

    @contextmanager
    def call(self, audience: str = "owner", quiet: bool = False) -> Iterator["Call"]:
        """Starts a call, under the settings as they are on disk now. Calls run one at a time.

        Unless it is `quiet`, it logs each of the `notices` that has not been logged before.
        """
        with self._running_deferred_work(), self._lock, os_errors_explained():
            if self._process != os.getpid():
                # The thread that watches for edits does not survive a fork.
                self._process, self._index = os.getpid(), None
            settings = self.settings()
            if self._index:
                self._index.expect_changes()
            self.note_cache.expect_changes()
            now = clock.now(settings.timezone)
            chat = getattr(self._thread, "chat", None)
            listeners = self.audience(audience, settings).in_room(chat)
            yield Call(self, settings, listeners, now, self.note_cache, chat=chat)
            for notice in self.notices():
                if not quiet and notice not in self._logged_notices:
                    self._logged_notices.add(notice)
                    _log.warning(notice)

    def audience(self, name: str, settings: Settings) -> Audience:
        """Returns the audience with all that is hidden from it, by the settings or by a node."""
        audience = Audience.named(name, settings)
        if audience.is_owner:
            return audience
        folders = private_node_folders(self.repo.root, settings.layout)
        return replace(audience, private_places=(*audience.private_places, *folders))

    def afterwards(self, work: Callable[["Session"], object]) -> None:
        """Runs `work` once, after this thread's outermost call has released the session."""
        self._thread.deferred[work] = None

    @contextmanager
    def _running_deferred_work(self) -> Iterator[None]:
        if hasattr(self._thread, "deferred"):
            yield
            return
        self._thread.deferred = {}
        try:
            yield
        finally:
            for work in vars(self._thread).pop("deferred"):
                work(self)

    @contextmanager
    def released(self) -> Iterator[None]:
        """Lets other calls run while the current one waits, for example for a model."""
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()

    def settings(self) -> Settings:
        with self._lock:
            root = self.repo.root
            stored = read_bytes(root, SETTINGS_FILE), has_silverbullet_files(root)
            if self._settings is None or self._settings[0] != stored:
                self.close()
                self._settings = stored, load_settings(root)
            return self._settings[1]

    def notices(self) -> list[str]:
        """Returns warnings that affect every answer: an ignored setting, a missing model."""
        index, settings = self._index, self._settings
        problems = (*(settings[1].warnings if settings else ()), index and index.model_problem)
        return [str(problem) for problem in problems if problem]

    def index(self) -> Index:
        """The index is opened on first use, since a write does not need it."""
        keys = Keyring(settings := self.settings())
        if self._index and self._index.keyring.name != keys.name:
            self._index.close()
            self._index = None
        if self._index is None:
            self._index = Index(self.repo, settings, keys, self.progress)
        return self._index

    def cache(self, make: Callable[["Session"], _T], *, lasting: bool = False) -> _T:
        """Returns a feature's cache, made on first use. New settings drop it, unless `lasting`."""
        with self._lock:
            caches = self._lasting_caches if lasting else self._caches
            if make not in caches:
                caches[make] = make(self)
            return cast(_T, caches[make])

    def has_settings(self, settings: Settings) -> bool:
        """Are they the ones that it read last?"""
        return self._settings is not None and self._settings[1] is settings

    def touched(self, paths: list[str]) -> None:
        """Tells the index and the cache of notes that these files may have changed."""
        with self._lock:
            self.note_cache.touch(paths)
            if self._index:
                self._index.touch(paths)

    def close(self) -> None:
        with self._lock:
            if self._index:
                self._index.close()
            self._index = None
            self._caches.clear()


@dataclass(frozen=True)
class Call:
    """One call on the vault. `room` is the name of the chat room that it comes from, if any,
    and `project` that of the project in which it is said. `chat` is set within
    `Session.in_conversation`: to that room's name, or to "" if it has none."""

    session: Session
    settings: Settings
    audience: Audience
    now: datetime
    notes: NoteCache
    room: str | None = None
    project: str = ""
    chat: str | None = None

    @property
    def source_is_private(self) -> bool:
        """Does it come from an owner's room, or from an assistant that only the owner talks to?

        What such a call makes is private, unless it asks to share that.
        """
        return self.audience.is_owner and (self.chat is not None or self.room is not None)

    def makes_private(self, asked: bool | None) -> bool:
        """Is what it makes private? The caller may have `asked` for that, or for sharing."""
        return self.source_is_private if asked is None else asked

    @property
    def index(self) -> Index:
        index = self.session.index()
        index.set_overlay(self.session.overlay(self))
        return index

    @property
    def sentence_vectors(self) -> SentenceVectors:
        """For a write that needs MiniLM, and should not wait for the index."""
        return SentenceVectors(self.session.repo.cache_dir, Keyring(self.settings), self.settings)

    def cache(self, make: Callable[[Session], _T]) -> _T:
        """Like the session's, for a cache that is filled under the call's settings. A call that
        began under older ones gets an empty cache, which no other call sees."""
        session = self.session
        return session.cache(make) if session.has_settings(self.settings) else make(session)

    def wait_for_index(self) -> None:
        """After a large import or a fresh clone, a read has only the newest notes. This is for
        a caller that needs them all. Other calls go on meanwhile, so it must hold no lock that
        one of those may want."""
        self.read(lambda _: None)
        if not (index := self.index).is_whole:
            with self.session.released():
                index.index_waiting()

    def sure_time(self, *, record: bool = True) -> SureTime:
        """Whatever is deleted or moved for its age goes by this, since `now` may be wrong."""
        return sure_time(self.session.repo, self.now, record=record)

    def renewed(self) -> "Call":
        """Returns the same call, under the settings as they are on disk by now."""
        return replace(self, settings=self.session.settings())

    @property
    def audience_of_the_past(self) -> Audience:
        """The audience for reading history. It also hides the fact files and the generated lists,
        since an old line of theirs may be about something that is private by now."""
        layout = self.settings.layout
        lists = (*layout.fact_files, layout.people_index)
        hidden = (*self.audience.private_places, *lists)
        return replace(self.audience, private_places=hidden)

    def read(self, question: Callable[[IndexReader], _T]) -> _T:
        return self.index.read(self.audience, question)

    def write(
        self,
        edits: Mapping[str, Edit],
        subject: str,
        *,
        room: str | None = None,
        commit: bool = True,
        removals: Mapping[str, str] | None = None,
    ) -> Saved:
        """Saves and commits the edits as this call's actor and audience, and tells the index."""
        repo, actor = self.session.repo, self.session.actor
        # Each write is a reading of the clock, against which a later jump shows.
        self.sure_time()
        try:
            saved = write(
                *(repo, self.settings, edits, subject),
                actor=actor,
                audience=self.audience,
                room=room,
                commit=commit,
                removals=removals,
            )
        finally:
            self.session.touched([*edits, *(removals or ())])
        if load_forgotten(repo.root):
            self.session.apply_forgotten(self, edits)
        return saved


class Api:
    """A feature's part of `Vault`."""

    def __init__(self, session: Session) -> None:
        self._session = session


def counted(limit: int) -> int:
    """Returns a caller's `limit`, and refuses a negative one."""
    if limit < 0:
        raise VaultError(f"The limit cannot be {limit}. Ask for 0 or more.")
    return limit


def with_audience(call: Call, name: str) -> Call:
    audience = call.session.audience(name, call.settings)
    return replace(call, audience=audience.in_room(call.room or call.chat))


def as_owner(call: Call) -> Call:
    return with_audience(call, "owner")
