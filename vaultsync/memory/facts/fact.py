"""A fact as the public interface gives it, and the hash by which its words are known."""

import datetime
import hashlib
import secrets
from dataclasses import dataclass
from functools import lru_cache

from vaultsync.memory.scope import EVERYWHERE
from vaultsync.notes.links import readable
from vaultsync.statements.canonical import canonical

SHORT_TERM, LONG_TERM = "short-term", "long-term"
TIERS = (SHORT_TERM, LONG_TERM)
STATED_CONFIDENCE = 0.9
# The sources that vaultsync itself writes. A line with none was typed by hand.
BY_HAND, ADDED, CORRECTED, CHAT, SHARED_CHAT = "hand", "added", "corrected", "chat", "shared"
SOURCES = (BY_HAND, ADDED, CORRECTED, CHAT, SHARED_CHAT)


@dataclass(frozen=True)
class Fact:
    """`expires` is the first day on which it is gone, and None for a permanent one.

    A `personal` fact is encrypted. A `private` one, as every personal one is, is hidden from the
    shared audience. Its `scope` is `everywhere`, `chats` or `project NAME`.
    """

    id: str
    text: str
    tier: str
    confidence: float
    category: str
    source: str
    date: datetime.date
    expires: datetime.date | None
    references: int
    verified: bool
    personal: bool
    private: bool
    path: str
    line: int
    scope: str = EVERYWHERE


def new_id() -> str:
    return "f" + secrets.token_hex(4)[1:]


# It is cached, since each message hashes all of hot memory several times.
@lru_cache(2000)
def digest_of(words: str) -> bytes:
    """The hash of a fact's canonical form. It is never stored without a key."""
    return hashlib.sha256(canonical(readable(words)).encode()).digest()
