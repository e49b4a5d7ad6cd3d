"""The form in which two wordings of one fact are equal."""

import re
import unicodedata

# Vaults store hashes of the canonical form, so nothing from here on may ever change.
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*+\|)?([^\[\]|]*+)\]\]")
_OWNER = re.compile(r"^(?:my|i am|i'm|is) ")
_HABIT = re.compile(r"^i (live|work|like|love|hate|prefer|use|own|eat|drink|take|speak|drive) ")
_NOW = re.compile(r"\b(is|are) now ")


def canonical(text: str) -> str:
    """Equal for two ways of typing one fact: "My dentist is now Dr. Lin.", "dentist is dr. lin"."""
    text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
    text = " ".join(_LINK.sub(r"\1", text.translate(_QUOTES)).split())
    text = text.rstrip(" .,;:!?…。！？") or text
    text = _HABIT.sub(r"\1s ", _NOW.sub(r"\1 ", text))
    return _OWNER.sub("", re.sub("^i have ", "has ", text))
