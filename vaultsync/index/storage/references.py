"""The references of a shard, so that those of one name are found without reading the others."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import astuple
from functools import lru_cache
from typing import Any, Self

import numpy as np

from vaultsync.index.storage.pieces import Reference
from vaultsync.language.words import words
from vaultsync.notes.links import Link


@lru_cache(maxsize=20_000)
def name_key(name: str) -> str:
    """The same for all spellings that may lead to one note or entity."""
    return " ".join(words(name))


class References:
    """Each distinct reference is kept once. `which` says which of them stands in each of `rows`."""

    def __init__(
        self, distinct: list[Any], by_name: dict[str, list[int]], rows: list[int], which: list[int]
    ) -> None:
        self._distinct, self._by_name = distinct, by_name
        self._rows, self._which = np.array(rows, np.int32), np.array(which, np.int32)
        self._is_typed = np.array([bool(relation) for _, relation, _, _ in distinct], np.bool_)
        self._made: dict[int, Reference] = {}

    @classmethod
    def of(cls, references: Iterable[tuple[int, Reference]]) -> Self:
        numbers: dict[Reference, int] = {}
        rows, which = [], []
        for row, reference in references:
            rows.append(row)
            which.append(numbers.setdefault(reference, len(numbers)))
        by_name = defaultdict(list)
        for reference, number in numbers.items():
            for link in filter(None, (reference.link, reference.subject)):
                by_name[name_key(link.name)].append(number)
        return cls(list(map(astuple, numbers)), dict(by_name), rows, which)

    @classmethod
    def from_json(cls, stored: bytes) -> Self:
        return cls(*json.loads(stored))

    def to_json(self) -> str:
        return json.dumps(
            [self._distinct, self._by_name, self._rows.tolist(), self._which.tolist()]
        )

    def every(self) -> list[tuple[int, Reference]]:
        return self._at(np.arange(len(self._rows)))

    def near(
        self, keys: Collection[str], rows: np.ndarray, only_typed: bool
    ) -> list[tuple[int, Reference]]:
        """Those whose link or subject has one of these name keys, or that stand in these rows."""
        named = np.zeros(len(self._distinct), np.bool_)
        named[[number for key in keys for number in self._by_name.get(key, ())]] = True
        places = np.flatnonzero(self._is_typed.take(self._which) | (not only_typed))
        is_near = named.take(self._which[places]) | np.isin(self._rows[places], rows)
        return self._at(places[is_near])

    def _at(self, places: np.ndarray) -> list[tuple[int, Reference]]:
        which = self._which[places].tolist()
        for number in set(which).difference(self._made):
            link, relation, subject, plain = self._distinct[number]
            self._made[number] = Reference(Link(*link), relation, subject and Link(*subject), plain)
        return list(
            zip(self._rows[places].tolist(), map(self._made.__getitem__, which), strict=True)
        )
