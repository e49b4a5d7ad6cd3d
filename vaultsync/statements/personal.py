"""Finds the sentences of an exchange that are to be encrypted. Doubt favours encrypting."""

import re
from collections.abc import Sequence

from vaultsync.statements.extract import extract
from vaultsync.statements.lexicon import frequency
from vaultsync.statements.sentences import Span, prose_spans
from vaultsync.statements.topics import PERSONAL, category_of
from vaultsync.statements.verbs import ORDERS

_OWN = re.compile(r"\b(?:i|im|ive|my|mine|myself|we|our|he|she|his|her)\b", re.I)
_ASKING = re.compile(r"(?:what|how|why|who|which|when|where|can|could|is|are|do|does|please)", re.I)
_YOURS = re.compile(r"(?<!if )\b(?:your|you(?:'re| are| have| take| live| earn| owe))\b", re.I)
_WORD = re.compile(r"[^\W\d_]{3,}|\d[\d,.]*\d")


def personal_spans(message: str) -> list[tuple[Span, str]]:
    """The sentences of the user's message that state something personal, with their categories."""
    found = []
    for start, end in prose_spans(message):
        sentence = message[start:end]
        if (category := category_of(sentence)) not in PERSONAL:
            continue
        is_request = sentence.split()[0].lower() in ORDERS or _ASKING.match(sentence)
        if _OWN.search(sentence) or not is_request or extract(sentence):
            found.append(((start, end), category))
    return found


def echo_spans(reply: str, personal: Sequence[str]) -> list[tuple[Span, str]]:
    """The sentences of a reply that repeat `personal` ones, or state something personal."""
    telling = {
        word: category_of(sentence)
        for sentence in personal
        for word in _WORD.findall(sentence.lower())
        if frequency(word) < 1e-5
    }
    found = []
    for start, end in prose_spans(reply):
        sentence = reply[start:end]
        if echoed := [word for word in _WORD.findall(sentence.lower()) if word in telling]:
            found.append(((start, end), telling[echoed[0]]))
        elif _YOURS.search(sentence) and (category := category_of(sentence)) in PERSONAL:
            found.append(((start, end), category))
    return found
