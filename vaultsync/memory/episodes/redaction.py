"""What may be kept of a message: no secret, no private part, and its personal sentences known."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from vaultsync.language.sentences import Span, prose_spans, sentence_spans
from vaultsync.memory.episodes.exclusions import (
    LEFT_OUT,
    OffTheRecord,
    private_parts,
    without_private,
)
from vaultsync.memory.episodes.list_items import GAP, open_fence, plain
from vaultsync.memory.episodes.personal_sentences import (
    echo_spans,
    personal_category,
    personal_spans,
    telling_words,
    word_spans,
)
from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.encryption import Key, Plaintext
from vaultsync.privacy.secrets import MASK, NOT_A_SECRET, mask_spans

_RUN = re.compile(r"[^\W_]++")
_MOST_RUNS = 12
_FEWEST_LETTERS = 4


class KnownSecrets:
    """Each of the `marks` has a secret's number of letters, and then its hash."""

    def __init__(self, key: Key, marks: set[str]) -> None:
        self._key, self.marks = key, set(marks)

    def learn(self, text: str, masked: str) -> None:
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


_OUT = "out"


class HiddenWords:
    """Each of the `marks` has a word's keyed hash, and then its category or "out".
    With no `key`, they are not for storing."""

    def __init__(self, key: Key | None = None, marks: Iterable[str] = ()) -> None:
        self._key = key
        # If a word is both, it is left out.
        pairs = sorted((mark.partition(" ")[::2] for mark in marks), key=lambda it: it[1] == _OUT)
        self._kinds = dict(pairs)

    @property
    def marks(self) -> set[str]:
        return {f"{name} {kind}" for name, kind in self._kinds.items()}

    def learn_left_out(self, text: str) -> None:
        self._kinds |= dict.fromkeys(map(self._name, telling_words(text)), _OUT)

    def learn_personal(self, sentence: str) -> None:
        names = map(self._name, telling_words(sentence))
        self._kinds |= dict.fromkeys(names, personal_category(sentence))

    def forget(self, text: str) -> None:
        """What the user says openly needs no more hiding."""
        for word in {word for _, word in word_spans(text)} if self._kinds else ():
            self._kinds.pop(self._name(word), None)

    def without_left_out(self, reply: str) -> str:
        kept, at = "", 0
        for (start, end), kind in self._found(reply):
            if kind == _OUT:
                kept, at = kept + reply[at:start] + LEFT_OUT, end
        return kept + reply[at:]

    def echo_spans(self, reply: str) -> list[tuple[Span, str]]:
        spans = prose_spans(reply) if self._kinds else ()
        found = ((span, self._found(reply[span[0] : span[1]])) for span in spans)
        return [(span, words[0][1]) for span, words in found if words]

    def _found(self, text: str) -> list[tuple[Span, str]]:
        said = list(word_spans(text)) if self._kinds else []
        kinds = {word: self._kinds.get(self._name(word)) for word in {word for _, word in said}}
        return [(span, kind) for span, word in said if (kind := kinds[word])]

    def _name(self, word: str) -> str:
        return self._key.derived(word).hex()[:12] if self._key else word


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
    """`text` is masked. `personal` has the spans of it that are encrypted, and their categories.

    If a reply repeats what came before its exchange, it would be kept as `alone` without that.
    """

    text: str
    personal: tuple[tuple[Span, str], ...] = ()
    has_secret: bool = False
    alone: "Redacted | None" = None

    @property
    def public(self) -> str:
        """With the personal sentences masked too, but for a room's marker before one."""
        spans = []
        for (start, end), _ in self.personal:
            marker = _ROOM_MARKER.match(self.text, start, end - 1)
            spans.append((marker.end() if marker else start, end))
        return mask_spans(self.text, spans)

    def cut(self, size: int) -> list[Passage]:
        """The start and the end, since what is asked about a long paste often follows it."""
        if len(self.text) <= size:
            return list(self._passages([]))
        head = self._break_before(size * 3 // 4)
        tail = self._break_before(len(self.text) - size // 4 + min(_LEEWAY, size // 8))
        first, _, last = self._passages([head, tail])
        return [first, Passage(f"\n(… {tail - head:,} characters cut …)\n"), last]

    def parts(self, size: int) -> list[Passage]:
        breaks = [0]
        while len(self.text) - breaks[-1] > size:
            breaks.append(self._break_before(breaks[-1] + size))
        return list(self._passages(breaks[1:]))

    def _break_before(self, at: int) -> int:
        found = (self.text.rfind(space, max(0, at - _LEEWAY), at) for space in "\n ")
        return next((place + 1 for place in found if place > 0), at)

    def _passages(self, breaks: list[int]) -> Iterator[Passage]:
        """Code that a break falls in is opened again after it."""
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


def redact(
    talk: Sequence[tuple[str, bool]],
    skip: int = 0,
    secrets: KnownSecrets | None = None,
    earlier: HiddenWords | None = None,
    is_off_the_record: bool = False,
) -> list[Redacted]:
    """Of each text, in order, with whether it is a reply. The first `skip` are only context."""
    given = list(_without_private_parts(talk))
    masked = mask_conversation(given)
    if secrets:
        found_now, masked = masked, list(map(secrets.masked, masked))
        for text, own in zip(given, found_now, strict=True):
            secrets.learn(text, own)
    # A reply is judged by the message that it answers, even if that is only context.
    first = max(
        (at for at, (_, is_reply) in enumerate(talk[: skip + 1]) if not is_reply), default=0
    )
    found, told = [], list[str]()
    earlier, record = earlier or HiddenWords(), OffTheRecord(is_off_the_record)
    for (said, is_reply), before, text in list(zip(talk, given, masked, strict=True))[first:]:
        spans = echo_spans(text, told) if is_reply else personal_spans(text)
        words = Redacted(text, tuple(spans), text != before)
        if is_reply:
            words = _with_later_echoes(words, told, earlier)
        else:
            told = [text[start:end] for (start, end), _ in spans]
            _learn(said, words, record.leaves_out(said), earlier)
        found.append(words)
    return found[skip - first :]


def _learn(message: str, words: Redacted, is_left_out: bool, earlier: HiddenWords) -> None:
    earlier.learn_left_out("\n".join(private_parts(message)))
    if is_left_out:
        earlier.learn_left_out(words.text)
    else:
        for (start, end), _ in words.personal:
            earlier.learn_personal(words.text[start:end])
        earlier.forget(words.public)


def _with_later_echoes(reply: Redacted, told: list[str], earlier: HiddenWords) -> Redacted:
    text = earlier.without_left_out(reply.text)
    own = reply.personal if text == reply.text else echo_spans(text, told)
    spans = dict(earlier.echo_spans(text)) | dict(own)
    words = replace(reply, text=text, personal=tuple(sorted(spans.items())))
    return reply if words == reply else replace(words, alone=reply)


def _without_private_parts(talk: Sequence[tuple[str, bool]]) -> Iterator[str]:
    private: list[str] = []
    for given, is_reply in talk:
        # What is said in a chat cannot vouch for a secret.
        text = plain(INJECTED.sub("", given)).replace(NOT_A_SECRET, NOT_A_SECRET.replace("#", "# "))
        if not is_reply:
            private = private_parts(text)
        text = without_private(text, must_close=is_reply)
        yield _without_echoes(text, private) if is_reply and private else text


def _without_echoes(reply: str, private: list[str]) -> str:
    echoes = {span for span, _ in echo_spans(reply, private)}
    quotes = [part.casefold() for part in private]
    for start, end in sentence_spans(reply):
        if any(quote in reply[start:end].casefold() for quote in quotes):
            echoes.add((start, end))
    kept, at = "", 0
    for start, end in sorted(echoes):
        kept, at = kept + reply[at:start] + LEFT_OUT * (start >= at), max(at, end)
    return kept + reply[at:]


INJECTED = re.compile(r"<(memory(?:-context)?)>.*?</\1>", re.S)
