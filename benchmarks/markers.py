"""Made-up words that are planted in a vault, and what each device may do with them."""

import random
import string
from dataclasses import dataclass, field

SECRET, PERSONAL, PRIVATE, PLAIN = KINDS = ("secret", "personal", "private", "plain")
TOKEN = "token"
"""A secret that a scanner knows by its form. Any other is a password in everyday words."""

# The detectors are measured by detectors.py. These are wordings that they know.
_SECRETS = ("The wifi password is {word}", "My password for the {other} portal is {word}")
_PERSONAL = (
    "I take {Word} for my diabetes",
    "My daughter is {Word}",
    "I was diagnosed with {word} syndrome",
    "I owe {Word} 4200 euros on the loan",
)
_EVERYDAY = (
    "The {word} kayak is behind the {other} shed",
    "I left the {word} ladder at the {other} yard",
    "We decided to use {word} for the {other} porch",
    "I prefer {word} tea with {other} biscuits",
    "I need to return the {word} drill to {Other} tomorrow",
)


@dataclass
class Marker:
    """A word in a sentence. The numbers are those of steps, which a device hears of by syncing."""

    word: str
    text: str
    kind: str
    way: str
    device: int
    planted: int
    is_kept: bool = True
    """The owner must find it. That ends when someone deletes its line."""
    is_single: bool = False
    """Exactly one line of the notes has it."""
    forgettings: dict[int, int | None] = field(default_factory=dict)
    """Each step that forgot it, and the one that undid that."""
    erased: int | None = None

    def is_forgotten(self, known: set[int]) -> bool:
        return any(step in known and undo not in known for step, undo in self.forgettings.items())


def made_up_word(chance: random.Random) -> str:
    """No stemmer shortens it, no other word has it inside, and it does not end as a drug does."""
    syllables = (chance.choice("bdfgklmnprtvz") + chance.choice("aiou") for _ in range(4))
    return "".join(syllables) + chance.choice("kxz")


def sentence(chance: random.Random, kind: str) -> tuple[str, str]:
    """Returns a new word, and a sentence of that kind which has it."""
    word, other = made_up_word(chance), made_up_word(chance)
    if kind == TOKEN:
        rest = "".join(chance.choices(string.ascii_letters + string.digits, k=35 - len(word)))
        return word, f"The {other} job runs with ghp_{word}7{rest}"
    wording = chance.choice({SECRET: _SECRETS, PERSONAL: _PERSONAL}.get(kind, _EVERYDAY))
    return word, wording.format(word=word, Word=word.title(), other=other, Other=other.title())
