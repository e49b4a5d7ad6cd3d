"""Turns what a person asks of history, in words, into what git is asked."""

import re
from collections.abc import Callable
from datetime import date, datetime, time

from vaultsync.errors import VaultError, suggestion
from vaultsync.index.query import Query
from vaultsync.language.periods import parse_period
from vaultsync.language.words import find_run, stem, terms, words
from vaultsync.notes.links import Link, Resolver
from vaultsync.privacy.audience import Audience
from vaultsync.store.history import known_paths
from vaultsync.store.repository import Repository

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
