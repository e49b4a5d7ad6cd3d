"""Finds the tokens of some hundreds of services, by the rules of the secret scanner Kingfisher.

scripts/secret_rules.py writes the rules when the package is built. They are read only once a text
has a long word that looks made by a machine, and a rule is compiled only once one of its signs
stands by such a word.

For newer rules, raise `kingfisher-secret-scanner` in pyproject.toml and install again.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

RULES_FILE = Path(__file__).with_suffix(".json")

# With one letter for all of a word's characters, the search is for a fixed string, which is faster.
_AS_LETTER = re.sub(rb"[\w+/.~-]", b"w", bytes(range(256)))
_LONG_WORD = re.compile(b"w" * 16 + b"w*+")
_MAY_BE_TOKEN = re.compile(r"\d|[A-Z][a-z]{0,2}[A-Z]|[A-Za-z]{16}")
_REST_OF_WORD = re.compile(r"(?:[_-]*+[A-Za-z0-9]++)*+")
_NEARBY = 80
"""So far from a word may stand the service's name, or the token's other parts."""
_LONGEST_PATH = 300
"""A longer word is one token or an encoded file, in which any prefix turns up by chance."""
_LONGEST_TOKEN = 3000


class _Rule(NamedTuple):
    kind: str
    pattern: str
    group: int
    entropy: float | None
    """The least that a value must have, or None if its prefix is proof enough."""


def scanned_tokens(text: str) -> Iterator[tuple[int, int, str]]:
    """Yields the start, the end and the kind of each. One may come more than once."""
    for word in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_AS_LETTER)):
        is_encrypted = text.endswith("[sealed: ", 0, word.start())
        if is_encrypted or not _MAY_BE_TOKEN.search(text, *word.span()):
            continue
        first = max(word.start() - _NEARBY, 0)
        last = min(word.end(), word.start() + _LONGEST_TOKEN) + _NEARBY
        latest = word.start() if len(word[0]) > _LONGEST_PATH else word.end() - 1
        nearby = text[first:last].lower()
        signs = filter(nearby.__contains__, _rules_by_sign())
        for rule in dict.fromkeys(rule for sign in signs for rule in _rules_by_sign()[sign]):
            for match in _compiled(rule.pattern).finditer(text, first, last):
                start, end = _value_span(match, rule)
                if start <= latest and end > word.start() and _convinces(text, start, end, rule):
                    yield start, end + len(_rest_of_word(text, end)), rule.kind


def is_machine_made(value: str) -> bool:
    """Long, and its characters keep changing between kinds."""
    if len(value) < 12 or " " in value or not value.isascii():
        return False
    runs = re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", value[:200])
    has_digit = any(run.isdigit() for run in runs)
    return len(runs) >= 4 and sum(map(len, runs)) / len(runs) < (6 if has_digit else 3.2)


def _value_span(match: re.Match[str], rule: _Rule) -> tuple[int, int]:
    """The value is the first group, unless that is only a small part of it."""
    groups = (number for number, value in enumerate(match.groups(""), 1) if len(value) >= 12)
    return match.span(rule.group or next(groups, 0))


def _rest_of_word(text: str, at: int) -> str:
    return rest[0] if (rest := _REST_OF_WORD.match(text, at)) else ""


def _convinces(text: str, start: int, end: int, rule: _Rule) -> bool:
    """A value starts a word. Unless it has a telling prefix, it must look random."""
    before, value = text[max(start - 1, 0) : start], text[start:end]
    if before.isascii() and before.isalnum():
        return False
    if rule.entropy is None:
        return True
    shares = [count / len(value) for count in Counter(value).values()]
    entropy = -sum(share * math.log2(share) for share in shares)
    has_words = len(re.findall(r"\b[A-Z]?[a-z]{3,}\b", value.replace("_", " "))) > 2
    return entropy > rule.entropy and is_machine_made(value) and not has_words


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.A)


@cache
def _rules_by_sign() -> dict[str, list[_Rule]]:
    rules = defaultdict(list)
    for row in json.loads(RULES_FILE.read_bytes()):
        for sign in row["signs"]:
            rules[sign].append(_Rule(row["kind"], row["pattern"], row["group"], row["entropy"]))
    return rules
