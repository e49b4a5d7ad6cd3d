"""A note as it once was: who may see that version, reading it, and restoring it."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property, lru_cache, partial

from vaultsync.errors import VaultError
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import MASK, mask
from vaultsync.settings.config import Settings
from vaultsync.store.files import (
    check_path,
    is_note,
    note_texts,
    read_bytes,
    readable_text,
    text_of,
)
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.git import objects
from vaultsync.store.history.git_log import (
    LogWalker,
    NoteFate,
    blob_texts,
    commit_dates,
    local_time,
)
from vaultsync.store.repository import Repository
from vaultsync.store.writes.transaction import commit_pending, write_unjudged_bytes

_COMMIT_ID = re.compile(r"[0-9a-fA-F]{4,64}")
_WORD = re.compile(r"\w")


@dataclass(frozen=True)
class Version:
    """A note's past text, with secrets masked. `commit` and `when` tell when it got that text."""

    path: str
    text: str
    commit: str
    when: datetime


class HistoryFilter:
    """Shows an audience only what was not private then and is not private now.

    git keeps every version, so judging by the past alone would show a line from before its owner
    marked it private, and judging by the present alone would show what was private and has been
    deleted. Where the two cannot be matched up, it hides: an entry that is gone may be the earlier
    wording of a private one or may have moved to a private note, and a note that is gone may have
    been renamed out of sight. The owner sees everything.

    Use one for a single request only, since it caches the working files that it has read.
    """

    def __init__(
        self, repo: Repository, audience: Audience, read: Callable[[str | None], str | None]
    ) -> None:
        self._repo = repo
        self._audience = audience
        self._read = read
        self._current = cache(self._read_current)
        self._was_marked = cache(self._read_marked)
        self.parse = lru_cache(maxsize=64)(parse_note)

    def shows_note(self, path: str, fate: NoteFate) -> bool:
        """Judges by the note's path then and its state now. `shows_version` judges its text."""
        return self._audience.is_owner or (self._audience.sees(path) and bool(self._current(fate)))

    def shows_version(self, path: str, text: str | None) -> bool:
        return self._audience.is_owner or (
            text is not None and self._audience.sees(path, self.parse(path, text).private)
        )

    def shows_entry(self, entry: Entry, fate: NoteFate) -> bool:
        if self._audience.is_owner:
            return True
        if entry.private or not (now := self._current(fate)):
            return False
        public, has_secrets = now
        if entry.text in public and not fate.deleted_in:
            return True
        # An entry that is gone may be the earlier wording of one that is private now.
        if entry.text not in public and (has_secrets or self._was_marked(fate.path)):
            return False
        return not self._is_hidden_elsewhere(entry)

    def _read_marked(self, path: str) -> bool:
        """Did the note ever have a private line? One that is deleted stays private."""
        marks = ("-i", "-G#<?private|private:", "--follow", "--no-show-signature")
        return bool(self._repo.git.line("log", "-1", "--format=%H", *marks, "--", path))

    def _read_current(self, fate: NoteFate) -> tuple[set[str], bool] | None:
        """Returns the note's public entries and whether it has others, or None if it is hidden."""
        if not self._audience.sees(fate.path):
            return None
        # git misses a rename that is uncommitted or that came with many edits, so a note that
        # has just vanished, or that left as a private one arrived, counts as moved out of sight.
        if not all(self.shows_version(path, self._read(blob)) for path, blob in fate.arrivals):
            return None
        if fate.deleted_in:
            text = self._read(fate.last_blob)
        else:
            text = readable_text(self._repo.root, fate.path)
        if text is None or not self.shows_version(fate.path, text):
            return None
        # History's entries are masked, and are compared with these.
        entries = self.parse(fate.path, mask(text)).entries
        secrets = {entry.text for entry in entries if entry.private}
        return {entry.text for entry in entries} - secrets, bool(secrets)

    @cached_property
    def _working_texts(self) -> list[tuple[str, str]]:
        return list(note_texts(self._repo.root))

    def _is_hidden_elsewhere(self, entry: Entry) -> bool:
        """Was the entry moved to a private place? That makes its past private too."""
        words = entry.sentence.strip() if entry.kind != "field" else entry.text
        for path, text in self._working_texts:
            masked = mask(text) if MASK in words else text
            if words in masked and (
                not self.shows_version(path, text)
                or any(e.private and words in e.text for e in self.parse(path, masked).entries)
            ):
                return True
        return False


def public_text(visible: HistoryFilter, version: Version, fate: NoteFate) -> str:
    """Keeps what is known to be public, rather than dropping what is known to be private."""
    entries = visible.parse(version.path, version.text).entries
    covered = {number for entry in entries for number in entry.span}
    hidden = {n for entry in entries if not visible.shows_entry(entry, fate) for n in entry.span}
    return "\n".join(
        line
        for number, line in enumerate(version.text.split("\n"), 1)
        if number not in hidden and (number in covered or not _WORD.search(line))
    )


def version_at(repo: Repository, audience: Audience, path: str, when: datetime | str) -> Version:
    """`when` is a time or a commit id. The version has the path that the note had then."""
    check_path(path)
    with blob_texts(repo) as read:
        visible = HistoryFilter(repo, audience, read)
        commit = _commit_at(repo, when)
        if not (commit and audience.sees(path) and (located := _locate(repo, path, commit))):
            raise _no_version_error(path, when)
        then, blob, fate = located
        if not (visible.shows_note(then, fate) and visible.shows_version(then, read(blob.id))):
            raise _no_version_error(path, when)
        version = _version(repo, commit, then, _remembered(repo, then, blob))
        if not visible.shows_version(then, version.text):
            raise _no_version_error(path, when)
        version = replace(version, text=mask(version.text))
        if audience.is_owner:
            return version
        return replace(version, text=public_text(visible, version, fate))


def restore_version(
    repo: Repository,
    settings: Settings,
    path: str,
    when: datetime | str | None,
    *,
    actor: str,
    audience: Audience,
    guard: Callable[[str, str], None] = lambda path, text: None,
) -> Version:
    """Brings a version back under the note's latest path. With no `when`, it is the last committed.

    `guard` is called within the write with that path and the version's text, and may raise.
    """
    if not audience.is_owner:
        raise VaultError("Only the owner can restore a note. Leave out --audience.")
    check_path(path)
    commit_pending(repo, settings)
    fate = latest_fate(repo, path)
    if when is not None:
        commit = _commit_at(repo, when)
    elif fate.deleted_in:
        commit = repo.git.line("rev-parse", f"{fate.deleted_in}^")
    else:
        commit = repo.head()
    if not commit or not (located := _locate(repo, path, commit)):
        raise _no_version_error(path, when)
    then, blob, _ = located
    data = _remembered(repo, then, blob)
    version = replace(_version(repo, commit, then, data), path=fate.path)
    if when is None and not fate.deleted_in and read_bytes(repo.root, fate.path) == data:
        raise VaultError(
            f"{fate.path} is already as it was last committed. "
            "Name an earlier version with --on; `vaultsync history --note` lists them."
        )
    version = replace(version, text=mask(version.text))
    subject = f"restore: from {version.commit[:12]}"
    check = partial(guard, fate.path, version.text)
    write_unjudged_bytes(
        repo, settings, {fate.path: lambda _: data}, {}, subject, actor=actor, guard=check
    )
    return version


def latest_fate(repo: Repository, path: str) -> NoteFate:
    """Returns what became of the last note that had this path."""
    check_path(path)
    walker = LogWalker(repo)
    if not objects.blobs_in(repo, repo.head(), [path]):
        with closing(walker.commits()) as log:
            for _ in log:
                if path in walker.fates:
                    break
    return walker.fate(path)


def _no_version_error(path: str, when: datetime | str | None) -> VaultError:
    if isinstance(when, datetime):
        when = f"{when:%Y-%m-%d %H:%M}"
    return VaultError(
        f"There is no committed version of {path}{f' as of {when}' if when else ''}. "
        "`vaultsync history --note NOTE` shows when a note existed."
    )


def _commit_at(repo: Repository, when: datetime | str) -> str | None:
    if isinstance(when, datetime):
        # A side branch's commits were not the state of the vault until they were merged.
        with closing(commit_dates(repo, "--first-parent")) as dates:
            return next((name for name, date in dates if date <= when.timestamp()), None)
    if _COMMIT_ID.fullmatch(when) and (name := repo.git.resolve(f"{when}^{{commit}}", (0, 1, 128))):
        return name
    raise VaultError(f"There is no commit {when!r:.80}. `vaultsync history` shows their ids.")


def _locate(repo: Repository, path: str, commit: str) -> tuple[str, objects.Blob, NoteFate] | None:
    """Returns the note's path and blob in `commit`, and its fate."""
    latest, walker = latest_fate(repo, path).path, LogWalker(repo)
    with closing(walker.commits()) as log:
        is_readable = is_note(path) and not load_forgotten(repo.root).has_note(path)
        if not is_readable or not any(logged.id == commit for logged in log):
            return None
    names = [name for name in (latest, *walker.fates) if walker.fate(name).path == latest] + [path]
    blobs = objects.blobs_in(repo, commit, names)
    return next(((name, blobs[name], walker.fate(name)) for name in names if name in blobs), None)


def _remembered(repo: Repository, path: str, blob: objects.Blob) -> bytes:
    """The version's bytes, without what was forgotten."""
    return load_forgotten(repo.root).taken_from_bytes(objects.read_blob(repo, path, blob))


def _version(repo: Repository, commit: str, path: str, data: bytes) -> Version:
    output = repo.git.line("rev-list", "-1", "--format=%at", commit, "--", path)
    _, name, seconds = output.split()
    return Version(path, text_of(path, data), name, local_time(seconds))
