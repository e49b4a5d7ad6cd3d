"""How much a word says, by how seldom people use it. A small vault cannot tell that by itself."""

import math

from vaultsync.language.english import FUNCTION_WORDS
from vaultsync.language.lexicon import frequencies
from vaultsync.language.words import is_unspaced


def is_english(word: str) -> bool:
    """Is it used at least once in a million words?"""
    return word in frequencies("en")


def per_billion(word: str, language: str) -> float:
    """The logarithm of its uses in a billion words: 3 at least."""
    return math.log10(frequencies(language).get(word, 1e-6)) + 9


def rarity(word: str) -> float:
    """0 for `the`, 0.3 for `house`, 0.7 for `dentist`, 1 for a word that is hardly ever used."""
    if word in FUNCTION_WORDS:
        return 0.0
    if len(word) == 1 and is_unspaced(word):
        return 0.2
    return rarity_in(word, "en")


def rarity_in(word: str, language: str) -> float:
    return min(1.0, max(0.1, (6.7 - per_billion(word, language)) / 3.7))
