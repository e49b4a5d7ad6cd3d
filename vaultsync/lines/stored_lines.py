"""Reads the sentences of a note as lines of memory, and finds those that a block has quoted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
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
    def sentences(self) -> list[tuple[int, Sentence]]:
        """Each with its line. What this device cannot decrypt is left out."""
        found = (
            (line, replace(one, is_field=True) if line <= self._front_end else one)
            for line, one in sentences_in(self.text, load_keys())
        )
        return [(line, one) for line, one in found if one.words and not self._is_framing(one)]

    def _is_framing(self, sentence: Sentence) -> bool:
        is_a_fence = sentence.words.startswith(("```", "~~~"))
        return is_a_fence or (sentence.is_field and bool(self.messages))

    def find(self, line: int, seen: str) -> Sentence:
        for number, sentence in self.sentences:
            if number == line and mask(sentence.words).split() == seen.split():
                return sentence
        raise StaleError(f"Line {line} of {self.path} has changed or gone, so nothing was done.")

    def message_at(self, line: int) -> Message | None:
        return next((one for one in self.messages if one.line <= line <= one.end_line), None)

    def exchange_at(self, line: int) -> list[Message]:
        """A message with the replies to it."""
        exchange: list[Message] = []
        for message in self.messages:
            if message.voice != Voice.ASSISTANT and message.line > line:
                break
            exchange = [*exchange, message] if message.voice == Voice.ASSISTANT else [message]
        return exchange

    def quotes_of(self, line: int, sentence: Sentence, portrait: list[Line]) -> list[Line]:
        """The lines of the portrait that are made of this sentence, or of a clause of it."""
        message = self.message_at(line)
        quotes = (one for one in portrait if message and one.source == (self.path, message.id))
        return [one for one in quotes if _overlap(sentence.words, one.words)]

    def as_line(self, line: int, sentence: Sentence, portrait: list[Line]) -> MemoryLine:
        plain = MemoryLine(
            self.path, line, mask(sentence.words), "field" if sentence.is_field else "note"
        )
        if not (message := self.message_at(line)):
            return replace(plain, kind="fact") if self.holds_facts else plain
        return replace(
            plain,
            kind="said",
            speaker="Me" if message.voice == Voice.USER else message.speaker,
            scope=message.scope or self.scope,
            pinned=any(one.is_pinned for one in self.quotes_of(line, sentence, portrait)),
        )


def _overlap(*texts: str) -> bool:
    wording, other = map(plain_wording, texts)
    return wording in other or other in wording


class SourceFinder:
    """Finds the stored sentences that given lines were made of, as their notes have them now."""

    def __init__(self, call: Call, portrait: list[Line]) -> None:
        self._call, self._portrait = call, portrait
        self._notes: dict[str, StoredNote | None] = {}

    def _note(self, path: str) -> StoredNote | None:
        if path not in self._notes:
            try:
                self._notes[path] = StoredNote(self._call, path) if path else None
            except MissingError:
                self._notes[path] = None
        return self._notes[path]

    def __call__(self, given: GivenLine) -> list[MemoryLine]:
        found = self._said_for(given) if given.path == self._call.settings.layout.portrait else ()
        return list(dict.fromkeys(found)) or list(dict.fromkeys(self._quoted_in(given)))

    def _said_for(self, given: GivenLine) -> Iterator[MemoryLine]:
        """A line of the portrait is mended where it was said, or recall would give that again."""
        shown = plain_wording(given.text)
        for quote in self._portrait:
            is_shown = plain_wording(quote.words) in shown
            if is_shown and quote.source and (note := self._note(quote.source[0])):
                yield from (
                    note.as_line(line, sentence, self._portrait)
                    for line, sentence in note.sentences
                    if note.quotes_of(line, sentence, [quote])
                )

    def _quoted_in(self, given: GivenLine) -> Iterator[MemoryLine]:
        if not (note := self._note(given.path)):
            return
        shown = plain_wording(given.text)
        for line, sentence in note.sentences:
            if note.messages and given.line and abs(line - given.line) > _NEAR_LINES:
                continue
            own = plain_wording(sentence.words)
            is_quoted = own in shown and is_telling(own) and not sentence.is_scaffold
            if line == given.line and not is_quoted:
                opening = " ".join(own.split()[:_OPENING_WORDS])
                is_quoted = own in shown or ("…" in given.text and f" {opening} " in shown)
                is_quoted |= any(plain_wording(quote) in own for quote in given.quotes)
            if is_quoted:
                yield note.as_line(line, sentence, self._portrait)
