"""Picks, from all that the user has said in a place, the few sentences that MiniLM compares."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.ranking.best_rows import highest
from vaultsync.index.storage.vectors import embed
from vaultsync.index.view import View, among
from vaultsync.memory.scope import project_in, scope_of

MINUTES = 24 * 60
# In percent, by the words alone.
MAY_CHANGE, MAY_STATE = 3, 25
# So many later sentences, and so many that compete with the statements for them.
_PICKED = 48
_RESCORED = 6 * _PICKED
# Of some months of chat, which is what the chances of a change were checked on.
_USUAL_STATEMENTS = 300


def times_of(view: View, rows: np.ndarray) -> np.ndarray:
    """In minutes. The exchanges of one minute are told apart by their lines."""
    openings = view.exchange_starts[view.exchange_numbers(rows)]
    within_the_day = view["minute"][openings] + view["line"][openings] / 1e5
    days = view["day"][rows].astype(np.float64)
    times: np.ndarray = days * MINUTES + within_the_day * view.episodes[rows]
    return times


class UserStatements:
    """The user's statements in one project, or with "" in chats, where the facts count too."""

    def __init__(self, reader: IndexReader, project: str) -> None:
        view, projects = reader.view, reader.projects
        rows = view.episodes & ~view.replies
        if project:
            rows &= projects.rows_of([project])
        else:
            rows &= ~projects.rows_of(projects.all)
            facts = [view.numbers[path] for path in view.layout.fact_files if path in view.numbers]
            rows |= view.mask_of_notes(facts)
            scoped = np.flatnonzero(rows & view["has_scope"]).tolist()
            rows[[row for row in scoped if project_in(scope_of(view.text(row)))]] = False
        self._view, self._mask = view, rows & view.recallable & (view["day"] > 0)

    def changes_after(self, time: float, texts: Sequence[str], own: np.ndarray) -> np.ndarray:
        """Those that may tell of a change to the texts. Their `own` rows are among them if so."""
        rows = self._changing[self._side_of(self._changing, time) > 0]
        return np.union1d(self._closest(rows, texts, "tells_change"), among(own, rows))

    def states_before(self, time: float, texts: Sequence[str], own: np.ndarray) -> np.ndarray:
        """Those that the texts may be changes to, but for the `own` rows."""
        rows = self._stating[self._side_of(self._stating, time) < 0]
        others = np.delete(rows, rows.searchsorted(among(own, rows)))
        return self._closest(others, texts, "tells_state")

    @property
    def crowding(self) -> float:
        """A change replaces one statement. The more there are, the less likely is each to be it."""
        return max(1.0, len(self._stating) / _USUAL_STATEMENTS)

    @cached_property
    def _changing(self) -> np.ndarray:
        view = self._view
        return np.flatnonzero(self._mask & ((view["tells_change"] >= MAY_CHANGE) | ~view.episodes))

    @cached_property
    def _stating(self) -> np.ndarray:
        return np.flatnonzero(self._mask & (self._view["tells_state"] >= MAY_STATE))

    def _side_of(self, rows: np.ndarray, time: float) -> np.ndarray:
        """Positive for a row that is later, and negative for one that is earlier."""
        sides: np.ndarray = self._view["day"].take(rows) - int(time // MINUTES)
        that_day = np.flatnonzero(sides == 0)
        sides[that_day] = np.sign(times_of(self._view, rows[that_day]) - time)
        return sides

    def _closest(self, rows: np.ndarray, texts: Sequence[str], column: str) -> np.ndarray:
        """By the static vectors, the chance in that column, and age."""
        view = self._view
        if len(rows) <= _PICKED:
            return rows
        days = view["day"].take(rows)
        months = (days.max() - days).astype(np.float32) / 30
        scores = view[column].take(rows) / np.float32(200) - np.log2(1 + months) / 20
        if view.model:
            vectors = embed(view.model, texts)
            rough = scores + view.rough_cosines(vectors, rows)
            places = highest(rough, np.ones(len(rows), np.bool_), _RESCORED)
            rows = rows[places]
            scores = scores[places] + (view.vectors(rows) @ vectors.T).max(axis=1)
        return np.sort(rows[np.argsort(-scores, kind="stable")[:_PICKED]])
