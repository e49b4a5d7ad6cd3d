"""Small helpers for wording a message and for matching typed words. They import nothing heavy."""

import unicodedata


def count_of(number: int, noun: str, plural: str = "") -> str:
    """Returns "1 note" or "1,200 notes". Give `plural` if the noun does not just add an s."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shorten(text: str, size: int) -> str:
    """Cuts the text to `size` characters at most, of which the last is then an ellipsis."""
    return text if len(text) <= size else f"{text[: size - 1].rstrip()}…"


def has_all_words(text: str, words: str) -> bool:
    """Tells whether each word is part of the text, whatever its case and Unicode form."""
    text, words = (unicodedata.normalize("NFC", part).casefold() for part in (text, words))
    return all(word in text for word in words.split())
