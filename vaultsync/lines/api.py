"""`vault.lines`: one sentence of memory, to forget, correct, pin or move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vaultsync.errors import StaleError
from vaultsync.forgetting.api import Forgetting
from vaultsync.forgetting.removal import Forgot
from vaultsync.index.moved_messages import moved_rows, moved_to
from vaultsync.lines import corrections, placing
from vaultsync.lines.corrections import LineChange
from vaultsync.lines.stored_lines import MemoryLine, SourceFinder, StoredNote
from vaultsync.memory.facts.api import Facts
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.portrait.portrait_note import read_portrait, write_portrait
from vaultsync.memory.recall.given_lines import GivenLine, without_text
from vaultsync.memory.scope import CHATS, EVERYWHERE, parse_scope, project_scope
from vaultsync.session.call import Api, Session


@dataclass(frozen=True)
class TracedLine:
    """A line that was `given`, and the sentences of it that its note still has."""

    given: GivenLine
    sources: list[MemoryLine]


class Lines(Api):
    """For the owner. A sentence is named by its note, its line and the text that was `seen` there.

    If that line no longer has it, StaleError is raised and nothing is changed.
    """

    def __init__(self, session: Session, facts: Facts) -> None:
        super().__init__(session)
        self._facts = facts

    def within(self, path: str, first: int, last: int) -> list[MemoryLine]:
        """The sentences on those lines of a note, decrypted."""
        with self._session.call() as call:
            note, portrait = StoredNote(call, path), read_portrait(call)
            found = (pair for pair in note.sentences if first <= pair[0] <= last)
            return [note.as_line(line, sentence, portrait) for line, sentence in found]

    def trace(self, given: Sequence[GivenLine]) -> list[TracedLine]:
        """Finds what the lines of a block were made of. One whose note is gone loses its text."""
        with self._session.call() as call:
            find = SourceFinder(call, read_portrait(call))
            return [
                TracedLine(replace(without_text(line), path=""), [])
                if line.path and not (call.session.repo.root / line.path).exists()
                else TracedLine(line, find(line))
                for line in given
            ]

    def scopes(self) -> list[str]:
        """`everywhere`, `chats`, and each project that the vault knows of."""
        with self._session.call() as call:
            talked = call.read(lambda reader: [*map(project_scope, reader.projects.all)])
            moved = call.read(
                lambda reader: [moved_to(reader.view, row) for row in moved_rows(reader.view)]
            )
            of_hot = (entry.scope for entry in read_hot_entries(call))
            of_facts = (fact.scope for fact in current_facts(call).live())
            every = {*talked, *moved, *of_hot, *of_facts} - {EVERYWHERE, CHATS}
            return [EVERYWHERE, CHATS, *sorted(every, key=str.casefold)]

    def forget(self, path: str, line: int, seen: str) -> Forgot:
        """As `forgetting.line`. Whatever the portrait has made of the sentence goes too."""
        with self._session.call() as call:
            sentence = (note := StoredNote(call, path)).find(line, seen)
            forgot = Forgetting(self._session).line(path, line, expect=sentence.words)
            # A clause as short as "I do" counts as nobody's copy.
            if quotes := note.quotes_of(line, sentence, read_portrait(call.renewed())):
                write_portrait(call, dict.fromkeys(quotes))
            return forgot

    def correct(self, path: str, line: int, seen: str, text: str) -> LineChange:
        """Rewrites the sentence. git's history keeps the old one.

        For one that was said, the reply's echo of the old words goes, and the portrait and the
        facts that were drawn from it follow.
        """
        with self._session.call() as call:
            sentence = (note := StoredNote(call, path)).find(line, seen)
            if text.split() == seen.split():
                return LineChange(seen)
            return corrections.correct(call, self._facts, note, line, sentence, text)

    def pin(self, path: str, line: int, seen: str) -> LineChange:
        """Puts a sentence that was said in the portrait, to open each conversation of its scope."""
        with self._session.call() as call:
            note = StoredNote(call, path)
            return placing.pin(call, note, line, note.find(line, seen))

    def unpin(self, path: str, line: int, seen: str) -> LineChange:
        """Leaves the sentence to recall again."""
        with self._session.call() as call:
            note = StoredNote(call, path)
            return placing.unpin(call, note, line, note.find(line, seen))

    def move(
        self, path: str, line: int, seen: str, scope: str, *, expect: str | None = None
    ) -> LineChange:
        """Gives a message and its reply another scope: `everywhere`, `chats` or `project NAME`.

        The portrait and the facts that were drawn from them follow. `expect` is the scope as read.
        """
        with self._session.call() as call:
            sentence = (note := StoredNote(call, path)).find(line, seen)
            if expect not in (None, now := note.as_line(line, sentence, []).scope):
                raise StaleError(f"That line has been moved to {now} since, so it was left.")
            return placing.move(call, self._facts, note, line, sentence, parse_scope(scope))
