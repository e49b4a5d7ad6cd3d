"""Every message that this vault has ever held, or this device has left out. It holds no words.

A message that is in it is not written again, and that is how a deleted one stays deleted. What
other devices wrote is read from git's history.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time
from itertools import groupby
from sqlite3 import Connection
from typing import Literal

from filelock import FileLock

from vaultsync.memory.episodes.sentence_encryption import device_key
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING, read_messages
from vaultsync.notes.frontmatter import Frontmatter
from vaultsync.notes.links import readable
from vaultsync.privacy.encryption import decrypt, load_keys
from vaultsync.session.call import Call
from vaultsync.store.database import opened

Source = Literal["hook", "elsewhere", "import"]
"""A hook on this device, a hook on another, or an import on any."""

# A log dates a message by when it was sent, and a host's hook by when it was answered.
_SAME_TURN_MINUTES = 12 * 60
_COMPARED = 1000
_NOT_COMPARED = re.compile(r"^ *(?:`{3,}|~{3,})|\W", re.M)


@contextmanager
def locked(call: Call) -> Iterator["SeenMessages"]:
    """One writer of episodes at a time, with all that git has by now."""
    with ExitStack() as stack:
        # Another process may be importing for minutes, and recall must not wait for that.
        with call.session.released():
            stack.enter_context(FileLock(call.session.repo.state_dir / "import.lock"))
            register = SeenMessages(call)
            register.catch_up()
        yield register


class SeenMessages:
    def __init__(self, call: Call) -> None:
        self._call, self._repo = call, call.session.repo
        self._key, self._keys = device_key(self._repo), load_keys()
        self._paired: set[str] = set()
        self._new: list[tuple[str, str | None, int, Source, str, str | None]] = []
        self._present: set[str] = set()
        self._restorable: set[str] = set()

    def wording(self, text: str) -> str:
        """A keyed hash that is the same for a text as it was said and as it is stored."""
        letters = _NOT_COMPARED.sub("", text[: 3 * _COMPARED]).lower()[: _COMPARED // 2]
        return self._key.derived(letters).hex()[:16]

    def wordings_in(self, note: str) -> Iterator[tuple[str, str, int]]:
        """The id, the wording and the minute of each message."""

        def sentence(found: re.Match[str]) -> str:
            plain = decrypt(found[1], SENTENCE_BINDING, self._keys)
            return plain.words if plain else ""

        for message in read_messages(note, Frontmatter()):
            if message.id and message.day:
                text = readable(ENCRYPTED_SENTENCE.sub(sentence, "\n".join(message.lines)))
                yield message.id, self.wording(text), minute_of(message.day) + message.minute

    def has(self, database: Connection, ids: Iterable[str]) -> bool:
        asked = "SELECT 1 FROM said WHERE id = ?"
        return any(
            id in self._present
            or (id not in self._restorable and database.execute(asked, [id]).fetchone())
            for id in ids
        )

    def expect(self, ids: Iterable[str]) -> None:
        """These are in a note, or about to be."""
        self._present.update(ids)

    def allow_deleted(self, database: Connection) -> None:
        """What a note once had, and is not expected, may be written again."""
        rows = database.execute("SELECT id FROM said WHERE note IS NOT NULL")
        self._restorable = {row[0] for row in rows} - self._present

    def pair(
        self, database: Connection, wording: str, when: date, sources: Sequence[Source]
    ) -> bool:
        """Finds the same message as it came by another way, which then pairs with no other."""
        minute = minute_of(when)
        reach = _SAME_TURN_MINUTES * (1 if isinstance(when, datetime) else 2)
        rows = database.execute(
            "SELECT id, source FROM said WHERE wording = ? AND NOT paired AND at BETWEEN ? AND ? "
            "ORDER BY abs(at - ?)",
            (wording, minute - reach, minute + reach, minute),
        )
        free = (id for id, source in rows if source in sources and id not in self._paired)
        found = [id for id in free if id not in self._restorable][:1]
        self._paired.update(found)
        return bool(found)

    def was_said(self, database: Connection, wording: str, conversation: str) -> bool:
        asked = "SELECT 1 FROM said WHERE wording = ? AND conversation = ?"
        return bool(database.execute(asked, (wording, conversation)).fetchone())

    def listed_as_deleted(self, database: Connection) -> set[str]:
        """By another device, before they were committed."""
        asked = "SELECT id FROM said WHERE wording IS NULL AND at = 0"
        return {row[0] for row in database.execute(asked)}

    def add(
        self,
        id: str,
        wording: str | None,
        when: date,
        source: Source,
        conversation: str = "",
        note: str | None = None,
    ) -> None:
        """It lasts only once it is saved, which is after its note is."""
        self._new.append((id, wording, minute_of(when), source, conversation, note))
        self._present.add(id)

    def save(self) -> None:
        with opened(self._repo) as database:
            _insert(database, self._new)
            database.executemany("UPDATE said SET paired = 1 WHERE id = ?", zip(self._paired))
        self._new, self._paired = [], set()

    def catch_up(self) -> None:
        head, layout = self._repo.head(), self._call.settings.layout
        with opened(self._repo) as database:
            seen = [row[0] for row in database.execute("SELECT head FROM said_up_to")]
        if not head or head in seen:
            return
        for path, added in added_lines(self._call, head, *(f"^{old}" for old in seen)):
            is_import = path.startswith(f"{layout.imports}/")
            source: Source = "import" if is_import else "elsewhere"
            conversation = "" if is_import else "".join(path.split(" ")[-2:-1])
            self._new += [(id, None, 0, source, "", None) for id in LISTED.findall(added)]
            self._new += [(*row, source, conversation, path) for row in self.wordings_in(added)]
        self.save()
        with opened(self._repo) as database:
            database.execute("DELETE FROM said_up_to")
            database.execute("INSERT INTO said_up_to VALUES (?)", [head])


def minute_of(when: date) -> int:
    """By the clock on the wall, as a note gives it."""
    clock = when.time() if isinstance(when, datetime) else time()
    return (when.toordinal() * 24 + clock.hour) * 60 + clock.minute


def _insert(database: Connection, rows: Iterable[Sequence[object]]) -> None:
    columns = "id, wording, at, source, conversation, note"
    database.executemany(f"INSERT OR IGNORE INTO said ({columns}) VALUES (?, ?, ?, ?, ?, ?)", rows)


LISTED = re.compile(r"^said-[\w-]+$", re.M)
"""A line of a file of deleted ids."""

_LOG = "log --full-history --ignore-missing --no-renames --no-color --no-ext-diff --no-textconv"
_PATCH = "--format= --patch --unified=0 --no-prefix"


def added_lines(call: Call, *commits: str) -> Iterator[tuple[str, str]]:
    """Each episode that one of those commits changes, with the lines that it adds."""
    layout = call.settings.layout
    log = ("-c", "core.quotePath=false", *_LOG.split(), *_PATCH.split())
    patch = call.session.repo.git.run(*log, *commits, "--", layout.episodes, layout.imports)
    added = (line for line in patch.split(b"\n") if line.startswith(b"+"))
    lines = (line.decode(errors="replace").rstrip("\r") for line in added)
    path = ""
    for is_header, group in groupby(lines, lambda line: line.startswith("+++ ")):
        if is_header:
            path = [*group][-1][4:].rstrip("\t")
        else:
            yield path, "\n".join(line[1:] for line in group)
