"""`Vault.history`, `note_at` and `restore`. Times are given in the vault's time zone."""

import datetime
from dataclasses import replace
from typing import TypeVar

from vaultsync.index.query import parse_query
from vaultsync.memory import past
from vaultsync.memory.facts.keys import load_keys
from vaultsync.memory.facts.sealing import opener
from vaultsync.notebook.stale import require_version
from vaultsync.session import Call, counted
from vaultsync.store import history
from vaultsync.store.history import Revision, Version

_When = str | datetime.date
_Dated = TypeVar("_Dated", Revision, Version)


def changes(
    call: Call, query: str, note: str | None, since: _When | None, until: _When | None, limit: int
) -> list[Revision]:
    asked = parse_query(query, call.now.date())
    start, end = past.bounds(asked, since, until, call.now)
    found = history.changes(
        call.session.repo,
        call.audience_of_the_past,
        matches=past.entry_test(asked),
        note=None if note is None else _path(call, note),
        since=start,
        until=end,
        limit=counted(limit),
        opened=opener(load_keys()),
    )
    return [_in_zone(call, it) for it in found]


def note_at(call: Call, note: str, when: _When) -> Version:
    asked = _path(call, note), past.version_named(when, call.now)
    return _in_zone(call, history.note_at(call.session.repo, call.audience_of_the_past, *asked))


def restore(call: Call, note: str, when: _When | None, version: str | None) -> Version:
    path = _path(call, note)
    restored = history.restore(
        call.session.repo,
        call.settings,
        path,
        None if when is None else past.version_named(when, call.now),
        actor=call.session.actor,
        audience=call.audience_of_the_past,
        guard=lambda path, text: require_version(call, version, path, text),
    )
    call.session.touched([path, restored.path])
    return _in_zone(call, restored)


def _path(call: Call, note: str) -> str:
    return past.note_named(call.session.repo, call.audience_of_the_past, note)


def _in_zone(call: Call, found: _Dated) -> _Dated:
    return replace(found, when=found.when.astimezone(call.settings.timezone))
