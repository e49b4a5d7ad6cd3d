"""Finds what the owner says in their own voice."""

import re

_NOT_OWN = re.compile(
    r"<memory>.*?(?:</memory>|\Z)|```.*?(?:```|\Z)|^(?:>|From memory \(|- ).*?$", re.S | re.M
)
_NOT_STATED = re.compile(r"\?|\b(?:if|would|wish|maybe|said|says|what|please)\b", re.I)


def own_words(message: str) -> str:
    """The message without pasted, quoted or recalled text."""
    return _NOT_OWN.sub("", message).strip()


def assertions(message: str) -> list[str]:
    """The owner's sentences that state something."""
    sentences = re.split(r"(?<=[.!?])(?<!Dr\.)\s+|\n", own_words(message))
    return [it for it in sentences if it and not _NOT_STATED.search(it)]
