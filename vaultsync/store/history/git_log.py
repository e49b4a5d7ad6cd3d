"""Streams git's log, newest first, and follows each note through its renames."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from vaultsync import limits
from vaultsync.notes.encoding import normalize_text
from vaultsync.store.files import is_note, text_or_empty
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.git.objects import blobs_of_change, is_file, read_from_batch
from vaultsync.store.repository import Repository

_MARK = "\x01"
_FORMAT = "%x01%H%n%at%n%an%n%(trailers:key=Actor,valueonly,unfold,separator=%x2C)%n%s"
# -c makes a merge list only the files that differ from all of its parents. --full-diff shows a
# move into a skipped folder as a move. The last five keep a person's git settings from changing the
# output.
_OPTIONS = """
    -z --raw -M -c --no-abbrev --date-order --full-history --full-diff
    --root --no-show-signature --no-color --no-follow --encoding=UTF-8
""".split()


@dataclass(frozen=True)
class NoteFate:
    """What became of a note: its latest path and, if it was deleted, the commit and last blob.

    `arrivals` are the paths and blobs added in that commit, one of which the note may have become.
    """

    path: str
    deleted_in: str | None = None
    last_blob: str | None = None
    arrivals: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class NoteChange:
    """One commit's change to one note. `old` has a blob for each parent; None is no file."""

    path: str
    old_path: str
    old: tuple[str | None, ...]
    new: str | None


@dataclass(frozen=True)
class Commit:
    id: str
    when: datetime
    author: str
    actor: str | None
    subject: str
    changes: list[NoteChange]


class LogWalker:
    """Walks back from HEAD. `fate` takes a path as it was in the commit that was last yielded.

    It passes over the commits that change only the `skipped` folders, which git then never opens.
    It stops doing so once the note whose latest path is `followed` turns out to come from one.
    """

    def __init__(
        self, repo: Repository, skipped: Sequence[str] = (), followed: str | None = None
    ) -> None:
        self._repo, self._followed = repo, followed
        self._skipped = tuple(f"{folder}/" for folder in skipped)
        self.fates: dict[str, NoteFate] = {}

    def fate(self, path: str) -> NoteFate:
        return self.fates.get(path) or NoteFate(path)

    def fate_of(self, commit: Commit, change: NoteChange) -> NoteFate:
        if change.new and is_note(change.path):
            return self.fate(change.path)
        arrivals = tuple((t.path, t.new) for t in commit.changes if t.new and not any(t.old))
        return NoteFate(change.old_path, commit.id, next(filter(None, change.old), None), arrivals)

    def changes(self, commit: Commit) -> Iterator[tuple[NoteChange, NoteFate]]:
        """Yields the commit's changes outside the skipped folders, each with its note's fate."""
        for change in commit.changes:
            if not all(path.startswith(self._skipped) for path in (change.path, change.old_path)):
                yield change, self.fate_of(commit, change)

    def commits(self, count: int | None = None) -> Generator[Commit, None, None]:
        if head := self._repo.head():
            yield from self._commits(head, count)

    def _commits(self, head: str, count: int | None, after: str = "") -> Iterator[Commit]:
        most = () if count is None else (f"--max-count={count}",)
        outside = (f":(exclude,literal){folder}" for folder in self._skipped)
        command = ("log", *_OPTIONS, f"--format={_FORMAT}", *most, head, "--", *outside)
        fields = self._repo.git.stream(*command, env={"GIT_LITERAL_PATHSPECS": "0"})
        is_forgotten = load_forgotten(self._repo.root).has_note
        with closing(fields):
            log = _parse_log(fields)
            if after and not any(commit.id == after for commit in log):
                return
            for commit in log:
                commit.changes[:] = (
                    change
                    for change in commit.changes
                    if not (is_forgotten(change.path) or is_forgotten(change.old_path))
                )
                yield commit
                ended = (t for t in commit.changes if t.old_path != t.path or not t.new)
                fates = {change.old_path: self.fate_of(commit, change) for change in ended}
                self.fates |= fates
                earlier = (path for path, fate in fates.items() if fate.path == self._followed)
                if any(path.startswith(self._skipped) for path in earlier):
                    self._skipped = ()
                    yield from self._commits(head, count, commit.id)
                    return


def _parse_log(fields: Iterator[str]) -> Iterator[Commit]:
    commit = None
    for field in fields:
        field = field.lstrip("\n")
        if field.startswith(_MARK):
            if commit:
                yield commit
            name, seconds, author, actor, subject = normalize_text(field[1:]).split("\n", 4)
            commit = Commit(name, local_time(seconds), author, actor or None, subject, [])
        elif field.startswith(":") and commit:
            commit.changes.extend(_parse_change(field, fields))
    if commit:
        yield commit


def _parse_change(record: str, fields: Iterator[str]) -> Iterator[NoteChange]:
    """The record's path is the next of the `fields`. A rename or a copy has two."""
    *old, new = (blob.id if is_file(blob) else None for blob in blobs_of_change(record))
    old_path = path = next(fields)
    if len(old) == 1 and record.split()[-1][0] in "RC":
        path = next(fields)
    # A move into or out of a place such as .trash is, for notes, a deletion or an arrival.
    if is_note(old_path) and is_note(path):
        yield NoteChange(path, old_path, tuple(old), new)
    elif is_note(old_path):
        yield NoteChange(old_path, old_path, tuple(old), None)
    elif is_note(path):
        yield NoteChange(path, path, (None,), new)


def local_time(seconds: str) -> datetime:
    try:
        return datetime.fromtimestamp(int(seconds)).astimezone()
    except (ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(0).astimezone()


def commit_dates(repo: Repository, *options: str) -> Generator[tuple[str, float], None, None]:
    """Yields each commit with its author date. git's --since stops at the first backdated one."""
    if head := repo.head():
        command = ("log", "-z", "--no-show-signature", "--format=%H %at", *options, head, "--")
        with closing(repo.git.stream(*command)) as fields:
            for name, _, seconds in (field.partition(" ") for field in fields):
                yield name, float(seconds or 0)


@contextmanager
def blob_texts(repo: Repository) -> Iterator[Callable[[str | None], str | None]]:
    """Reads blobs through one git process. It gives "" for no blob, and None for no text.

    The texts lack what was forgotten.
    """
    forgotten = load_forgotten(repo.root)
    with repo.git.started("cat-file", "--batch") as process:
        # One commit's old blob is usually the next one's new blob.
        @lru_cache(maxsize=8)
        def read(name: str | None) -> str | None:
            data = read_from_batch(process, name, limits.NOTE_BYTES) if name else b""
            if data is None or not (text := text_or_empty(data)):
                return None if data is None or len(data) > 4 else ""
            return forgotten.taken_from(text)

        yield read
