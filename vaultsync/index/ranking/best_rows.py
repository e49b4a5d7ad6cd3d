"""Finds the best few of all rows by a score plus their cosine, without working out every cosine."""

from functools import cached_property

import numpy as np

from vaultsync.index.view import View

# For each row that is wanted, this many get their real cosine. The others have only a rough one.
_RESCORED_WITH_A_SCORE, _RESCORED = 4, 20
_SAMPLE = 4096


class BestRows:
    """For one query. With no `vector`, only the scores count."""

    def __init__(self, view: View, vector: np.ndarray | None) -> None:
        self._view = view
        self._vector = vector if vector is not None and vector.any() else None

    def __call__(
        self, allowed: np.ndarray, count: int, scores: np.ndarray | None = None
    ) -> np.ndarray:
        """Returns at most `count` of the allowed rows, the best first. None has 0 or less."""
        if self._vector is None:
            if scores is None:
                return np.zeros(0, np.intp)
            rows = highest(scores, allowed & (scores > 0), count)
            exact = scores[rows]
        elif scores is None:
            rows = highest(self._rough_cosines, allowed, _RESCORED * count)
            exact = self._view.vectors(rows) @ self._vector
        else:
            rows = highest(self._rough_cosines + scores, allowed, _RESCORED_WITH_A_SCORE * count)
            exact = self._view.vectors(rows) @ self._vector + scores[rows]
        order = np.argsort(-exact, kind="stable")[:count]
        best: np.ndarray = rows[order[exact[order] > 0]]
        return best

    @cached_property
    def _rough_cosines(self) -> np.ndarray:
        assert self._vector is not None
        return self._view.rough_cosines(self._vector[None])


def highest(scores: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
    """The `count` allowed rows with the highest scores and any that tie with them, ascending.

    A sample only says where to look. The result does not depend on it, or on any hidden row.
    """
    step = 1 + len(scores) // _SAMPLE
    sample = np.sort(scores[::step][allowed[::step]])
    # Most likely, half as many again as are wanted lie above the first floor. Enough are sure to
    # lie above the second.
    for place in (3 * count // (2 * step) + 4, count, len(scores) + 1):
        floor = sample[-place] if place <= len(sample) else -np.inf
        if len(rows := np.flatnonzero(allowed & (scores >= floor))) >= count or floor == -np.inf:
            break
    found = scores[rows]
    return rows[found >= np.partition(found, -count)[-count]] if len(rows) > count else rows
