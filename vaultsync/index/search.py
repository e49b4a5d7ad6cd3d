"""Search: a query and filters in, hits out."""

import datetime
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from vaultsync.index.entity_names import EntityRef
from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.rank import rank
from vaultsync.index.ranking.signals import within
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.storage.shard import tag_terms
from vaultsync.index.view import View
from vaultsync.language.frequency import frequencies
from vaultsync.language.periods import Period
from vaultsync.language.words import find_run, fold, stem, words
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.links import readable
from vaultsync.privacy.audience import is_under, path_key


@dataclass(frozen=True)
class Filters:
    """A row must lie in any of the folders, and meet all the rest."""

    folders: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    entity: EntityRef | None = None
    period: Period | None = None


@dataclass(frozen=True)
class Hit:
    """`text` stands verbatim on lines `line` to `end_line`. Scores compare within one search.

    In an episode, `speaker` says whose words they are: `User`, `Assistant`, or another's name.
    """

    path: str
    line: int
    end_line: int
    text: str
    date: datetime.date | None
    score: float
    speaker: str | None = None


def hit_at(view: View, row: int, score: float) -> Hit:
    lines = int(view["line"][row]), int(view["end_line"][row])
    return Hit(view.note(row).path, *lines, view.text(row), view.day(row), score, view.voice(row))


def search(catalog: IndexReader, query: Query, filters: Filters, limit: int) -> list[Hit]:
    """With filters and no query, the newest entries that pass them."""
    view = catalog.view
    allowed = allowed_rows(catalog, filters, query.phrases)
    if query.text:
        hits = (hit_at(view, it.row, it.score) for it in rank(catalog, query, allowed, 2 * limit))
    else:
        rows = np.flatnonzero(allowed & (view["kind"] > Kind.HEADING) & (filters != Filters()))
        newest = sorted(rows.tolist(), key=lambda row: (-view["day"][row], view.note(row).path))
        hits = (hit_at(view, row, 0.0) for row in newest)
    return list(islice(_distinct(hits), min(limit, view.size)))


def _distinct(hits: Iterable[Hit]) -> Iterator[Hit]:
    """A title shows its note's opening entry, which may have been found by itself too."""
    seen = set()
    for hit in hits:
        if (place := (hit.path, hit.line, hit.text)) not in seen:
            seen.add(place)
            yield hit


def allowed_rows(catalog: IndexReader, filters: Filters, phrases: list[list[str]]) -> np.ndarray:
    view = catalog.view
    allowed = view.visible.copy()
    # A folder may have a comma in its name, so only `[...]` is also read as a list.
    named = (name for given in filters.folders for name in (given, *_listed(given)))
    folders = [folder.removeprefix("./").strip("/") for folder in named]
    if folders and not {"", "."} & set(folders):
        inside = [n for path, n in view.numbers.items() if any(is_under(path, f) for f in folders)]
        allowed &= view.rows_of(inside)
    for tag in chain.from_iterable(map(as_list, filters.tags)):
        allowed &= _tagged(view, path_key(tag.lstrip("#")))
    if filters.entity:
        allowed &= _mask(view, rows_about(catalog, filters.entity))
    if filters.period:
        allowed &= within(view["day"], filters.period)
    for phrase in phrases:
        rows = view.holding([stem(word) for word in phrase])
        allowed &= _mask(view, [r for r in rows[allowed[rows]] if _says(view.text(r), phrase)])
    return allowed


def rows_about(catalog: IndexReader, entity: EntityRef) -> list[int]:
    """Its own note, and whatever links to it, names it or was said by it."""
    own, mentions = catalog.roster.own_rows(entity), catalog.roster.mentions(entity)
    return sorted({*own.tolist(), *mentions, *catalog.graph.linking_rows(entity)})


def _listed(text: str) -> list[str]:
    return as_list(text) if text.startswith("[") else []


def _says(text: str, phrase: list[str]) -> bool:
    return any(find_run(phrase, words(form)) >= 0 for form in {text, readable(text)})


def _tagged(view: View, tag: str) -> np.ndarray:
    mask = view.rows_of([n for n, note in view.notes.items() if tag in tag_terms(note.tags)])
    mask[view.postings(tag, "tags")[0]] = True
    return mask


def _mask(view: View, rows: list[int]) -> np.ndarray:
    mask = np.zeros(len(view.visible), np.bool_)
    mask[rows] = True
    return mask


_UNFINISHED = re.compile(r"(?<![\w'’.-])[^\W\d_]{3,40}\Z")
_MOST_TRIED = 200


def complete_query(view: View, query: str) -> str:
    """The index holds only stems, so whole words come from titles and from everyday English.
    The one that most entries have wins. A word that some entry has already is left as it is."""

    def entries_with(word: str) -> int:
        return len(view.postings(stem(word))[0])

    if not (last := _UNFINISHED.search(query)) or entries_with(start := fold(last[0])):
        return query
    names = (name for note in view.notes.values() for name in (note.title, *note.aliases))
    named = sorted({word for name in names if start in fold(name) for word in words(name)})
    known = (it for it in (*named, *frequencies("en")) if it.startswith(start))
    best = max(islice(known, _MOST_TRIED), key=entries_with, default="")
    return query[: last.start()] + best if best and entries_with(best) else query
