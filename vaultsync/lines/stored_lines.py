"""Reads the sentences of a note as lines of memory, and finds those that a block has quoted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

from vaultsync.errors import MissingError, StaleError
from vaultsync.memory.episodes.transcript import conversation_scope
from vaultsync.memory.portrait.portrait_note import Line
from vaultsync.memory.recall.given_lines import GivenLine, plain_wording
from vaultsync.notebook.note_access import existing_note
from vaultsync.notes.episode_format import Message, Voice, is_episode, read_messages
from vaultsync.notes.forgotten import is_telling
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.stored_sentences import Sentence, sentences_in
from vaultsync.privacy.encryption import load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call

# A quote may be cut short, and is then known by so many of its first words.
_OPENING_WORDS = 6
_NEAR_LINES = 80


@dataclass(frozen=True)
class MemoryLine:
    """One sentence: `said` in a conversation, of a `fact`, of any other `note`, or its `field`.

    Only what was said has a `speaker` and a `scope`, and can be `pinned`.
    """

    path: str
    line: int
    text: str
    kind: Literal["said", "fact", "note", "field"]
    speaker: str = ""
    scope: str = ""
    pinned: bool = False


class StoredNote:
    """A note, read once. Raises MissingError if there is none that the owner may read."""

    def __init__(self, call: Call, path: str) -> None:
        self.path, self.text = existing_note(call, path)
        front = read_frontmatter(self.text)
        self.messages = read_messages(self.text, front) if is_episode(front) else []
        self.scope, self._front_end = conversation_scope(front), front.end
        self.holds_facts = self.path in call.settings.layout.fact_files

    @cached_property
    def lines(self) -> list["StoredLine"]:
        """What this device cannot decrypt is left out."""
        found = (
            StoredLine(self, line, replace(one, is_field=True) if line <= self._front_end else one)
            for line, one in sentences_in(self.text, load_keys())
        )
        return [line for line in found if line.words and not self._is_framing(line.sentence)]

    def _is_framing(self, sentence: Sentence) -> bool:
        is_a_fence = sentence.words.startswith(("```", "~~~"))
        return is_a_fence or (sentence.is_field and bool(self.messages))

    def find(self, number: int, seen: str) -> "StoredLine":
        for line in self.lines:
            if line.number == number and mask(line.words).split() == seen.split():
                return line
        raise StaleError(f"Line {number} of {self.path} has changed or gone, so nothing was done.")


@dataclass(frozen=True)
class StoredLine:
    """One sentence, on the line of its note that has this `number`."""

    note: StoredNote
    number: int
    sentence: Sentence

    @property
    def words(self) -> str:
        return self.sentence.words

    @property
    def message(self) -> Message | None:
        """The message that it is part of, if it was said."""
        messages = self.note.messages
        return next((one for one in messages if one.line <= self.number <= one.end_line), None)

    def exchange(self) -> list[Message]:
        """The question that it is part of or answers, with the replies to that."""
        exchange: list[Message] = []
        for message in self.note.messages:
            if message.voice != Voice.ASSISTANT and message.line > self.number:
                break
            exchange = [*exchange, message] if message.voice == Voice.ASSISTANT else [message]
        return exchange

    def quotes(self, portrait: list[Line]) -> list[Line]:
        """The lines of the portrait that are made of this sentence, or of a clause of it."""
        message = self.message
        quotes = (one for one in portrait if message and one.source == (self.note.path, message.id))
        return [one for one in quotes if _overlap(self.words, one.words)]

    def shown(self, portrait: list[Line]) -> MemoryLine:
        path, text = self.note.path, mask(self.words)
        if message := self.message:
            speaker = "Me" if message.voice == Voice.USER else message.speaker
            scope = message.scope or self.note.scope
            is_pinned = any(one.is_pinned for one in self.quotes(portrait))
            return MemoryLine(path, self.number, text, "said", speaker, scope, is_pinned)
        if self.note.holds_facts:
            return MemoryLine(path, self.number, text, "fact")
        return MemoryLine(path, self.number, text, "field" if self.sentence.is_field else "note")


def _overlap(*texts: str) -> bool:
    wording, other = map(plain_wording, texts)
    return wording in other or other in wording


class SourceFinder:
    """Finds the stored sentences that given lines were made of, as their notes have them now."""

    def __init__(self, call: Call, portrait: list[Line]) -> None:
        self._call, self._portrait = call, portrait
        self._note = cache(self._read)

    def _read(self, path: str) -> StoredNote | None:
        with suppress(MissingError):
            return StoredNote(self._call, path) if path else None
        return None

    def __call__(self, given: GivenLine) -> list[MemoryLine]:
        is_of_portrait = given.path == self._call.settings.layout.portrait
        found = (is_of_portrait and list(self._said_for(given))) or self._quoted_in(given)
        return list(dict.fromkeys(line.shown(self._portrait) for line in found))

    def _said_for(self, given: GivenLine) -> Iterator[StoredLine]:
        """A line of the portrait is mended where it was said, or recall would give that again."""
        shown = plain_wording(given.text)
        for quote in self._portrait:
            is_shown = plain_wording(quote.words) in shown
            if is_shown and quote.source and (note := self._note(quote.source[0])):
                yield from (line for line in note.lines if line.quotes([quote]))

    def _quoted_in(self, given: GivenLine) -> Iterator[StoredLine]:
        if not (note := self._note(given.path)):
            return
        shown = plain_wording(given.text)
        for line in note.lines:
            if note.messages and given.line and abs(line.number - given.line) > _NEAR_LINES:
                continue
            own = plain_wording(line.words)
            is_quoted = own in shown and is_telling(own) and not line.sentence.is_scaffold
            if line.number == given.line and not is_quoted:
                opening = " ".join(own.split()[:_OPENING_WORDS])
                is_quoted = own in shown or ("…" in given.text and f" {opening} " in shown)
                is_quoted |= any(plain_wording(quote) in own for quote in given.quotes)
            if is_quoted:
                yield line
