"""An entity in a line or two, for recall."""

import datetime
import re
from dataclasses import dataclass

import numpy as np

from vaultsync.index.entity_names import EntityRef
from vaultsync.index.index import IndexReader
from vaultsync.index.relations import is_known_relation, relation_name
from vaultsync.index.storage.pieces import Kind
from vaultsync.memory.recall.plain_text import cut, is_bookkeeping, plain_words
from vaultsync.notes.encoding import one_line

_ONLY_ATTRIBUTES = re.compile(r"(?:\[[\w -]+::? [^\[\]]*\] ?)+|[\w -]+:: .*")
PART_DATE = r"(?:(?:edited )?\d{4}-\d\d-\d\d: |undated: )?"
_MOST_ROWS = 12


@dataclass(frozen=True)
class Profile:
    """`path` is None for someone with no note. `source` is where the profile comes from."""

    name: str
    type: str
    path: str | None
    profile: str
    date: datetime.date | None
    source: str


def profile_of(reader: IndexReader, entity: EntityRef) -> Profile:
    view, size = reader.view, reader.view.settings.recall.characters
    if entity.path is None:
        speaks = reader.entities.speaker_numbers(entity)
        return _of_speaker(reader, entity) if speaks else _of_relative(reader, entity, size)
    relations = reader.graph.relations(entity)
    stated = {(step.source, step.line) for step in relations}
    rows = reader.entities.own_rows(entity)
    rows = rows[(view["kind"][rows] > Kind.HEADING) & (view["kind"][rows] != Kind.CODE)]
    prose, fields = [], []
    for row in rows[: 4 * _MOST_ROWS]:
        text = plain_words(view.text(row), view["kind"][row] == Kind.FIELD).rstrip(".")
        is_stated = (view.note(row).path, view["line"][row]) in stated
        if view["kind"][row] == Kind.FIELD:
            is_relation = is_stated or is_known_relation(relation_name(text.partition(":")[0]))
            fields += [] if is_relation or is_bookkeeping(text) else [text]
        elif text and not (is_stated and _ONLY_ATTRIBUTES.fullmatch(text)):
            prose.append(f"{view.day(row)}: {text}" if view["is_event"][row] else text)
    # The note's own relations come before those that a hundred other notes may have to it.
    relations = [step for step in relations if not is_bookkeeping(step.relation)]
    relations.sort(key=lambda step: step.source != entity.path)
    related = [f"{step.relation}: {one_line(step.name)}" for step in relations[:4]]
    others = [one_line(alias) for alias in entity.aliases[:3] if alias not in entity.name]
    called = [f"also called {', '.join(others)}"] if others else []
    text = "; ".join([*prose[:1], *called, *related, *fields, *prose[1:_MOST_ROWS]])
    text = cut(text or _mentioned(reader, entity), size)
    return Profile(entity.name, entity.type, entity.path, text, None, entity.path)


def without_said(profile: str, said: list[str]) -> str:
    """A profile is made of its note's lines, some of which may have been recalled."""
    for words in said:
        part = rf"(?<=[:;] ){PART_DATE}{re.escape(words.rstrip('.'))}(?:; |$)"
        profile = re.sub(part, "", profile, count=1)
    return profile.rstrip(":; ")


def _mentioned(reader: IndexReader, entity: EntityRef) -> str:
    """For a note that says nothing, how much the rest of the vault has to say."""
    view = reader.view
    rows = np.setdiff1d(
        np.array(reader.graph.rows_about(entity), int), reader.entities.own_rows(entity)
    )
    rows = rows[~view.boilerplate[rows] & (view["kind"][rows] != Kind.TITLE)]
    if not len(rows):
        return "nothing is written yet"
    last = view.day(rows[view["day"][rows].argmax()])
    times = "once" if len(rows) == 1 else f"{len(rows)} times"
    return f"mentioned {times}, last on {last}" if last else f"mentioned {times}"


def _of_relative(reader: IndexReader, entity: EntityRef, size: int) -> Profile:
    """Someone who is known only from facts."""
    view, relations = reader.view, reader.graph.relations(entity)
    text = "; ".join(f"{step.relation}: {one_line(step.name)}" for step in relations[:4])
    days = view["day"][reader.graph.rows_about(entity)]
    day = datetime.date.fromordinal(int(days.max())) if days.any() else None
    source = relations[0].source if relations else view.layout.facts
    text = cut(text or _mentioned(reader, entity), size)
    return Profile(entity.name, entity.type, None, text, day, source)


def _of_speaker(reader: IndexReader, entity: EntityRef) -> Profile:
    view = reader.view
    rows = view.spoken_by(reader.entities.speaker_numbers(entity))
    first, last = rows[view["day"][rows].argmin()], rows[view["day"][rows].argmax()]
    text = f"quoted {len(rows)} times since {view.day(first)}"
    return Profile(entity.name, entity.type, None, text, view.day(last), view.note(last).path)
