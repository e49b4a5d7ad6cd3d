"""A view with what is derived from it, each part made when first asked for."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from vaultsync.index.language.words import words
from vaultsync.index.roster import Roster
from vaultsync.index.view import View
from vaultsync.notes.links import name_of, without_ending

if TYPE_CHECKING:
    from vaultsync.index.graph import Graph


class Catalog:
    def __init__(self, view: View) -> None:
        self.view = view

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.view)

    @cached_property
    def graph(self) -> "Graph":
        from vaultsync.index.graph import Graph

        return Graph(self.view, self.roster)

    @cached_property
    def _titles(self) -> dict[str, list[tuple[int, str, int]]]:
        titles = defaultdict(list)
        for number, note in self.view.notes.items():
            names = [(name_of(note.path), 3), (without_ending(note.path), 3), (note.title, 2)]
            for name, strength in [*names, *((alias, 1) for alias in note.aliases)]:
                titles[_title_key(name)].append((number, name, strength))
        return titles

    def titled(self, text: str) -> list[int]:
        """The notes that go by this name, best first: as spelled, then file name, title, alias."""
        text = without_ending(text.strip())
        found = self._titles.get(_title_key(text), [])
        found = sorted(
            found, key=lambda t: (t[1].casefold() != text.casefold(), -t[2], t[1] != text)
        )
        return list(dict.fromkeys(number for number, _, _ in found))


def _title_key(name: str) -> str:
    return " ".join(words(name)) or name
