"""An entity in a line or two, for recall."""

import datetime
from dataclasses import dataclass
from textwrap import shorten

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.index.relations import is_known, relation_name
from vaultsync.index.roster import Named
from vaultsync.index.storage.pieces import Kind
from vaultsync.memory.wording import plain_words
from vaultsync.notes.inert import one_line

# These fields file a note; they say nothing about its subject.
_BOOKKEEPING = (
    "title alias aliases type tag tags category categories private created updated modified "
    "cssclasses displayname image cover id uid"
).split()
_MOST_ROWS = 12


@dataclass(frozen=True)
class Profile:
    """`path` is None for a speaker with no note. `source` is where the profile comes from."""

    name: str
    type: str
    path: str | None
    profile: str
    date: datetime.date | None
    source: str


def profile_of(catalog: Catalog, entity: Named, size: int) -> Profile:
    view = catalog.view
    if entity.path is None:
        return _of_speaker(catalog, entity)
    relations = catalog.graph.relations(entity)
    stated = {(step.source, step.line) for step in relations}
    rows = catalog.roster.own_rows(entity)
    rows = rows[(view["kind"][rows] > Kind.HEADING) & (view["kind"][rows] != Kind.CODE)]
    prose, fields = [], []
    for row in rows[: 4 * _MOST_ROWS]:
        text = plain_words(view.text(row), view["kind"][row] == Kind.FIELD).rstrip(".")
        key = relation_name(text.partition(":")[0])
        if view["kind"][row] != Kind.FIELD:
            day = f"{view.day(row)}: " if view["is_event"][row] else ""
            prose += [day + text] if text else []
        elif not (key in _BOOKKEEPING or is_known(key)) and (
            (entity.path, view["line"][row]) not in stated
        ):
            fields.append(text)
    # The note's own relations come before those that a hundred other notes may have to it.
    relations = [step for step in relations if step.relation not in _BOOKKEEPING]
    relations.sort(key=lambda step: step.source != entity.path)
    related = [f"{step.relation}: {one_line(step.name)}" for step in relations[:4]]
    text = "; ".join([*prose[:1], *related, *fields, *prose[1:_MOST_ROWS]])
    if len(text) > size:
        text = shorten(text, size, placeholder="…").removesuffix("…") or text[: size - 1]
        text += "…"
    return Profile(entity.name, entity.type, entity.path, text, None, entity.path)


def _of_speaker(catalog: Catalog, entity: Named) -> Profile:
    view = catalog.view
    spoke = np.isin(view["speaker"], catalog.roster.speaker_numbers(entity))
    rows = np.flatnonzero(spoke & view.visible)
    first, last = rows[view["day"][rows].argmin()], rows[view["day"][rows].argmax()]
    text = f"quoted {len(rows)} times since {view.day(first)}"
    return Profile(entity.name, entity.type, None, text, view.day(last), view.note(last).path)
