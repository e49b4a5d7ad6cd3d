"""`Vault.history`, `note_at`, `restore`, `undo` and `recover`; past versions and deleted notes.

The words and days that a person gives become a question to git. Times are in the vault's zone.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import partial
from itertools import islice
from typing import Literal, TypeVar

from vaultsync.errors import Problem, VaultError, suggestion
from vaultsync.index.query import Query, parse_query
from vaultsync.language.periods import parse_period
from vaultsync.language.wording import count_of
from vaultsync.language.words import has_run, stem, terms, words
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_set import FactRecord
from vaultsync.notebook.note_access import accessible_paths
from vaultsync.notebook.note_view import diff, history_decrypter, require_version
from vaultsync.notebook.undo import undo
from vaultsync.notes.links import Link, Resolver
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
from vaultsync.store.history.revisions import Revision, find_revisions, known_paths, unless_holding
from vaultsync.store.working_tree import recovery_copies
from vaultsync.store.writes.actions import Action, recorded_in
from vaultsync.store.writes.transaction import recover

_Dated = TypeVar("_Dated", Revision, Version)
_Action = Literal["added", "changed", "removed", "renamed"]

# In "when was the gate code changed?", the line itself does not say "changed".
_ABOUT_HISTORY = {stem(word) for word in "change add remove delete edit write new".split()}
_MOST_NAMED = 5
_DAY_END = time(23, 59, 59)
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class NoteVersion:
    """A commit that changed the note. `path` is its path then, and `diff` is from the version
    before. `vault.restore(path, commit)` brings back any but a `removed` one."""

    commit: str
    when: datetime
    author: str
    actor: str | None
    subject: str
    action: _Action
    path: str
    diff: str


@dataclass(frozen=True)
class DeletedNote:
    """`when` is its last commit: the one that deleted it, unless that is yet to be made."""

    path: str
    when: datetime


@dataclass(frozen=True)
class Restored(Version):
    """`notice` says what the note had that this version lacks, and how to get that back."""

    notice: str | None = None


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
        episodes: bool = False,
    ) -> list[Revision]:
        """When entries were added, changed or removed, and by whom. The newest come first.

        Conversations, kept or imported, are left out unless `episodes` is set or `note` is one.
        """
        with self._session.call(audience) as call:
            parsed = parse_query(query, call.now.date(), call.settings.languages)
            start, end = _time_range(parsed, since, until, call.now)
            revisions = find_revisions(
                call.session.repo,
                call.audience_of_the_past,
                matches=_entry_filter(parsed),
                note=None if note is None else _find_note(call, note),
                since=start,
                until=end,
                limit=counted(limit),
                opened=history_decrypter(call),
                skipped=() if episodes else call.settings.layout.episode_folders,
            )
            return [_in_zone(call, revision) for revision in revisions]

    def note_at(self, note: str, when: When, audience: str = "owner") -> Version:
        """A note as it stood at the end of a day, or in a commit."""
        with self._session.call(audience) as call:
            path, at = _find_note(call, note), _commit_or_time(when, call.now)
            version = version_at(call.session.repo, call.audience_of_the_past, path, at)
            text = mask(history_decrypter(call, is_marked=True)(version.text))
            return _in_zone(call, replace(version, text=text))

    def restore(
        self,
        note: str,
        when: When | None = None,
        *,
        version: str | None = None,
        audience: str = "owner",
    ) -> Restored:
        """Brings back an earlier version as a new commit; by default, the last one committed.

        Raises StaleError if the note is no longer at the `version` that `notes.read` gave.
        """
        with self._session.call(audience) as call:
            path = _find_note(call, note)
            repo, is_facts = call.session.repo, path in call.settings.layout.fact_files
            facts = current_facts(call).live() if is_facts else []
            head, copies = repo.head() or "", recovery_copies(repo)
            restored = restore_version(
                call.session.repo,
                call.settings,
                path,
                None if when is None else _commit_or_time(when, call.now),
                actor=call.session.actor,
                audience=call.audience_of_the_past,
                guard=partial(require_version, call, version),
            )
            call.session.touched([path, restored.path])
            notices = [
                f"Its edits that were not committed are kept in {copy / restored.path}."
                for copy in sorted(recovery_copies(repo) - copies)
                if (copy / restored.path).exists()
            ]
            notices += _facts_lost(call, facts, restored.path, head) if facts else []
            return Restored(**vars(_in_zone(call, restored)), notice=" ".join(notices) or None)

    @contextmanager
    def recording(self) -> Iterator[Action]:
        """Records all that this thread does within the block as one action, for `undo`."""
        with recorded_in(action := Action()):
            yield action

    def undo(self, action: Action) -> Problem | None:
        """Takes back that action alone, and tells any room that has heard of it. Returns why the
        commit waits, if it does.

        Raises StaleError, and changes nothing, if what the action wrote has been changed since.
        """
        with self._session.call() as call:
            return undo(call, action)

    def recover(self, *, dismiss: bool = False) -> list[lost_lines.LostLine]:
        """Puts back the lines that an editor saved over, or forgets them; commits held writes."""
        with self._session.call() as call:
            session = self._session
            lines = recover(session.repo, call.settings, actor=session.actor, dismiss=dismiss)
            session.touched([line.path for line in lines])
            return lines


def _facts_lost(call: Call, before: list[FactRecord], path: str, head: str) -> list[str]:
    left = {record.digest for record in current_facts(call).live()}
    if not (lost := [f"“{mask(one.words)}”" for one in before if one.digest not in left]):
        return []
    more = f" and {len(lost) - _MOST_NAMED:,} more" * (len(lost) > _MOST_NAMED)
    return [
        f"That version lacks {count_of(len(lost), 'fact')}, now no longer known: "
        f"{', '.join(lost[:_MOST_NAMED])}{more}. To go back, run "
        f"`vaultsync history --note {shlex.quote(path)} --on {head[:12]} --restore`."
    ]


def _in_zone(call: Call, dated: _Dated) -> _Dated:
    return replace(dated, when=dated.when.astimezone(call.settings.timezone))


def _entry_filter(query: Query) -> Callable[[str], bool] | None:
    """Tests that an entry has every informative word and phrase. None if the query has none."""
    wanted = {key for t in query.terms if t.is_informative for key in t.keys} - _ABOUT_HISTORY
    if not wanted and not query.period:
        wanted = {key for term in query.terms for key in term.keys}
    if not wanted and not query.phrases:
        return None
    keys = wanted | {stem(word) for phrase in query.phrases for word in phrase}
    spellings: dict[str, set[str]] = {key: set() for key in keys}
    seen: set[str] = set()

    def matches(text: str) -> bool:
        # First a quick test that the text can hold every term. No term spans a space, so each run
        # of characters between spaces is analysed only the first time that it is seen.
        runs = set(text.split())
        if new := runs - seen:
            seen.update(new)
            for key in keys.intersection(terms("\n".join(new))):
                spellings[key].update(run for run in new if key in terms(run))
        if any(map(runs.isdisjoint, spellings.values())):
            return False
        phrases = (has_run(phrase, words(text)) for phrase in query.phrases)
        return wanted.issubset(terms(text)) and all(phrases)

    return matches


def _time_range(
    query: Query, since: When | None, until: When | None, now: datetime
) -> tuple[datetime | None, datetime | None]:
    """`since` and `until` include whole days, and win over days named in the query."""
    first = query.period if since is None else parse_period(since, now.date())
    last = parse_period(until, now.date()) if until is not None else None if since else query.period
    start = _moment(first.start, time.min, now) if first else None
    return start, _moment(last.end, _DAY_END, now) if last else None


def _moment(day: date, clock: time, now: datetime) -> datetime:
    """The day is clamped to the years that git can read."""
    local = datetime.combine(min(max(day, date(1970, 1, 3)), date(2099, 12, 30)), clock)
    # A fixed offset stands for the machine's zone, whose offset changes with summer time.
    return local.replace(tzinfo=now.tzinfo) if hasattr(now.tzinfo, "key") else local.astimezone()


def _commit_or_time(when: When, now: datetime) -> datetime | str:
    """A commit id, or the last moment of the days that `when` names."""
    if isinstance(when, datetime):
        return when if when.tzinfo else when.replace(tzinfo=now.tzinfo)
    if isinstance(when, str) and _COMMIT.fullmatch(when.strip()):
        return when.strip()
    return _moment(parse_period(when, now.date()).end, _DAY_END, now)


def _find_note(call: Call, name: str) -> str:
    """Finds a present or past note by its path, or as a link would."""
    # Most commits are those of episodes, so the other notes are tried first.
    for skipped in dict.fromkeys([unless_holding(call.settings.layout.episode_folders, name), ()]):
        known = known_paths(call.session.repo, call.audience_of_the_past, skipped)
        if name in known:
            return name
        if name.strip() and (path := Resolver(known).resolve(Link(name.strip()))):
            return path
    raise VaultError(
        f"History has no note {name[:200]!r}. {suggestion(name[:200], known)}"
        "Give its path in the vault; a note has a history once it is committed."
    )


def deleted_notes(call: Call, episodes: bool) -> list[DeletedNote]:
    """Only paths and times are read here. `known_paths` decides which of them may be shown."""
    repo, last_commits = call.session.repo, dict[str, datetime]()
    skipped = () if episodes else call.settings.layout.episode_folders
    walker = LogWalker(repo, skipped)
    for commit in walker.commits():
        for _, fate in walker.changes(commit):
            last_commits.setdefault(fate.path, commit.when)
    known = set(known_paths(repo, call.audience_of_the_past, skipped))
    shown = (path for path in last_commits if path in known)
    gone = [path for path in shown if not os.path.lexists(repo.root / path)]
    zone = call.settings.timezone
    return [
        DeletedNote(path, last_commits[path].astimezone(zone))
        for path in accessible_paths(call, gone)
    ]


def note_versions(call: Call, path: str, limit: int) -> list[NoteVersion]:
    with blob_texts(call.session.repo) as read:
        return list(islice(_walk_versions(call, path, read), limit))


def _walk_versions(
    call: Call, path: str, read: Callable[[str | None], str | None]
) -> Iterator[NoteVersion]:
    repo, audience = call.session.repo, call.audience_of_the_past
    visible, latest_path = HistoryFilter(repo, audience, read), latest_fate(repo, path).path
    skipped = unless_holding(call.settings.layout.episode_folders, path, latest_path)
    walker = LogWalker(repo, skipped, latest_path)
    decrypt = history_decrypter(call)

    def text_seen(change: NoteChange, blob: str | None, fate: NoteFate) -> str | None:
        if not visible.shows_version(change.path, text := read(blob)):
            return None
        masked = mask(decrypt(text or ""))
        then = Version(change.path, masked, "", call.now)
        return masked if audience.is_owner else public_text(visible, then, fate)

    with closing(walker.commits()) as log:
        for commit in log:
            for change, fate in walker.changes(commit):
                paths = (change.path, change.old_path)
                if fate.path != latest_path or not all(visible.shows_note(p, fate) for p in paths):
                    continue
                old, new = (
                    text_seen(change, change.old[0], fate),
                    text_seen(change, change.new, fate),
                )
                if old is None or new is None:
                    continue
                action = _action(change)
                # A commit that changed only hidden lines must not show at all.
                if audience.is_owner or action != "changed" or old.split() != new.split():
                    subject = mask(commit.subject) if audience.is_owner else ""
                    when = commit.when.astimezone(call.settings.timezone)
                    by = commit.id, when, commit.author, commit.actor
                    yield NoteVersion(*by, subject, action, change.path, diff(old, new))


def _action(change: NoteChange) -> _Action:
    if change.path != change.old_path:
        return "renamed"
    return "removed" if not change.new else "changed" if any(change.old) else "added"
