"""Which entries a message calls up: those that the gate lets through, and those that it asks for
by a note's title, by a name or by their day."""

import re
from collections.abc import Iterator

import numpy as np

from vaultsync.index.entity_names import EntityRef
from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import SYNONYM
from vaultsync.index.ranking.rank import TITLE_SCORE
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.cues import FIRST_PERSON
from vaultsync.language.words import terms
from vaultsync.memory.hot.hot_file import pointer_target
from vaultsync.memory.recall.gate.shortlist import RecallRequest
from vaultsync.memory.recall.gate.verdict import Verdict, judge
from vaultsync.memory.recall.plain_text import is_bookkeeping, plain_words

# Beside a memory that scores this much more, one that only names the same entity is noise.
_OUTCLASSED = 5.0
_ASKS = re.compile(r"^\W*(?:what|who|where|when|which|did|was|were|remind|recap)\b", re.I)
_LOOKS_BACK = re.compile(r"\b(?:did|happened|was|were|done|have)\b", re.I)


def relevant(reader: IndexReader, request: RecallRequest) -> Iterator[tuple[Verdict, bool]]:
    """Best first, each with whether it answers the message or is only about a name in it."""
    view, query, limits = reader.view, request.query, reader.view.settings.recall
    named, by_date = reader.entities.named_in(query.text), asks_about_days(query)
    if not (named or by_date or query.has_subject):
        return
    names = {word for said in named.values() for word in said}
    found = judge(reader, request)
    # What the gate does not let through may still be asked for. That comes in the order of search.
    passed = [verdict for verdict in found if verdict.chance >= limits.threshold and not by_date]
    others = (verdict for verdict in found if verdict.chance < limits.threshold or by_date)
    found = passed + sorted(others, key=lambda verdict: -verdict.score)
    # Search knows that a plan with someone calls for the likes and limits in their note.
    if query.is_a_plan and any(entity.path for entity in named):
        found.sort(key=lambda verdict: -verdict.score)
    seen, best = {""}, None
    for verdict in (*_titled(view, query), *found):
        row = verdict.row
        is_of_the_days = by_date and verdict.in_period and not view.replies[row]
        answers = is_of_the_days or (not by_date and verdict.chance >= limits.threshold)
        is_outclassed = best is not None and verdict.score < best - _OUTCLASSED
        has_a_place = bool(named) and len(seen) <= limits.memories and not is_outclassed
        is_wanted = answers or (has_a_place and _is_about(reader, row, list(named)))
        if is_wanted and _says_something(view, row, query):
            title = view.note(row).title.casefold()
            said = plain_words(view.text(row)).casefold()
            # The same field in two notes says two things.
            key = f"{title} {said}" if view["kind"][row] == Kind.FIELD else said
            if key not in seen and said != title:
                seen.add(key)
                best = verdict.score if best is None and verdict.score < TITLE_SCORE else best
                yield verdict, answers and (by_date or _has_name_and_rest(names, verdict))


def _titled(view: View, query: Query) -> list[Verdict]:
    whole = np.ones(len(query.terms), np.float32)
    rows = view.title_rows[view.notes_titled(query.text)].tolist()
    plain = (row for row in rows if not (view.boilerplate[row] or view["voice"][row]))
    return [Verdict(row, 1.0, TITLE_SCORE, query, whole) for row in plain]


def _has_name_and_rest(names: set[str], verdict: Verdict) -> bool:
    """A rare name outweighs the rest of "what is Okafor's shoe size?", but does not answer it.
    Nor does somebody else's shoe size."""
    terms = verdict.query.terms
    rest = [at for at, term in enumerate(terms) if term.is_informative and term.word not in names]
    naming = [at for at, term in enumerate(terms) if term.word in names]
    parts = (naming, rest) if naming and rest else ()
    return all((verdict.matches[part] >= SYNONYM).any() for part in parts)


def asks_about_days(query: Query) -> bool:
    """As in "what did I do last Tuesday?": the date is all that the message is about."""
    if query.period is None or query.has_subject:
        return False
    looks_back = _LOOKS_BACK.search(query.text) or FIRST_PERSON.search(query.text)
    return bool(_ASKS.search(query.text) and looks_back)


def _says_something(view: View, row: int, query: Query) -> bool:
    """A title shows its note's first prose, if there is any. A field that only files the note
    counts when it holds what was asked for, as `tags: recipes` may."""
    if pointer_target(text := view.text(row)):
        return False
    if view["kind"][row] == Kind.TITLE:
        rows = view.rows_in(view.note(row).path)
        shown = rows[view["line"][rows] == view["line"][row]]
        return bool((view["kind"][shown] > Kind.FIELD).any())
    if view["kind"][row] != Kind.FIELD or not is_bookkeeping(text):
        return True
    names = " ".join([view.note(row).title, *view.note(row).aliases])
    asked = {term.key for term in query.terms if term.is_informative}
    return bool(asked.intersection(terms(text)).difference(terms(names)))


def _is_about(reader: IndexReader, row: int, named: list[EntityRef]) -> bool:
    """Fields are left to the profile, which says the same in fewer words."""
    view, entities = reader.view, reader.entities
    if view["kind"][row] == Kind.FIELD or view.replies[row]:
        return False
    mentioned = entities.named_in(text := view.text(row))
    if any(entity in mentioned or row in entities.own_rows(entity) for entity in named):
        return True
    # A fact that begins "Daughter" is indexed under her name too, though its text lacks that.
    names = (terms(entity.name) for entity in named if entity.type == "person")
    return view.note(row).path in view.layout.fact_files and any(
        keys and keys[0] not in terms(text) and row in view.rows_with(keys) for keys in names
    )
