"""Recognises a person's name, also when it is typed in lower case."""

import re

from vaultsync.language.english import PREPOSITIONS, TITLES, word_set
from vaultsync.language.frequency import frequency
from vaultsync.memory.facts.extraction.lasting import TRAITS
from vaultsync.memory.facts.stated_relations import is_name

COMMON_NAMES = word_set("""
    john james david michael paul peter tom sam ben dan joe jack max alex chris mike matt nick tim
    adam andrew anna anne amy emma mary maria sarah sara kate jane laura lisa lucy luke harry henry
    george daniel robert richard thomas william charlie steve simon ryan jim bob lee kim leo eric
    kevin brian jason josh jake emily rachel alice helen julia claire sophie hannah olivia oliver
    ian alan martin patrick dave tony andy carlos jose
    maya noah liam mia zoe eva ella lily oscar luna bella
""")
_WORD_ENDINGS = ("ing", "ed", "ful", "ous", "ive", "less", "able", "ible", "ish", "ic", "y", "est")
_RARE = 2e-6
"""Used less often than this, and with no telling ending, a word is taken for a name."""


def as_name(phrase: str, *, expected: bool = False) -> str | None:
    """The phrase with capitals, if it is a name or a list of names.

    `expected`: it follows "called" or "name is", so any short run of words will do.
    """
    named = []
    for part in re.split(r"(, and |, | and )", phrase.strip('"')):
        if part.strip(", ") in ("", "and"):
            named.append(part)
            continue
        tokens = part.split()
        if len(tokens) > 4 or tokens[0].lower() in PREPOSITIONS | {"a", "an", "the", "not", "so"}:
            return None
        if is_name(tokens[0]) and is_name(tokens[-1]) and not part.isupper():
            named.append(" ".join(map(_capital, tokens)) if tokens[0].islower() else part)
        elif len(tokens) <= 3 and (
            expected or tokens[0].lower().rstrip(".") in TITLES or _reads_as_name(tokens)
        ):
            named.append(" ".join(map(_capital, tokens)))
        else:
            return None
    return "".join(named) or None


def is_given_name(tokens: list[str]) -> bool:
    """Is "I am ..." an introduction? A capital alone does not tell: "I am Sorry"."""
    first = tokens[0].lower()
    if len(tokens) > 2 or not all(it.isalpha() and is_name(it) for it in tokens):
        return False
    return first in COMMON_NAMES or frequency(first) < _RARE * 5


def _capital(word: str) -> str:
    return word[0].upper() + word[1:]


def _reads_as_name(tokens: list[str]) -> bool:
    first = tokens[0]
    if len(tokens) > 2 or not all(it.isalpha() and it.islower() for it in tokens):
        return False
    if first not in COMMON_NAMES and (first in TRAITS or first.endswith(_WORD_ENDINGS)):
        return False
    return all(it in COMMON_NAMES or frequency(it) < _RARE for it in tokens)
