"""How often people use a word, which a small vault cannot tell by itself."""

import math
from functools import cache


@cache
def frequencies(language: str) -> dict[str, float]:
    """Returns the share of all text that each word makes up, down to one in a million."""
    from wordfreq import get_frequency_dict

    return get_frequency_dict(language, "small")


def frequency(word: str) -> float:
    """Returns the share of English text that is this lower-case word, or 0 for a rare one."""
    return frequencies("en").get(word, 0.0)


def is_english(word: str) -> bool:
    """Is it used at least once in a million words?"""
    return word in frequencies("en")


def per_billion(word: str, language: str) -> float:
    """Returns the logarithm of its uses in a billion words, which is at least 3."""
    return math.log10(frequencies(language).get(word, 1e-6)) + 9


def rarity_in(word: str, language: str) -> float:
    """Returns 0.1 for the commonest words, and up to 1 for one that is hardly ever used."""
    return min(1.0, max(0.1, (6.7 - per_billion(word, language)) / 3.7))
