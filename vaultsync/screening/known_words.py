"""The words that would give away what the vault holds encrypted, such as a drug or a child."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from vaultsync.clock import WEEKDAYS
from vaultsync.language.english import CLINICIANS
from vaultsync.notes.encrypted_text import MARKDOWN
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING
from vaultsync.notes.links import name_of, readable
from vaultsync.privacy.encryption import ENCRYPTED_FACT, Key, decrypt, vault_keys
from vaultsync.privacy.topics import TECHNICAL, personal_topic
from vaultsync.screening.personal_sentences import (
    distinctive_words,
    personal_spans,
    stated_category,
    uncommon_words,
)
from vaultsync.session.call import Call
from vaultsync.store.files import readable_text


class KnownWords:
    def __init__(self, words: Iterable[str] = ()) -> None:
        self._words = set(words)

    def add(self, message: str) -> None:
        """Adds the words of its personal sentences."""
        for span, _ in personal_spans(message):
            self._words |= _revealing_words(message[slice(*span)])

    def is_echo(self, text: str) -> bool:
        return bool(self._words) and any(word in self._words for _, word in uncommon_words(text))


def known_words(call: Call) -> KnownWords:
    """Those of the personal facts, hot memory, the portrait and what `remember` could not file.

    The name of an entity's note is no such word: git has it in the clear anyway.
    """
    settings, root = call.session.settings(), call.session.repo.root
    if not (keys := vault_keys(settings)):
        return KnownWords()
    layout, words, held = settings.layout, set[str](), tuple(keys.items())
    for path in (layout.long_term, layout.short_term):
        for ciphertext, id in ENCRYPTED_FACT.findall(readable_text(root, path) or ""):
            words |= _words_inside(ciphertext, id, held)
    for path in (*layout.hot, layout.portrait, f"{layout.inbox}/Unsorted.md"):
        for ciphertext in ENCRYPTED_SENTENCE.findall(readable_text(root, path) or ""):
            words |= _words_inside(ciphertext, SENTENCE_BINDING, held)
    for folder in layout.entity_folders.values() if words else ():
        with suppress(OSError):
            words -= _words_of_names(tuple(os.listdir(root / folder)))
    return KnownWords(words)


@lru_cache(maxsize=5000)
def _words_inside(
    ciphertext: str, binding: str, keys: tuple[tuple[str, Key], ...]
) -> frozenset[str]:
    plain = decrypt(ciphertext, binding, dict(keys))
    if plain and binding != SENTENCE_BINDING:
        return _revealing_words(plain.words)
    # A line that was encrypted only as an echo must not make its other words secret.
    if not plain or (plain.category == MARKDOWN and not stated_category(plain.words)):
        return frozenset()
    # Nor must a harmless sentence that shares its line with a personal one.
    stated = [plain.words[slice(*span)] for span, _ in personal_spans(plain.words)]
    return frozenset().union(*map(_revealing_words, stated or [plain.words]))


@lru_cache(maxsize=16)
def _words_of_names(files: tuple[str, ...]) -> frozenset[str]:
    names = " ".join(name_of(file) for file in files if file.endswith(".md"))
    return frozenset(word for _, word in uncommon_words(names))


@lru_cache(maxsize=5000)
def _revealing_words(sentence: str) -> frozenset[str]:
    text = readable(sentence)
    general = (key for span, key in uncommon_words(text) if _tells_of_nobody(text[slice(*span)]))
    return frozenset(distinctive_words(text).difference(general))


def _tells_of_nobody(word: str) -> bool:
    """Is it a word for the topic itself, such as "dentist" or "invoice", a weekday, or a term of
    software? Such a word would have unrelated sentences encrypted, and kept out of projects."""
    lower = word.lower()
    if lower in CLINICIANS or personal_topic(lower) not in (None, "health"):
        return True
    is_weekday = any(lower.removesuffix("s") in (day, day[:3]) for day in WEEKDAYS)
    return is_weekday or (lower in TECHNICAL and not word.istitle())
