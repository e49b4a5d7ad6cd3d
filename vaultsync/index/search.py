"""Search: a query and filters in, hits out, which can be grouped by their notes."""

import datetime
import re
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from vaultsync.index.entity_names import EntityRef
from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.rank import rank
from vaultsync.index.ranking.signals import within
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.storage.rows import tag_terms
from vaultsync.index.view import View, mask_of
from vaultsync.language.frequency import frequencies
from vaultsync.language.periods import Period
from vaultsync.language.words import fold, has_run, stem, words
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.links import readable
from vaultsync.privacy.audience import is_under, path_key

_UNFINISHED_WORD = re.compile(r"(?<![\w'’.-])[^\W\d_]{3,40}\Z")
_MOST_COMPLETIONS = 200


@dataclass(frozen=True)
class Hit:
    """`text` stands verbatim on lines `line` to `end_line`. Scores compare within one search.

    In an episode, `speaker` says whose words they are: `User`, `Assistant`, or another's name.
    In a document, the lines are those of the text that `notes.read` gives. A PDF has a `page`.
    """

    path: str
    line: int
    end_line: int
    text: str
    date: datetime.date | None
    score: float
    speaker: str | None = None
    page: int | None = None

    @property
    def place(self) -> str:
        """Such as `Boat.md:12`, or `Manual.pdf, page 3`."""
        return f"{self.path}, page {self.page}" if self.page else f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Filters:
    """A row must lie in any of the folders, and meet all the rest."""

    folders: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    entity: EntityRef | None = None
    period: Period | None = None


def search(reader: IndexReader, query: Query, filters: Filters, limit: int) -> list[Hit]:
    """Returns the best hits. With filters and no query, those are the newest that pass them."""
    view = reader.view
    allowed = allowed_rows(reader, filters, query.phrases)
    if query.text:
        ranked = rank(reader, query, allowed, 2 * limit)
        hits = (hit_at(view, match.row, match.score) for match in ranked)
    else:
        rows = np.flatnonzero(allowed & (view["kind"] > Kind.HEADING) & (filters != Filters()))
        newest = sorted(rows.tolist(), key=lambda row: (-view["day"][row], view.note(row).path))
        hits = (hit_at(view, row, 0.0) for row in newest)
    # A title shows its note's opening entry, which may have been found by itself too.
    distinct: dict[tuple[str, int, str], Hit] = {}
    while len(distinct) < limit and (hit := next(hits, None)):
        distinct.setdefault((hit.path, hit.line, hit.text), hit)
    return list(distinct.values())


def hit_at(view: View, row: int, score: float) -> Hit:
    path, lines = view.note(row).path, (int(view["line"][row]), int(view["end_line"][row]))
    page = int(view["page"][row]) or None
    return Hit(path, *lines, view.text(row), view.day(row), score, view.speaker(row), page)


def allowed_rows(reader: IndexReader, filters: Filters, phrases: list[list[str]]) -> np.ndarray:
    """Marks the rows that pass the filters and hold every quoted phrase."""
    view = reader.view
    allowed = view.visible.copy()
    # A folder may have a comma in its name, so only `[...]` is also read as a list.
    listed = (name for text in filters.folders if text.startswith("[") for name in as_list(text))
    folders = [name.removeprefix("./").strip("/") for name in (*filters.folders, *listed)]
    if folders and not {"", "."} & set(folders):
        inside = [n for path, n in view.numbers.items() if any(is_under(path, f) for f in folders)]
        allowed &= view.mask_of_notes(inside)
    for tag in chain.from_iterable(map(as_list, filters.tags)):
        allowed &= _tagged(view, path_key(tag.lstrip("#")))
    if filters.entity:
        allowed &= mask_of(reader.graph.rows_about(filters.entity), len(allowed))
    if filters.period:
        allowed &= within(view["day"], filters.period)
    for phrase in phrases:
        rows = view.rows_with([stem(word) for word in phrase])
        quoting = [row for row in rows[allowed[rows]] if _has_phrase(view.text(row), phrase)]
        allowed &= mask_of(quoting, len(allowed))
    return allowed


def _has_phrase(text: str, phrase: list[str]) -> bool:
    return any(has_run(phrase, words(form)) for form in {text, readable(text)})


def _tagged(view: View, tag: str) -> np.ndarray:
    mask = view.mask_of_notes([n for n, note in view.notes.items() if tag in tag_terms(note.tags)])
    mask[view.postings(tag, "tags")[0]] = True
    return mask


def complete_query(view: View, query: str) -> str:
    """Finishes the word that is still being typed, unless some entry has it already.

    The index holds only stems, so whole words come from titles and from everyday English. The
    one that most entries have wins.
    """

    def entries_with(word: str) -> int:
        return len(view.postings(stem(word))[0])

    if not (last := _UNFINISHED_WORD.search(query)) or entries_with(start := fold(last[0])):
        return query
    names = (name for note in view.notes.values() for name in (note.title, *note.aliases))
    in_names = sorted({word for name in names if start in fold(name) for word in words(name)})
    completions = (word for word in (*in_names, *frequencies("en")) if word.startswith(start))
    best = max(islice(completions, _MOST_COMPLETIONS), key=entries_with, default="")
    return query[: last.start()] + best if best and entries_with(best) else query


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
