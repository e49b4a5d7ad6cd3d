"""Every message that this vault has ever held, or this device has left out, without its words.

A message that has been seen is not written again, and that is how a deleted one stays deleted. What
other devices wrote is read from git's history. The table `said` has each message's id and its
`wording`, a keyed hash of its text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time
from itertools import groupby, islice
from sqlite3 import Connection
from typing import Literal, Self

from filelock import FileLock

from vaultsync.memory.episodes.episode_notes import NoteAppend, paths_by_id
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING, read_messages
from vaultsync.notes.frontmatter import Frontmatter
from vaultsync.notes.links import readable
from vaultsync.privacy.device_secrets import device_key
from vaultsync.privacy.encryption import decrypt, load_keys
from vaultsync.session.call import Call
from vaultsync.store.database import execute, opened

Source = Literal["hook", "elsewhere", "import"]
"""A hook on this device, a hook on another, or an import on any."""

# A log dates a message by when it was sent, and a host's hook by when it was answered.
_SAME_TURN_MINUTES = 12 * 60
_READ_CHARACTERS, _COMPARED_LETTERS = 3000, 500
_BATCH = 20_000
_NOT_COMPARED = re.compile(r"^ *(?:`{3,}|~{3,})|\W", re.M)
DELETED_ID = re.compile(r"^said-[\w-]+$", re.M)
"""A line of a file of deleted ids."""

_INSERT = (
    "INSERT OR IGNORE INTO said (id, wording, at, source, conversation, note) "
    "VALUES (?, ?, ?, ?, ?, ?)"
)
_LOG = """
    -c core.quotePath=false log --full-history --ignore-missing --no-renames --no-color
    --no-ext-diff --no-textconv --format= --patch --unified=0 --no-prefix
""".split()


class SeenMessages:
    def __init__(self, call: Call) -> None:
        self._call, self._repo = call, call.session.repo
        self._key, self._keys = device_key(self._repo.state_dir), load_keys()
        self._paired: set[str] = set()
        self._new: list[tuple[str, str | None, int, Source, str]] = []
        self._present: set[str] = set()
        self._restorable: set[str] = set()
        self._unsaved: set[str] = set()

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """Takes the lock that every writer of episodes holds, and reads what git has by now."""
        with ExitStack() as stack:
            # Another process may be importing, and recall must not wait for that.
            with self._call.session.released():
                stack.enter_context(FileLock(self._repo.state_dir / "import.lock"))
                self._keys = load_keys()
                self.read_new_commits()
            yield self

    def wording(self, text: str) -> str:
        """A keyed hash that is the same for a text as it was said and as it is stored."""
        letters = _NOT_COMPARED.sub("", text[:_READ_CHARACTERS]).lower()[:_COMPARED_LETTERS]
        return self._key.derived(letters).hex()[:16]

    def wordings_in(self, note: str) -> Iterator[tuple[str, str, int]]:
        """The id, the wording and the minute of each message."""

        def sentence(match: re.Match[str]) -> str:
            plain = decrypt(match[1], SENTENCE_BINDING, self._keys)
            return plain.words if plain else ""

        for message in read_messages(note, Frontmatter()):
            if message.id and message.day:
                text = readable(ENCRYPTED_SENTENCE.sub(sentence, "\n".join(message.lines)))
                yield message.id, self.wording(text), _minute_of(message.day) + message.minute

    def has(self, database: Connection, ids: Iterable[str]) -> bool:
        query = "SELECT 1 FROM said WHERE id = ?"
        return any(
            id in self._present
            or id in self._unsaved
            or (id not in self._restorable and database.execute(query, [id]).fetchone())
            for id in ids
        )

    def expect(self, ids: Iterable[str]) -> None:
        """Notes that these ids are in a note."""
        self._present.update(ids)

    def allow_deleted(self, database: Connection) -> None:
        """Lets messages be written again that a note once had and that are not `expect`ed."""
        rows = database.execute("SELECT id FROM said WHERE note IS NOT NULL")
        self._restorable = {row[0] for row in rows} - self._present

    def claim_copy(
        self, database: Connection, wording: str, when: date, sources: Sequence[Source]
    ) -> bool:
        """Looks for the same message as it came from one of `sources`. Each copy matches once."""
        minute = _minute_of(when)
        reach = _SAME_TURN_MINUTES * (1 if isinstance(when, datetime) else 2)
        rows = database.execute(
            "SELECT id, source FROM said WHERE wording = ? AND NOT paired AND at BETWEEN ? AND ? "
            "ORDER BY abs(at - ?)",
            (wording, minute - reach, minute + reach, minute),
        )
        free = (id for id, source in rows if source in sources and id not in self._paired)
        copy = [id for id in free if id not in self._restorable][:1]
        self._paired.update(copy)
        return bool(copy)

    def has_wording(self, database: Connection, wording: str, conversation: str) -> bool:
        query = "SELECT 1 FROM said WHERE wording = ? AND conversation = ?"
        return bool(database.execute(query, (wording, conversation)).fetchone())

    def add(
        self,
        id: str,
        wording: str | None,
        when: date,
        source: Source,
        conversation: str = "",
        other_ids: Iterable[str] = (),
    ) -> None:
        """Notes a message for `save`. It counts as seen, and until then by its `other_ids` too."""
        self._new.append((id, wording, _minute_of(when), source, conversation))
        self._unsaved.update([id, *other_ids])

    def save(self, notes: Iterable[NoteAppend]) -> None:
        """Records the added messages. Call it once the `notes` that hold them are written."""
        paths = paths_by_id(notes)
        with opened(self._repo) as database:
            database.executemany(_INSERT, ((*row, paths.get(row[0])) for row in self._new))
            database.executemany("UPDATE said SET paired = 1 WHERE id = ?", zip(self._paired))
        self._restorable.difference_update(row[0] for row in self._new)
        self._new, self._paired, self._unsaved = [], set(), set()

    def read_new_commits(self) -> None:
        head = self._repo.head()
        with opened(self._repo) as database:
            heads = [row[0] for row in database.execute("SELECT head FROM said_up_to")]
        if not head or head in heads:
            return
        rows = self._rows_added(head, *(f"^{old}" for old in heads))
        # After a clone this is every message. The database is free for others between batches.
        while batch := list(islice(rows, _BATCH)):
            execute(self._repo, _INSERT, *batch)
        with opened(self._repo) as database:
            database.execute("DELETE FROM said_up_to")
            database.execute("INSERT INTO said_up_to VALUES (?)", [head])

    def _rows_added(self, *commits: str) -> Iterator[tuple[object, ...]]:
        for path, added in added_lines(self._call, *commits):
            is_import = path.startswith(f"{self._call.settings.layout.imports}/")
            source: Source = "import" if is_import else "elsewhere"
            conversation = "" if is_import else "".join(path.split(" ")[-2:-1])
            yield from ((id, None, 0, source, "", None) for id in DELETED_ID.findall(added))
            yield from ((*row, source, conversation, path) for row in self.wordings_in(added))


def _minute_of(when: date) -> int:
    """Counts minutes in local time, as a note gives it."""
    clock = when.time() if isinstance(when, datetime) else time()
    return (when.toordinal() * 24 + clock.hour) * 60 + clock.minute


def added_lines(call: Call, *commits: str) -> Iterator[tuple[str, str]]:
    """Yields each episode that one of those commits changes, with the lines that it adds."""
    folders = call.settings.layout.episode_folders
    patch = call.session.repo.git.records(b"\n", *_LOG, *commits, "--", *folders)
    lines = (line.decode(errors="replace").rstrip("\r") for line in patch if line.startswith(b"+"))
    path = ""
    for is_header, group in groupby(lines, lambda line: line.startswith("+++ ")):
        if is_header:
            path = [*group][-1][4:].rstrip("\t")
        else:
            yield path, "\n".join(line[1:] for line in group)
