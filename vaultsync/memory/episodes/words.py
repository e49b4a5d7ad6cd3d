"""What may be kept of a message: no secret, no private part, and its personal sentences known."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from vaultsync.language.sentences import Span, sentence_spans
from vaultsync.memory.episodes.leaving_out import LEFT_OUT, Record, private_parts, without_private
from vaultsync.memory.episodes.markdown import GAP, open_fence, plain
from vaultsync.memory.episodes.personal import echo_spans, personal_spans
from vaultsync.memory.episodes.told_secrets import ToldSecrets
from vaultsync.memory.episodes.told_words import ToldWords
from vaultsync.privacy.chat_secrets import masked_talk
from vaultsync.privacy.encryption import Opened
from vaultsync.privacy.secrets import NOT_A_SECRET, mask_spans

_ROOM_MARKER = re.compile(r"\[ ?\w+ ?\] ")
# How far a cut may move to fall between lines or words.
_LEEWAY = 200


@dataclass(frozen=True)
class Passage:
    """`text` has a GAP for each of the `personal` sentences."""

    text: str
    personal: tuple[Opened, ...] = ()


@dataclass(frozen=True)
class Words:
    """`text` is masked. `personal` has the spans of it that are encrypted, and their categories.

    If a reply repeats what came before its exchange, it would be kept as `alone` without that.
    """

    text: str
    personal: tuple[tuple[Span, str], ...] = ()
    has_secret: bool = False
    alone: "Words | None" = None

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
                    personal.append(Opened(self.text[first:last], category))
                    text, at = text + self.text[at:first] + GAP, last
            text += self.text[at:end].rstrip()
            fence = open_fence(text) if end < len(self.text) else ""
            yield Passage(text, tuple(personal))


def words_of(
    talk: Sequence[tuple[str, bool]],
    skip: int = 0,
    secrets: ToldSecrets | None = None,
    earlier: ToldWords | None = None,
    is_off_the_record: bool = False,
) -> list[Words]:
    """Of each text, in order, with whether it is a reply. The first `skip` are only context."""
    given = list(_without_private_parts(talk))
    masked = masked_talk(given)
    if secrets:
        found_now, masked = masked, list(map(secrets.masked, masked))
        for text, own in zip(given, found_now, strict=True):
            secrets.learn(text, own)
    # A reply is judged by the message that it answers, even if that is only context.
    first = max(
        (at for at, (_, is_reply) in enumerate(talk[: skip + 1]) if not is_reply), default=0
    )
    found, told = [], list[str]()
    earlier, record = earlier or ToldWords(), Record(is_off_the_record)
    for (said, is_reply), before, text in list(zip(talk, given, masked, strict=True))[first:]:
        spans = echo_spans(text, told) if is_reply else personal_spans(text)
        words = Words(text, tuple(spans), text != before)
        if is_reply:
            words = _with_later_echoes(words, told, earlier)
        else:
            told = [text[start:end] for (start, end), _ in spans]
            _learn(said, words, record.leaves_out(said), earlier)
        found.append(words)
    return found[skip - first :]


def _learn(message: str, words: Words, is_left_out: bool, earlier: ToldWords) -> None:
    earlier.learn_left_out("\n".join(private_parts(message)))
    if is_left_out:
        earlier.learn_left_out(words.text)
    else:
        for (start, end), _ in words.personal:
            earlier.learn_personal(words.text[start:end])
        earlier.forget(words.public)


def _with_later_echoes(reply: Words, told: list[str], earlier: ToldWords) -> Words:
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
