"""Search: a query and filters in, hits out."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.index.filters import Filters, allowed_rows
from vaultsync.index.query import Query
from vaultsync.index.ranking.rank import rank
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View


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


def search(catalog: Catalog, query: Query, filters: Filters, limit: int) -> list[Hit]:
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
