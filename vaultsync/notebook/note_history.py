"""`Vault.history`, `note_at`, `restore` and `recover`. Times are in the vault's time zone."""

import datetime
from dataclasses import replace
from typing import TypeVar

from vaultsync.index.query import parse_query
from vaultsync.notebook import history_query
from vaultsync.notebook.stale import require_version
from vaultsync.privacy.encryption import opener
from vaultsync.privacy.keys import load_keys
from vaultsync.session.call import Api, Call, When, counted
from vaultsync.store import history, receipts
from vaultsync.store.history import Revision, Version

_When = str | datetime.date
_Dated = TypeVar("_Dated", Revision, Version)


def changes(
    call: Call, query: str, note: str | None, since: _When | None, until: _When | None, limit: int
) -> list[Revision]:
    asked = parse_query(query, call.now.date())
    start, end = history_query.bounds(asked, since, until, call.now)
    found = history.changes(
        call.session.repo,
        call.audience_of_the_past,
        matches=history_query.entry_test(asked),
        note=None if note is None else _path(call, note),
        since=start,
        until=end,
        limit=counted(limit),
        opened=opener(load_keys()),
    )
    return [_in_zone(call, it) for it in found]


def note_at(call: Call, note: str, when: _When) -> Version:
    asked = _path(call, note), history_query.version_named(when, call.now)
    return _in_zone(call, history.note_at(call.session.repo, call.audience_of_the_past, *asked))


def restore(call: Call, note: str, when: _When | None, version: str | None) -> Version:
    path = _path(call, note)
    restored = history.restore(
        call.session.repo,
        call.settings,
        path,
        None if when is None else history_query.version_named(when, call.now),
        actor=call.session.actor,
        audience=call.audience_of_the_past,
        guard=lambda path, text: require_version(call, version, path, text),
    )
    call.session.touched([path, restored.path])
    return _in_zone(call, restored)


def _path(call: Call, note: str) -> str:
    return history_query.note_named(call.session.repo, call.audience_of_the_past, note)


def _in_zone(call: Call, found: _Dated) -> _Dated:
    return replace(found, when=found.when.astimezone(call.settings.timezone))


class HistoryApi(Api):
    def history(
        self,
        query: str = "",
        *,
        note: str | None = None,
        since: When | None = None,
        until: When | None = None,
        limit: int = 20,
        audience: str = "owner",
    ) -> list[Revision]:
        """When entries were added, changed or removed, and by whom. The newest come first."""
        with self._session.call(audience) as call:
            return changes(call, query, note, since, until, limit)

    def note_at(self, note: str, when: When, audience: str = "owner") -> Version:
        """A note as it stood at the end of a day, or in a commit."""
        with self._session.call(audience) as call:
            return note_at(call, note, when)

    def restore(
        self,
        note: str,
        when: When | None = None,
        *,
        version: str | None = None,
        audience: str = "owner",
    ) -> Version:
        """Brings back an earlier version as a new commit; by default, the last one committed.

        Raises StaleError if the note is no longer at the `version` that `notes.read` gave.
        """
        with self._session.call(audience) as call:
            return restore(call, note, when, version)

    def recover(self, *, dismiss: bool = False) -> list[receipts.LostLine]:
        """Puts back the lines that an editor saved over, or forgets them; commits held writes."""
        with self._session.call() as call:
            session = self._session
            lines = receipts.recover(
                session.repo, call.settings, actor=session.actor, dismiss=dismiss
            )
            session.touched([line.path for line in lines])
            return lines
