"""The entries that a message calls up, best first, and why."""

from dataclasses import dataclass

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.index.query import Query
from vaultsync.index.ranking.changes import newer_first, outdated
from vaultsync.index.ranking.coverage import rarities
from vaultsync.index.ranking.keywords import RESPELLED
from vaultsync.index.view import View
from vaultsync.language import chinese
from vaultsync.memory.recall.gate.candidates import Asked, Shortlist, is_in_english, shortlists
from vaultsync.memory.recall.gate.network import scores_for
from vaultsync.memory.recall.gate.signals import Described, describe

# An entry whose score is this far below the best has half the chance that the best has.
_HALF_AS_LIKELY = 4.0
_PROMISED, _LEEWAY = 0.75, 0.05
# The rarity of a telling word, such as `film`. `house` and `help` have less.
_TELLING = 0.4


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
    query = asked.query
    # In any other language every word passes for rare, so a few shared ones prove little.
    if not (is_in_english(query) or query.is_german or any(chinese.runs(query.text))):
        chances = np.minimum(chances, described.signals["covered"] + _LEEWAY)
    promised = np.flatnonzero(_is_promised(catalog.view, whole, described))
    chances[promised] = np.maximum(chances[promised], _PROMISED)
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


def _is_promised(view: View, whole: Shortlist, described: Described) -> np.ndarray:
    """Entries of notes that come whatever the network says. Talk has every word somewhere."""
    signals = {name: values[: len(whole.places)] for name, values in described.signals.items()}
    weights = rarities(whole.query)
    is_held = whole.found.matches[weights >= _TELLING][:, whole.places] >= RESPELLED
    is_sought = (signals["query_wants_to_know"] > 0) | (signals["query_keywords"] >= 0.5)
    is_sought |= signals["is_standing"] > 0
    has_every_word = is_held.all(axis=0) & is_sought & (weights.max() >= _TELLING)
    is_a_habit = (signals["is_standing"] * signals["tells_a_habit"] > 0) & whole.query.tells_a_plan
    bears_on_the_plan = is_a_habit & (signals["rarest_shared"] >= _TELLING)
    promised: np.ndarray = (has_every_word | bears_on_the_plan) & ~view.dialogue[whole.rows]
    return promised
