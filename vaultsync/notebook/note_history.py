"""`Vault.history`, `note_at`, `restore` and `recover`. Times are in the vault's time zone."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from itertools import islice
from typing import Literal, TypeVar

from vaultsync.errors import VaultError, suggestion
from vaultsync.index.query import Query, parse_query
from vaultsync.language.periods import parse_period
from vaultsync.language.words import find_run, stem, terms, words
from vaultsync.notebook.note_view import diff, require_version
from vaultsync.notes.links import Link, Resolver
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.encryption import fact_decrypter, load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Api, Call, When, counted
from vaultsync.store import lost_lines
from vaultsync.store.history.git_log import LogWalker, NoteChange, NoteFate, blob_texts
from vaultsync.store.history.past_versions import (
    HistoryFilter,
    Version,
    latest_fate,
    public_text,
    restore_version,
    version_at,
)
from vaultsync.store.history.revisions import (
    Revision,
    find_revisions,
    known_paths,
)
from vaultsync.store.repository import Repository
from vaultsync.store.writes.transaction import recover

_When = str | date
_Dated = TypeVar("_Dated", Revision, Version)


def changes(
    call: Call, query: str, note: str | None, since: _When | None, until: _When | None, limit: int
) -> list[Revision]:
    asked = parse_query(query, call.now.date())
    start, end = bounds(asked, since, until, call.now)
    found = find_revisions(
        call.session.repo,
        call.audience_of_the_past,
        matches=entry_test(asked),
        note=None if note is None else _path(call, note),
        since=start,
        until=end,
        limit=counted(limit),
        opened=fact_decrypter(load_keys()),
    )
    return [_in_zone(call, it) for it in found]


def note_at(call: Call, note: str, when: _When) -> Version:
    asked = _path(call, note), version_named(when, call.now)
    return _in_zone(call, version_at(call.session.repo, call.audience_of_the_past, *asked))


def restore(call: Call, note: str, when: _When | None, version: str | None) -> Version:
    path = _path(call, note)
    restored = restore_version(
        call.session.repo,
        call.settings,
        path,
        None if when is None else version_named(when, call.now),
        actor=call.session.actor,
        audience=call.audience_of_the_past,
        guard=lambda path, text: require_version(call, version, path, text),
    )
    call.session.touched([path, restored.path])
    return _in_zone(call, restored)


def _path(call: Call, note: str) -> str:
    return note_named(call.session.repo, call.audience_of_the_past, note)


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

    def recover(self, *, dismiss: bool = False) -> list[lost_lines.LostLine]:
        """Puts back the lines that an editor saved over, or forgets them; commits held writes."""
        with self._session.call() as call:
            session = self._session
            lines = recover(session.repo, call.settings, actor=session.actor, dismiss=dismiss)
            session.touched([line.path for line in lines])
            return lines


# In "when was the gate code changed?", the line itself does not say "changed".
_ABOUT_HISTORY = {stem(word) for word in "change add remove delete edit write new".split()}
_DAY_END = time(23, 59, 59)
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


class _Sieve:
    """Turns away, quickly, text that cannot hold all the keys. No term reaches over a space, so
    each run of characters between spaces is analysed only the first time that it is seen."""

    def __init__(self, keys: set[str]) -> None:
        self._seen: set[str] = set()
        self._spellings: dict[str, set[str]] = {key: set() for key in keys}

    def passes(self, text: str) -> bool:
        runs = set(text.split())
        if new := runs - self._seen:
            self._seen |= new
            for key in self._spellings.keys() & terms("\n".join(new)):
                self._spellings[key].update(run for run in new if key in terms(run))
        return not any(map(runs.isdisjoint, self._spellings.values()))


def entry_test(query: Query) -> Callable[[str], bool] | None:
    """An entry must hold every telling word and phrase. None if the query has none."""
    wanted = {t.key for t in query.terms if t.is_informative} - _ABOUT_HISTORY
    if not wanted and not query.period:
        wanted = {term.key for term in query.terms}
    if not wanted and not query.phrases:
        return None
    sieve = _Sieve(wanted | {stem(word) for phrase in query.phrases for word in phrase})

    def holds(text: str) -> bool:
        if not sieve.passes(text):
            return False
        phrases = (find_run(phrase, words(text)) >= 0 for phrase in query.phrases)
        return wanted.issubset(terms(text)) and all(phrases)

    return holds


def bounds(
    query: Query, since: str | date | None, until: str | date | None, now: datetime
) -> tuple[datetime | None, datetime | None]:
    """`since` and `until` take in whole days, and win over days named in the query."""
    first = query.period if since is None else parse_period(since, now.date())
    last = parse_period(until, now.date()) if until is not None else None if since else query.period
    start = _moment(first.start, time.min, now) if first else None
    return start, _moment(last.end, _DAY_END, now) if last else None


def _moment(day: date, clock: time, now: datetime) -> datetime:
    """Git counts from 1970. A fixed offset stands for the machine's zone, which has summer time."""
    local = datetime.combine(min(max(day, date(1970, 1, 3)), date(2099, 12, 30)), clock)
    return local.replace(tzinfo=now.tzinfo) if hasattr(now.tzinfo, "key") else local.astimezone()


def version_named(when: str | date, now: datetime) -> datetime | str:
    """A commit id, or the last moment of the days that `when` names."""
    if isinstance(when, datetime):
        return when if when.tzinfo else when.replace(tzinfo=now.tzinfo)
    if isinstance(when, str) and _COMMIT.fullmatch(when.strip()):
        return when.strip()
    return _moment(parse_period(when, now.date()).end, _DAY_END, now)


def note_named(repo: Repository, audience: Audience, name: str) -> str:
    """By path or as a link would find it, among notes present and past."""
    known = known_paths(repo, audience)
    if name in known:
        return name
    if name.strip() and (path := Resolver(known).resolve(Link(name.strip()))):
        return path
    raise VaultError(
        f"History has no note {name[:200]!r}. {suggestion(name[:200], known)}"
        "Give its path in the vault; a note has a history once it is committed."
    )


_Action = Literal["added", "changed", "removed", "renamed"]


@dataclass(frozen=True)
class NoteVersion:
    """`path` is the note's path then. `diff` is unified, from the version before. Any but a
    `removed` one can be brought back: `vault.restore(path, commit)`."""

    commit: str
    when: datetime
    author: str
    actor: str | None
    subject: str
    action: _Action
    path: str
    diff: str


def note_versions(call: Call, path: str, limit: int) -> list[NoteVersion]:
    with blob_texts(call.session.repo) as read:
        return list(islice(_found(call, path, read), limit))


def _found(
    call: Call, path: str, read: Callable[[str | None], str | None]
) -> Iterator[NoteVersion]:
    repo, audience = call.session.repo, call.audience_of_the_past
    veil, trail, latest = (
        HistoryFilter(repo, audience, read),
        LogWalker(repo),
        latest_fate(repo, path).path,
    )
    opened = fact_decrypter(load_keys()) if audience.is_owner else str

    def seen(touch: NoteChange, blob: str | None, fate: NoteFate) -> str | None:
        if not veil.shows_version(touch.path, text := read(blob)):
            return None
        masked = mask(opened(text or ""))
        then = Version(touch.path, masked, "", call.now)
        return masked if audience.is_owner else public_text(veil, then, fate)

    with closing(trail.commits()) as log:
        for commit in log:
            for touch in commit.changes:
                fate = trail.fate_of(commit, touch)
                places = (touch.path, touch.old_path)
                if fate.path != latest or not all(veil.shows_note(it, fate) for it in places):
                    continue
                old, new = seen(touch, touch.old[0], fate), seen(touch, touch.new, fate)
                if old is None or new is None:
                    continue
                action = _action(touch)
                if audience.is_owner or action != "changed" or old.split() != new.split():
                    subject = mask(commit.subject) if audience.is_owner else ""
                    when = commit.when.astimezone(call.settings.timezone)
                    by = commit.id, when, commit.author, commit.actor
                    yield NoteVersion(*by, subject, action, touch.path, diff(old, new))


def _action(touch: NoteChange) -> _Action:
    if touch.path != touch.old_path:
        return "renamed"
    return "removed" if not touch.new else "changed" if any(touch.old) else "added"
