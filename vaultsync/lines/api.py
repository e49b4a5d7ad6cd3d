"""`vault.lines`: one sentence of memory, to forget, correct, pin or move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from vaultsync.errors import StaleError, VaultError
from vaultsync.forgetting.api import Forgetting
from vaultsync.forgetting.removal import Forgot
from vaultsync.index.moved_messages import moved_rows, moved_to
from vaultsync.lines import corrections
from vaultsync.lines.copies import copies_of, without_digested
from vaultsync.lines.corrections import LineChange, quoted_words
from vaultsync.lines.stored_lines import MemoryLine, SourceFinder, StoredLine, StoredNote
from vaultsync.memory.facts.api import Facts
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.portrait.portrait_note import Line, read_portrait, write_portrait
from vaultsync.memory.recall.given_lines import GivenLine, without_text
from vaultsync.memory.scope import CHATS, EVERYWHERE, parse_scope, project_scope
from vaultsync.notebook.note_access import require_writable
from vaultsync.notes.episode_format import Message, with_scope
from vaultsync.privacy.secrets import mask
from vaultsync.screening.personal_sentences import personal_category
from vaultsync.session.call import Api, Call, Session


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
            return [line.shown(portrait) for line in note.lines if first <= line.number <= last]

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
            found = StoredNote(call, path).find(line, seen)
            forgot = Forgetting(self._session).line(path, line, expect=found.words)
            # A clause as short as "I do" counts as nobody's copy.
            if quotes := found.quotes(read_portrait(call.renewed())):
                write_portrait(call, dict.fromkeys(quotes))
            return forgot

    def correct(self, path: str, line: int, seen: str, text: str) -> LineChange:
        """Rewrites the sentence. git's history keeps the old one.

        For one that was said, the reply's echo of the old words goes, and the portrait and the
        facts that were drawn from it follow.
        """
        with self._session.call() as call:
            found = StoredNote(call, path).find(line, seen)
            if text.split() == seen.split():
                return LineChange(seen)
            return corrections.correct(call, self._facts, found, text)

    def pin(self, path: str, line: int, seen: str) -> LineChange:
        """Puts a sentence that was said in the portrait, to open each conversation of its scope."""
        with self._session.call() as call:
            found, portrait = StoredNote(call, path).find(line, seen), read_portrait(call)
            # The whole sentence takes the place of any clause of it that the portrait has.
            message, quotes, words = _message_of(found), found.quotes(portrait), mask(found.words)
            new = Line(
                quoted_words(message, words),
                message.day,
                message.scope or next((one.scope for one in quotes), found.note.scope),
                max((one.weight for one in quotes if one.weight is not None), default=None),
                (found.note.path, message.id),
                personal_category(words) if found.sentence.ciphertext else "",
                is_pinned=True,
            )
            _require_room(call, new, [one for one in portrait if one not in quotes])
            held = write_portrait(call, dict.fromkeys(quotes), [new]).held
            return LineChange(words, new.scope, held=held)

    def unpin(self, path: str, line: int, seen: str) -> LineChange:
        """Leaves the sentence to recall again."""
        with self._session.call() as call:
            found = StoredNote(call, path).find(line, seen)
            # What the portrait had taken in by itself stays there.
            changes = {
                one: None if one.weight is None else replace(one, is_pinned=False)
                for one in found.quotes(read_portrait(call))
                if one.is_pinned
            }
            held = write_portrait(call, changes).held if changes else None
            return LineChange(mask(found.words), held=held)

    def move(
        self, path: str, line: int, seen: str, scope: str, *, expect: str | None = None
    ) -> LineChange:
        """Gives a message and its reply another scope: `everywhere`, `chats` or `project NAME`.

        The portrait and the facts that were drawn from them follow. `expect` is the scope as read.
        """
        with self._session.call() as call:
            found = StoredNote(call, path).find(line, seen)
            if expect not in (None, now := found.shown([]).scope):
                raise StaleError(f"That line has been moved to {now} since, so it was left.")
            return _move(call, self._facts, found, parse_scope(scope))


def _message_of(line: StoredLine) -> Message:
    if not ((message := line.message) and message.id):
        raise VaultError(
            f"Line {line.number} of {line.note.path} is no message that vaultsync has kept. "
            "Put its words in hot memory instead, with `vaultsync hot add`."
        )
    return message


def _require_room(call: Call, new: Line, others: list[Line]) -> None:
    """A pin that is never given would mislead."""
    settings, today = call.settings.portrait, call.now.date()
    if new.category and not settings.personal:
        raise VaultError("That is personal, and `portrait.personal` is off. Turn it on to pin it.")
    own = (one for one in others if one.is_the_users and one.scope in (new.scope, EVERYWHERE))
    if sum(one.size(today) for one in (new, *own)) > settings.characters:
        raise VaultError(
            f"The portrait's {settings.characters:,} characters have no room to pin that. "
            "Unpin another line, or raise `portrait.characters`."
        )


def _move(call: Call, facts: Facts, line: StoredLine, scope: str) -> LineChange:
    """Its whole exchange moves, since recall quotes a message and its reply together."""
    _message_of(line)
    note, exchange = line.note, line.exchange()
    require_writable(call, note.path)
    ids = {message.id for message in exchange}
    copies = copies_of(call, note, range(exchange[0].line, exchange[-1].end_line + 1), None)
    is_home = scope.casefold() == note.scope.casefold()
    edits = {} if is_home else without_digested(copies)
    edits[note.path] = partial(with_scope, ids=ids, scope="" if is_home else scope)
    held, also = call.write(edits, "line: move").held, []
    sources = {(note.path, id) for id in ids}
    if quotes := [one for one in read_portrait(call) if one.source in sources]:
        write_portrait(call, {one: replace(one, scope=scope) for one in quotes})
        also.append("The portrait follows.")
    for fact in copies.facts:
        if fact.scope != scope:
            also.append(f"The fact “{facts.scope(fact.id, scope).text}” moved too.")
    return LineChange(mask(line.words), scope, also, copies.others, held)
