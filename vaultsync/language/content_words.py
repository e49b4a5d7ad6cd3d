"""The words of a chat message that say what it is about."""

from vaultsync.language.english import FUNCTION_WORDS
from vaultsync.language.words import stem, words

_COURTESIES = set(
    "hi hello hey good morning afternoon evening night thank thanks ok okay great sure yes yeah "
    "cool nice please bye sounds got welcome lol fine perfect later see talk much lot help".split()
)


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS and word not in _COURTESIES]


def content_stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))
