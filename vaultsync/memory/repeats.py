"""A task that stays overdue is collected again each day. Recall tells of it once."""

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.index.language.words import terms
from vaultsync.index.query import Query
from vaultsync.index.ranking.rank import Ranked, rank
from vaultsync.index.view import View
from vaultsync.notes.collected import item_in

_ROUNDS = 4


def best_once(catalog: Catalog, query: Query, allowed: np.ndarray, count: int) -> list[Ranked]:
    """The best `count` rows. Of an item's lines only the latest takes part, or the latest within
    the days asked about, so that the others crowd nothing out."""
    view, settled, allowed = catalog.view, set[str](), allowed.copy()
    for _ in range(_ROUNDS):
        best = rank(catalog, query, allowed, count)[:count]
        items = {item for it in best if (item := item_in(view.text(it.row)))} - settled
        settled |= items
        if not (earlier := [row for item in items for row in _earlier(view, item, query)]):
            break
        allowed[earlier] = False
    return [it for it in best if allowed[it.row]]


def _earlier(view: View, item: str, query: Query) -> list[int]:
    rows = [row for row in view.holding(terms(item)).tolist() if item_in(view.text(row)) == item]

    def lateness(row: int) -> tuple[bool, int]:
        day, period = view.day(row), query.period
        return bool(day and period and day in period), int(view["day"][row])

    return sorted(rows, key=lateness)[:-1]
