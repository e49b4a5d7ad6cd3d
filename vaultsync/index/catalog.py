"""A view with what is derived from it, each part made when first asked for."""

from functools import cached_property

from vaultsync.index.graph import Graph
from vaultsync.index.roster import Roster
from vaultsync.index.sentence_vectors import SentenceVectors
from vaultsync.index.storage.pieces import title_key
from vaultsync.index.view import View
from vaultsync.notes.links import without_ending


class Catalog:
    def __init__(self, view: View, sentences: SentenceVectors) -> None:
        self.view = view
        self.sentences = sentences

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.view)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.view, self.roster)

    def titled(self, text: str) -> list[int]:
        """The notes that go by this name, best first: as spelled, then file name, title, alias."""
        text = without_ending(text.strip())
        key, view = title_key(text), self.view
        found = [
            (number, name, strength)
            for number in view["note"][view.postings(key, "titles")[0]].tolist()
            for name, strength in view.notes[number].names()
            if title_key(name) == key
        ]
        found = sorted(
            found, key=lambda t: (t[1].casefold() != text.casefold(), -t[2], t[1] != text)
        )
        return list(dict.fromkeys(number for number, _, _ in found))
