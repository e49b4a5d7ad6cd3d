"""The last few messages of each conversation. They are never written anywhere."""

import datetime
import re
import time
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from cachetools import TTLCache

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query, parse_query
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Session

MESSAGES = 6
OWNER, ASSISTANT = "owner", "assistant"
# Few programs say when a conversation is over, so silence ends one too.
_IDLE_SECONDS = 6 * 3600
_CONVERSATIONS = 500
_KEPT_CHARACTERS = 4000
_KEPT_RECALLS = 500


@dataclass(frozen=True)
class Message:
    """`facts` has the ids of those that it taught, or that were recalled to write it."""

    speaker: str
    text: str
    facts: set[str] = field(default_factory=set)


@dataclass
class Conversation:
    """`recalled` has the digests of what was recalled into it, which must not be learned back.

    `shown` has the ids of the facts that were recalled for the latest message, and `counted`
    of those whose recall has been counted.
    """

    messages: deque[Message] = field(default_factory=lambda: deque(maxlen=MESSAGES))
    recalled: deque[bytes] = field(default_factory=lambda: deque(maxlen=_KEPT_RECALLS))
    shown: set[str] = field(default_factory=set)
    counted: set[str] = field(default_factory=set)

    def add(self, speaker: str, text: str, shown: Iterable[str] = ()) -> Message:
        """A message comes once before its answer, to recall for it, and once with the answer."""
        is_answer = speaker == ASSISTANT
        message = Message(speaker, _stored_form(text), set(self.shown) if is_answer else set())
        if not text.strip():
            return message
        if not is_answer and self._awaits_answer(text):
            message.facts.update(self.messages.pop().facts)
        elif not is_answer:
            self.shown.clear()
        self.shown.update(shown)
        self.messages.append(message)
        return message

    def before(self, text: str) -> list[Message]:
        return list(self.messages)[: -1 if self._awaits_answer(text) else None]

    def drop_messages_with(self, retired: Container[str]) -> None:
        """Keeps a forgotten fact from coming back into the context by way of the window."""
        for message in [m for m in self.messages if any(name in retired for name in m.facts)]:
            self.messages.remove(message)

    def drop_exchanges_with(self, is_forgotten: Callable[[str], bool]) -> None:
        """The answer goes with its message, since it may repeat that in other words."""
        is_dropped = False
        for message in list(self.messages):
            is_answer = is_dropped and message.speaker == ASSISTANT
            if is_dropped := is_answer or is_forgotten(message.text):
                self.messages.remove(message)

    def _awaits_answer(self, text: str) -> bool:
        last = self.messages[-1] if self.messages else None
        return bool(last and last.speaker != ASSISTANT and last.text == _stored_form(text))


def _stored_form(text: str) -> str:
    return mask(text)[:_KEPT_CHARACTERS]


class Windows:
    """The open conversations. Each audience has ids of its own."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._open: TTLCache[tuple[str, str], Conversation]
        self._open = TTLCache(_CONVERSATIONS, _IDLE_SECONDS, now)

    def of(self, name: str | None, audience: str) -> Conversation:
        """With no name, an empty one that is not kept."""
        self.drop_idle()
        if not name:
            return Conversation()
        # To store it again restarts its idle time.
        found = self._open[name, audience] = self._open.get((name, audience), Conversation())
        return found

    def end(self, name: str, audience: str) -> bool:
        return self._open.pop((name, audience), None) is not None

    def drop_idle(self) -> None:
        self._open.expire()


def windows_of(session: Session) -> Windows:
    return session.cache(_new_windows, lasting=True)


def _new_windows(_: Session) -> Windows:
    return Windows()


# Follow-up questions

_PERSON = re.compile(r"\b(?:she|he|her|hers|him|his)\b", re.I)
_THING = re.compile(r"\b(?:it|its|there|that|those)\b", re.I)
_EITHER = re.compile(r"\b(?:they|them|their)\b|^\W*(?:and|also|what else|since when)\b", re.I)
_SAME_OF_ANOTHER = re.compile(r"^\W*(?:and|(?:and )?(?:what|how) about)\b", re.I)
_ASKS = re.compile(
    r"\?|^\W*(?:(?:and|so|but|ok|okay)\W+)?(?:wh(?:at|o|ere|en|ich|y)|how|tell|remind|does|did)\b",
    re.I,
)
# With no informative word, "when was that?" still asks for something. "Is that so?" does not.
_WANTS = re.compile(
    r"\b(?:wh(?:at|o|ere|en|ich|y)|how (?:much|many|long|old|often)|tell|remind)\b", re.I
)
_LONGEST_WORDS = 25
_BORROWED_WORDS = 2


def resolve_follow_up(
    reader: IndexReader, query: Query, earlier: Sequence[Message], today: datetime.date
) -> Query:
    """Adds to a question such as "where does she live?" what it refers to."""
    text = query.text
    if not earlier or len(query.words) > _LONGEST_WORDS:
        return query
    added: list[str] = []
    if named := reader.entities.named_in(text):
        # "And Tom?" asks of Tom what was just asked of someone else.
        names = {word for said in named.values() for word in said}
        is_only_a_name = all(term.word in names for term in query.terms if term.is_informative)
        if is_only_a_name and _SAME_OF_ANOTHER.search(text):
            added = _topic(reader, next(_exchanges(earlier))[0], today)
    elif _refers_back(text, query.has_subject):
        added = _referent(reader, text, earlier, today)
    return parse_query(" ".join([text, *added]), today, reader.view.languages) if added else query


def _refers_back(text: str, has_subject: bool) -> bool:
    if _PERSON.search(text):
        return has_subject or bool(_ASKS.search(text))
    return bool(_ASKS.search(text) and (has_subject or _WANTS.search(text)))


def _referent(
    reader: IndexReader, text: str, earlier: Sequence[Message], today: datetime.date
) -> list[str]:
    person, thing = bool(_PERSON.search(text)), bool(_THING.search(text))
    if not (person or thing or _EITHER.search(text)):
        return []
    for exchange in _exchanges(earlier):
        for message in exchange:
            for entity in reader.entities.named_in(message.text):
                if (entity.type == "person") == person or not (person or thing):
                    return [entity.name]
        # An exchange that itself refers to an earlier one has no subject of its own.
        refers_back = (_PERSON if person else _THING).search(exchange[0].text)
        if not refers_back and (topic := _topic(reader, exchange[0], today)):
            return topic
    return []


def _exchanges(earlier: Sequence[Message]) -> Iterator[list[Message]]:
    """The newest first; within one, the question before its answer."""
    exchange: list[Message] = []
    for message in reversed(earlier):
        exchange.insert(0, message)
        if message.speaker != ASSISTANT:
            yield exchange
            exchange = []
    if exchange:
        yield exchange


def _topic(reader: IndexReader, message: Message, today: datetime.date) -> list[str]:
    """Its rarest words that are no entity's name."""
    names = {word for said in reader.entities.named_in(message.text).values() for word in said}
    terms = parse_query(message.text, today, reader.view.languages).terms
    informative = [t.word for t in terms if t.is_informative and t.word and t.word not in names]
    return informative[:_BORROWED_WORDS]
