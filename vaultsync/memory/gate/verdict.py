"""The entries that a message calls up, best first, and why."""

from dataclasses import dataclass

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.index.query import Query
from vaultsync.index.ranking.changes import newer_first, outdated
from vaultsync.memory.gate.candidates import Asked, shortlists
from vaultsync.memory.gate.network import scores_for
from vaultsync.memory.gate.signals import describe

# An entry whose score is this far below the best has half the chance that the best has.
_HALF_AS_LIKELY = 4.0


@dataclass(frozen=True)
class Judged:
    """`chance`, from 0 to 1, is what the threshold applies to. `matches` says how well the entry
    has each term of `query`, which is the message or one sentence of it. `score` is search's."""

    row: int
    chance: float
    score: float
    query: Query
    matches: np.ndarray
    in_period: bool = False
    vector: np.ndarray | None = None


def judge(catalog: Catalog, asked: Asked, wanted: int) -> list[Judged]:
    """The best entry has the chance that any of them is needed, and the others have less."""
    if not (lists := shortlists(catalog, asked, wanted)):
        return []
    described = describe(catalog, asked, lists)
    scores = scores_for(described)
    needed = 1 / (1 + np.exp(-np.logaddexp.reduce(scores)))
    whole = lists[0]
    places = {place: at for at, place in enumerate(whole.places.tolist())}
    versions = outdated(catalog.view, whole.query, whole.found, whole.scores)
    scores = newer_first([places[place] for place in versions if place in places], scores)
    chances = needed * 0.5 ** (((scores.max() - scores) / _HALF_AS_LIKELY) ** 2)
    origins = [(one, place) for one in lists for place in one.places.tolist()]
    judged: dict[int, Judged] = {}
    for at in np.argsort(-scores.round(4), kind="stable").tolist():
        (one, place), row = origins[at], int(described.rows[at])
        judged.setdefault(
            row,
            Judged(
                row,
                float(chances[at]),
                round(float(one.scores[place]), 4),
                one.query,
                one.found.matches[:, place],
                bool(one.found.signals["date"][place] > 0),
                described.vectors["entry"][at] if described.vectors else None,
            ),
        )
    return list(judged.values())
