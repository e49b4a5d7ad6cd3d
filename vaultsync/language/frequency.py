"""How much a word says, by how seldom people use it. A small vault cannot tell that by itself."""

import math
from functools import cache


def is_english(word: str) -> bool:
    """Is it used at least once in a million words?"""
    return word in frequencies("en")


def per_billion(word: str, language: str) -> float:
    """The logarithm of its uses in a billion words: 3 at least."""
    return math.log10(frequencies(language).get(word, 1e-6)) + 9


def rarity_in(word: str, language: str) -> float:
    return min(1.0, max(0.1, (6.7 - per_billion(word, language)) / 3.7))


def frequency(word: str) -> float:
    """The share of English text that is this lower-case word. 0 below one in a million."""
    return frequencies("en").get(word, 0.0)


@cache
def frequencies(language: str) -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict(language, "small")
