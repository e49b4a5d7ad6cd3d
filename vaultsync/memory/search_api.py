"""`Vault.search`, and the upkeep of the index that it reads."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from vaultsync.errors import os_errors_explained
from vaultsync.index.index import IndexReader
from vaultsync.index.query import parse_query
from vaultsync.index.search import Filters, Hit, search
from vaultsync.language.periods import parse_period
from vaultsync.memory.entities.lookup import find_entity
from vaultsync.memory.recall.window import windows_of
from vaultsync.notes.frontmatter import as_list
from vaultsync.session.call import Api, When, counted
from vaultsync.store.git import packing


@dataclass(frozen=True)
class Compacted:
    """`shards` counts the parts of the index that were written again as one."""

    shards: int


class SearchApi(Api):
    def search(
        self,
        query: str,
        limit: int = 10,
        audience: str = "owner",
        *,
        folder: str | Sequence[str] = (),
        tag: str | Sequence[str] = (),
        entity: str | None = None,
        date: When | None = None,
    ) -> list[Hit]:
        """The best entries first. "Quoted phrases" and the filters must hold; the rest ranks."""
        with self._session.call(audience) as call:
            today = call.now.date()
            asked = parse_query(query, today, call.settings.languages)
            period = None if date is None else parse_period(date, today)
            folders = (folder,) if isinstance(folder, str) else tuple(folder)
            tags = tuple(as_list(tag) if isinstance(tag, str) else tag)

            def answer(reader: IndexReader) -> list[Hit]:
                about = None if entity is None else find_entity(reader, entity)
                return search(reader, asked, Filters(folders, tags, about, period), counted(limit))

            return call.read(answer)

    def refresh(self, paths: Collection[str] | None = None) -> None:
        """Indexes these paths, or all that have changed, now instead of at the next read."""
        with self._session.call() as call:
            windows_of(self._session).drop_idle()
            call.notes.touch(["."] if paths is None else paths)
            if paths is None:
                # Where the index cannot be written, the next read indexes the changes in memory.
                with suppress(OSError):
                    call.index.refresh()
            else:
                call.index.touch(paths)
            call.read(IndexReader.prepare)
            self._session.prepare_next(call)

    def compact(self, *, git: bool = True) -> Compacted:
        """Merges the index's shards and packs git's objects. Reads and writes go on meanwhile."""
        with self._session.call(quiet=True):
            index = self._session.index()
        # The session is free meanwhile, so that no read or write waits.
        with os_errors_explained():
            index.index_waiting(in_steps=True)
            shards = index.compact()
            if git:
                packing.pack(self._session.repo)
        return Compacted(shards)

    def keep_compact(self) -> bool:
        """Starts git's packing if it is due. True if the index is due for `compact` too."""
        packing.pack_if_due(self._session.repo)
        with self._session.call(quiet=True):
            return self._session.index().needs_compacting()
