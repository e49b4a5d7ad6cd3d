"""The last few messages of each conversation. They are never written anywhere."""

import time
from collections import OrderedDict, deque
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field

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
    heard_at: float = 0.0

    def add(self, speaker: str, text: str, shown: Iterable[str] = ()) -> Message:
        """A message comes once before its answer, to recall for it, and once with the answer."""
        is_answer = speaker == ASSISTANT
        message = Message(speaker, _kept(text), set(self.shown) if is_answer else set())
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

    def drop_telling(self, retired: Container[str]) -> None:
        """Or a forgotten fact would come back into the context by way of the window."""
        for message in [it for it in self.messages if any(name in retired for name in it.facts)]:
            self.messages.remove(message)

    def _awaits_answer(self, text: str) -> bool:
        last = self.messages[-1] if self.messages else None
        return bool(last and last.speaker != ASSISTANT and last.text == _kept(text))


def _kept(text: str) -> str:
    return mask(text)[:_KEPT_CHARACTERS]


class Windows:
    """The same id is another conversation for another audience."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._open: OrderedDict[tuple[str, str], Conversation] = OrderedDict()

    def of(self, name: str | None, audience: str) -> Conversation:
        """With no name, an empty one that is not kept."""
        self.drop_idle()
        if not name:
            return Conversation()
        found = self._open.setdefault((name, audience), Conversation())
        found.heard_at = self._now()
        self._open.move_to_end((name, audience))
        if len(self._open) > _CONVERSATIONS:
            self._open.popitem(last=False)
        return found

    def end(self, name: str, audience: str) -> bool:
        return self._open.pop((name, audience), None) is not None

    def drop_idle(self) -> None:
        while self._open and self._now() - next(iter(self._open.values())).heard_at > _IDLE_SECONDS:
            self._open.popitem(last=False)


def windows_of(session: Session) -> Windows:
    return session.cache(_new_windows, lasting=True)


def _new_windows(_: Session) -> Windows:
    return Windows()
