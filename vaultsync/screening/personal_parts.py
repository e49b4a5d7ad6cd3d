"""Finds the parts of a line of Markdown that are to be encrypted.

People read and edit these notes in other programs. So the bullet, date and closing marks of a line
stay in the clear, and so does a mere topic, such as "Pay the invoice".
"""

import re

from vaultsync.language.english import CLINICIANS
from vaultsync.language.sentences import Span, sentence_spans
from vaultsync.notes.encrypted_text import HIDDEN
from vaultsync.privacy.topics import personal_topic
from vaultsync.screening.known_words import KnownWords
from vaultsync.screening.personal_sentences import personal_spans
from vaultsync.statements.stated_relations import is_name

_OPENING = re.compile(
    r"(?:\s*(?:[>|]|(?:[-*+]|\d{1,9}[.)]|#{1,6}|\[.\])(?=\s)))*+\s*+"
    r"(?:\d{4}-\d\d-\d\d(?: \d\d:\d\d)?: )?"
)
_CLOSING = re.compile(
    r"(?: (?:#[\w/-]++|\^[\w-]++|\[(?:scope|private|due|id|v|by):[^\[\]]*+\])| ?\||\s)$"
)
_LONGEST_MARK = 300
_WORD = re.compile(r"\w+")
_PERSON = re.compile(r"\b(?:i|my|our|his|her|he|she|user)\b", re.I)
_PARTICULAR = re.compile(r"\d|['’]s\b")
# As an order, "pay" is an errand. Elsewhere it may be a salary.
_PRICE = re.compile(
    r"(?:^pay(?! is| rise| cut)|\b(?:cost|invoice|fee|bill|payment)s?)\b(?: [$€£¥₹] ?(?=\d))?", re.I
)


def words_span(line: str) -> Span:
    """Where the line's words are, between its bullet and date and its closing marks."""
    opening = _OPENING.match(line)
    start, end = opening.end() if opening else 0, len(line)
    while closing := _CLOSING.search(line, max(start, end - _LONGEST_MARK), end):
        end = closing.start()
    return start, end


def personal_parts(line: str, known: KnownWords, everything: bool = False) -> list[Span]:
    """Sentences that follow each other make one part."""
    start, end = words_span(line)
    # What is encrypted already is passed over.
    words = HIDDEN.sub(lambda hidden: "\n" * len(hidden[0]), line[start:end])
    stated = [
        span for span, kind in personal_spans(words) if _is_revealing(words[slice(*span)], kind)
    ]
    parts: list[Span] = []
    for first, last in sentence_spans(words):
        is_stated = any(first < to and since < last for since, to in stated)
        if everything or is_stated or known.is_echo(words[first:last]):
            if parts and not words[parts[-1][1] : first].strip(" "):
                first = parts.pop()[0]
            parts.append((first, last))
    return [(start + first, start + last) for first, last in parts]


def _is_revealing(sentence: str, category: str) -> bool:
    """Money, a place or a visit to a clinician needs a person, a name or a number to tell much.

    A price or a bill needs a person, since it nearly always has a number.
    """
    if _PERSON.search(sentence):
        return True
    rest = _PRICE.sub("", sentence)
    if category == "money" and rest != sentence and not personal_topic(rest):
        return False
    words = _WORD.findall(sentence)
    others = [word for word in words if word.lower() not in CLINICIANS]
    if category == "health" and others != words and not personal_topic(" ".join(others)):
        category = "visit"
    is_particular = bool(_PARTICULAR.search(sentence)) or any(map(is_name, words[1:]))
    return category in ("health", "family") or is_particular
