"""Prepares messages for storing: masks secrets, drops private parts, and finds what to encrypt.

An assistant has the whole conversation before it, so it may repeat a password or a diagnosis long
after it was said. `KnownSecrets` and `HiddenWords` recognise those again, by keyed hashes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from vaultsync.language.sentences import Span, prose_spans, sentence_spans
from vaultsync.notes.stored_sentences import LEFT_OUT
from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.encryption import Key, Plaintext
from vaultsync.privacy.secrets import MASK, NOT_A_SECRET, mask_spans
from vaultsync.screening.exclusions import OffTheRecord, cut_out, private_parts, without_private
from vaultsync.screening.known_words import KnownWords
from vaultsync.screening.list_items import GAP, clean_text, open_fence
from vaultsync.screening.personal_sentences import (
    distinctive_words,
    echo_spans,
    personal_category,
    personal_spans,
    uncommon_words,
)

INJECTED = re.compile(r"<(memory(?:-context)?)>.*?</\1>", re.S)
"""A block of memory that a host has put into a message."""

_RUN = re.compile(r"[^\W_]++")
_MOST_RUNS = 12
_FEWEST_LETTERS = 4
_OUT = "out"
_ROOM_MARKER = re.compile(r"\[ ?\w+ ?\] ")
# How far a cut may move to fall between lines or words.
_LEEWAY = 200


@dataclass(frozen=True)
class Passage:
    """`text` has a GAP for each of the `personal` sentences."""

    text: str
    personal: tuple[Plaintext, ...] = ()


@dataclass(frozen=True)
class Redacted:
    """A masked message. `personal` has the spans of `text` to encrypt, with their categories.

    If a reply repeats something from before its exchange, `without_history` is the reply as it
    would be redacted by someone who did not know that.
    """

    text: str
    personal: tuple[tuple[Span, str], ...] = ()
    has_secret: bool = False
    without_history: "Redacted | None" = None
    without_known: "Redacted | None" = None

    @property
    def for_ids(self) -> "Redacted":
        """A message must keep its id when the vault comes to know more personal words."""
        return self.without_known or self

    @property
    def public(self) -> str:
        """The text with its personal sentences masked too. A room's marker before one stays."""
        spans = []
        for (start, end), _ in self.personal:
            marker = _ROOM_MARKER.match(self.text, start, end - 1)
            spans.append((marker.end() if marker else start, end))
        return mask_spans(self.text, spans)

    @property
    def whole_sentences(self) -> str:
        """Without the sentences that have a masked or left-out part, which would mislead."""
        parts = ((span, self.text[slice(*span)]) for span in sentence_spans(self.text))
        spans = (span for span, words in parts if MASK in words or LEFT_OUT in words)
        return cut_out(self.text, spans, "")

    def cut(self, size: int) -> list[Passage]:
        """Keeps the start and the end, since the question about a long paste often follows it."""
        if len(self.text) <= size:
            return list(self._passages([]))
        head = self._break_before(size * 3 // 4)
        tail = self._break_before(len(self.text) - size // 4 + min(_LEEWAY, size // 8))
        first, _, last = self._passages([head, tail])
        return [first, Passage(f"\n(… {tail - head:,} characters cut …)\n"), last]

    def parts(self, size: int) -> list[Passage]:
        """Splits all of the text into passages of at most `size` characters."""
        breaks = [0]
        while len(self.text) - breaks[-1] > size:
            breaks.append(self._break_before(breaks[-1] + size))
        return list(self._passages(breaks[1:]))

    def _break_before(self, at: int) -> int:
        places = (self.text.rfind(space, max(0, at - _LEEWAY), at) for space in "\n ")
        return next((place + 1 for place in places if place > 0), at)

    def _passages(self, breaks: list[int]) -> Iterator[Passage]:
        """A block of code that a break falls in is opened again after it."""
        fence = ""
        for start, end in pairwise([0, *breaks, len(self.text)]):
            text, personal, at = fence and f"{fence}\n", [], start
            for (first, last), category in self.personal:
                if (first := max(first, start)) < (last := min(last, end)):
                    personal.append(Plaintext(self.text[first:last], category))
                    text, at = text + self.text[at:first] + GAP, last
            text += self.text[at:end].rstrip()
            fence = open_fence(text) if end < len(self.text) else ""
            yield Passage(text, tuple(personal))


class KnownSecrets:
    """The secrets of a conversation. Each of the `marks` is a count of letters and their hash."""

    def __init__(self, key: Key, marks: set[str]) -> None:
        self._key, self.marks = key, set(marks)

    def add(self, text: str, masked: str) -> None:
        """Adds the values that are in `text` and masked in `masked`."""
        for value in _masked_values(text, masked):
            if len(letters := "".join(_RUN.findall(value)).casefold()) >= _FEWEST_LETTERS:
                self.marks.add(self._mark(letters))

    def masked(self, text: str) -> str:
        sizes = {int(mark.partition(" ")[0]) for mark in self.marks}
        runs = list(_RUN.finditer(text.replace(MASK, " " * len(MASK)))) if sizes else []
        spans, longest = [], max(sizes, default=0)
        for at, first in enumerate(runs):
            letters = ""
            for run in runs[at : at + _MOST_RUNS]:
                if len(letters := letters + run[0].casefold()) > longest:
                    break
                if len(letters) in sizes and self._mark(letters) in self.marks:
                    spans.append((first.start(), run.end()))
        return mask_spans(text, spans)

    def _mark(self, letters: str) -> str:
        return f"{len(letters)} {self._key.derived(letters).hex()[:12]}"


def _masked_values(text: str, masked: str) -> Iterator[str]:
    first, *pieces = masked.split(MASK)
    at = len(first)
    for piece in pieces:
        end = text.find(piece, at + 1) if piece else len(text)
        if end < 0:
            return
        if (value := text[at:end]) != MASK:
            yield value
        at = end + len(piece)


class HiddenWords:
    """The distinctive words of what was encrypted or left out, to be hidden in later replies.

    Each of the `marks` is a word's keyed hash and its category, or "out". With no `key` the words
    are not hashed, so the marks must not be stored.
    """

    def __init__(self, key: Key | None = None, marks: Iterable[str] = ()) -> None:
        self._key = key
        # If a word is both, it is left out.
        pairs = sorted(
            (mark.partition(" ")[::2] for mark in marks), key=lambda pair: pair[1] == _OUT
        )
        self._kinds = dict(pairs)

    @property
    def marks(self) -> set[str]:
        return {f"{name} {kind}" for name, kind in self._kinds.items()}

    def add_left_out(self, text: str) -> None:
        self._kinds |= dict.fromkeys(map(self._hash, distinctive_words(text)), _OUT)

    def add_personal(self, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            names = map(self._hash, distinctive_words(sentence))
            self._kinds |= dict.fromkeys(names, personal_category(sentence))

    def reveal(self, text: str) -> None:
        """Stops hiding the words that the user has said openly."""
        for word in {word for _, word in uncommon_words(text)} if self._kinds else ():
            self._kinds.pop(self._hash(word), None)

    def without_left_out(self, reply: str) -> str:
        return cut_out(reply, (span for span, kind in self._hidden_in(reply) if kind == _OUT))

    def echo_spans(self, reply: str) -> list[tuple[Span, str]]:
        spans = prose_spans(reply) if self._kinds else ()
        found = ((span, self._hidden_in(reply[span[0] : span[1]])) for span in spans)
        return [(span, words[0][1]) for span, words in found if words]

    def _hidden_in(self, text: str) -> list[tuple[Span, str]]:
        words = list(uncommon_words(text)) if self._kinds else []
        kinds = {word: self._kinds.get(self._hash(word)) for word in {word for _, word in words}}
        return [(span, kind) for span, word in words if (kind := kinds[word])]

    def _hash(self, word: str) -> str:
        return self._key.derived(word).hex()[:12] if self._key else word


def redact(
    messages: Sequence[tuple[str, bool]],
    skip: int = 0,
    secrets: KnownSecrets | None = None,
    hidden: HiddenWords | None = None,
    is_off_the_record: bool = False,
    known: KnownWords | None = None,
) -> list[Redacted]:
    """Redacts `messages`, each a text and whether it is a reply. Updates `secrets` and `hidden`.

    The first `skip` are only context, and are not in the result. A sentence with a `known` word is
    encrypted, whoever says it.
    """
    texts = list(_without_private_parts(messages))
    masked = mask_conversation(texts)
    if secrets:
        newly_masked, masked = masked, list(map(secrets.masked, masked))
        for text, masked_text in zip(texts, newly_masked, strict=True):
            secrets.add(text, masked_text)
    # A reply is judged by the message that it answers, even if that is only context.
    questions = (at for at, (_, is_reply) in enumerate(messages[: skip + 1]) if not is_reply)
    first = max(questions, default=0)
    results, personal_texts = [], list[str]()
    hidden, record = hidden or HiddenWords(), OffTheRecord(is_off_the_record)
    for (raw, is_reply), before, text in list(zip(messages, texts, masked, strict=True))[first:]:
        spans = echo_spans(text, personal_texts) if is_reply else personal_spans(text)
        redacted = Redacted(text, tuple(spans), text != before)
        if is_reply:
            redacted = _with_later_echoes(redacted, personal_texts, hidden)
        else:
            personal_texts = [text[start:end] for (start, end), _ in spans]
            hidden.add_left_out("\n".join(private_parts(raw)))
            if record.leaves_out(raw):
                hidden.add_left_out(text)
            else:
                hidden.add_personal(personal_texts)
                hidden.reveal(redacted.public)
        results.append(_with_known_echoes(redacted, known) if known else redacted)
    return results[skip - first :]


def _with_known_echoes(message: Redacted, known: KnownWords) -> Redacted:
    text, spans = message.text, dict(message.personal)
    for start, end in prose_spans(text) if known.is_echo(text) else ():
        is_clear = not any(first < end and start < last for first, last in spans)
        if is_clear and known.is_echo(text[start:end]):
            spans[start, end] = personal_category(text[start:end])
    if len(spans) == len(message.personal):
        return message
    return replace(message, personal=tuple(sorted(spans.items())), without_known=message)


def _with_later_echoes(reply: Redacted, personal_texts: list[str], hidden: HiddenWords) -> Redacted:
    """Also hides what the reply repeats of earlier exchanges, or of what recall gave."""
    text = hidden.without_left_out(reply.text)
    own = reply.personal if text == reply.text else echo_spans(text, personal_texts)
    spans = dict(hidden.echo_spans(text)) | dict(own)
    redacted = replace(reply, text=text, personal=tuple(sorted(spans.items())))
    return reply if redacted == reply else replace(redacted, without_history=reply)


def _without_private_parts(messages: Sequence[tuple[str, bool]]) -> Iterator[str]:
    private: list[str] = []
    for raw, is_reply in messages:
        # In a chat, the tag that clears a secret must have no effect.
        text = clean_text(INJECTED.sub("", raw)).replace(
            NOT_A_SECRET, NOT_A_SECRET.replace("#", "# ")
        )
        if not is_reply:
            private = private_parts(text)
        text = without_private(text, must_close=is_reply)
        yield _without_echoes(text, private) if is_reply and private else text


def _without_echoes(reply: str, private: list[str]) -> str:
    """Leaves out the sentences of a reply that repeat a `private` part of the message."""
    echoes = {span for span, _ in echo_spans(reply, private)}
    quotes = [part.casefold() for part in private]
    for start, end in sentence_spans(reply):
        if any(quote in reply[start:end].casefold() for quote in quotes):
            echoes.add((start, end))
    return cut_out(reply, echoes)
