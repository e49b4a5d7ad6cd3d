"""Hits grouped by their notes, with the names and headings that they may have been found by."""

from dataclasses import dataclass

from vaultsync.index.search import Hit
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View


@dataclass(frozen=True)
class NoteHits:
    """`hits` are the best first. `headings` has the heading that each one stands under, or ""."""

    path: str
    title: str
    aliases: tuple[str, ...]
    hits: list[Hit]
    headings: list[str]


def hits_by_note(view: View, hits: list[Hit]) -> list[NoteHits]:
    """The note with the best hit comes first."""
    notes: dict[str, NoteHits] = {}
    for hit in hits:
        note = view.notes[view.numbers[hit.path]]
        found = notes.setdefault(hit.path, NoteHits(hit.path, note.title, (*note.aliases,), [], []))
        found.hits.append(hit)
        found.headings.append(_heading_above(view, hit))
    return list(notes.values())


def _heading_above(view: View, hit: Hit) -> str:
    rows = view.rows_in(hit.path)
    above = view["heading"][rows[view["line"][rows] == hit.line]]
    return next((view.text(int(row)) for row in above if view["kind"][row] == Kind.HEADING), "")
