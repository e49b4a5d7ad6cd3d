"""Splits Chinese, Japanese and Thai into words, with ICU's dictionaries."""

import re
from collections.abc import Iterator

LANGUAGES = ("ja", "th", "zh")
_THAI = re.compile("[\u0e01-\u0e4e]+")
_RUN = re.compile(f"{_THAI.pattern}|[\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff]+")


def has(text: str) -> bool:
    return not text.isascii() and bool(_RUN.search(text))


def is_thai(word: str) -> bool:
    return bool(_THAI.fullmatch(word))


def runs(text: str) -> Iterator[list[str]]:
    """Yields the words of each unbroken run of those scripts."""
    if has(text):
        from icu4py.breakers import WordBreaker

        yield from (list(WordBreaker(run, "")) for run in _RUN.findall(text))
