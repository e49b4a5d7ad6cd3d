"""The last few messages of each conversation. They are never written anywhere."""

import time
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from vaultsync.notes.secrets import mask

MESSAGES = 6
OWNER, ASSISTANT = "owner", "assistant"
# Few programs say when a conversation is over, so silence ends one too.
_IDLE_SECONDS = 6 * 3600
_CONVERSATIONS = 500
_KEPT_CHARACTERS = 4000
_KEPT_RECALLS = 500


@dataclass(frozen=True)
class Message:
    speaker: str
    text: str


@dataclass
class Conversation:
    """`recalled` has the digests of what was recalled into it, which must not be learned back."""

    messages: deque[Message] = field(default_factory=lambda: deque(maxlen=MESSAGES))
    recalled: deque[bytes] = field(default_factory=lambda: deque(maxlen=_KEPT_RECALLS))
    heard_at: float = 0.0

    def add(self, speaker: str, text: str) -> None:
        """A message comes once before its answer, to recall for it, and once with the answer."""
        message = Message(speaker, mask(text)[:_KEPT_CHARACTERS])
        if text.strip() and not (self.messages and self.messages[-1] == message):
            self.messages.append(message)

    def before(self, text: str) -> list[Message]:
        earlier = list(self.messages)
        is_last = earlier and earlier[-1].text == mask(text)[:_KEPT_CHARACTERS]
        return earlier[:-1] if is_last else earlier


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
