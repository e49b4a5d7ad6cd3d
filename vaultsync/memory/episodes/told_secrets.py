"""Knows a secret again in a later turn of its conversation, by a keyed hash of its letters."""

import re
from collections.abc import Iterator

from vaultsync.privacy.keys import Key
from vaultsync.privacy.secrets import MASK, mask_spans

_RUN = re.compile(r"[^\W_]++")
_MOST_RUNS = 12
_FEWEST_LETTERS = 4


class ToldSecrets:
    """Each of the `marks` has a secret's number of letters, and then its hash."""

    def __init__(self, key: Key, marks: set[str]) -> None:
        self._key, self.marks = key, set(marks)

    def learn(self, text: str, masked: str) -> None:
        for value in _masked_values(text, masked):
            if len(letters := "".join(_RUN.findall(value)).casefold()) >= _FEWEST_LETTERS:
                self.marks.add(self._mark(letters))

    def masked(self, text: str) -> str:
        sizes = {int(mark.partition(" ")[0]) for mark in self.marks}
        runs = list(_RUN.finditer(text.replace(MASK, " " * len(MASK)))) if sizes else []
        spans, longest = [], max(sizes, default=0)
        for at, first in enumerate(runs):
            letters = ""
            for run in runs[at : at + _MOST_RUNS]:
                if len(letters := letters + run[0].casefold()) > longest:
                    break
                if len(letters) in sizes and self._mark(letters) in self.marks:
                    spans.append((first.start(), run.end()))
        return mask_spans(text, spans)

    def _mark(self, letters: str) -> str:
        return f"{len(letters)} {self._key.derived(letters).hex()[:12]}"


def _masked_values(text: str, masked: str) -> Iterator[str]:
    first, *pieces = masked.split(MASK)
    at = len(first)
    for piece in pieces:
        end = text.find(piece, at + 1) if piece else len(text)
        if end < 0:
            return
        if (value := text[at:end]) != MASK:
            yield value
        at = end + len(piece)
