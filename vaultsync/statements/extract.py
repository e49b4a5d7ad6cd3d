"""Learns lasting facts from a message, by rules."""

import re
from dataclasses import dataclass

from vaultsync.statements.spoken import assertions
from vaultsync.statements.topics import category_of

MOST = 3


@dataclass(frozen=True)
class Statement:
    """`returns`: said to hold again, so it may bring back a fact that was superseded."""

    text: str
    category: str
    confidence: float
    returns: bool = False


def extract(message: str) -> list[Statement]:
    """At most three, best first."""
    texts = []
    for sentence in assertions(message):
        if match := re.fullmatch(r"my (\w+ is) (?:now )?(.+?)\.?", sentence, re.I):
            texts.append(f"{match[1].capitalize()} {match[2]}")
        elif match := re.fullmatch(r"i (?:live in|moved to) (.+?)\.?", sentence, re.I):
            texts.append(f"Lives in {match[1]}")
    return [Statement(text, category_of(text), 0.9) for text in texts[:MOST]]
