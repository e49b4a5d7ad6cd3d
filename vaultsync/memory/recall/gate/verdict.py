"""The entries that a message calls up, best first, and why."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import RESPELLED, term_weights
from vaultsync.index.ranking.rank import newer_first, successive_versions
from vaultsync.index.view import View
from vaultsync.language import chinese
from vaultsync.memory.recall.gate.features import Features, features_of
from vaultsync.memory.recall.gate.shortlist import (
    RecallRequest,
    Shortlist,
    is_in_english,
    shortlists,
)

# An entry whose score is this far below the best has half the chance that the best has.
_HALF_AS_LIKELY = 4.0
_PROMISED, _LEEWAY = 0.75, 0.05
# The rarity of a telling word, such as `film`. `house` and `help` have less.
_TELLING = 0.4


@dataclass(frozen=True)
class Verdict:
    """`chance`, from 0 to 1, is what the threshold applies to. `matches` says how well the entry
    has each term of `query`, which is the message or one sentence of it. `score` is search's."""

    row: int
    chance: float
    score: float
    query: Query
    matches: np.ndarray
    in_period: bool = False
    vector: np.ndarray | None = None


def judge(reader: IndexReader, asked: RecallRequest, wanted: int) -> list[Verdict]:
    """The best entry has the chance that any of them is needed, and the others have less."""
    if not (lists := shortlists(reader, asked, wanted)):
        return []
    described = features_of(reader, asked, lists)
    scores = scores_for(described)
    needed = 1 / (1 + np.exp(-np.logaddexp.reduce(scores)))
    whole = lists[0]
    places = {place: at for at, place in enumerate(whole.places.tolist())}
    versions = successive_versions(reader.view, whole.query, whole.found, whole.scores)
    scores = newer_first([places[place] for place in versions if place in places], scores)
    chances = needed * 0.5 ** (((scores.max() - scores) / _HALF_AS_LIKELY) ** 2)
    query = asked.query
    # In any other language every word passes for rare, so a few shared ones prove little.
    if not (is_in_english(query) or query.is_german or any(chinese.runs(query.text))):
        chances = np.minimum(chances, described.signals["covered"] + _LEEWAY)
    promised = np.flatnonzero(_is_promised(reader.view, whole, described))
    chances[promised] = np.maximum(chances[promised], _PROMISED)
    origins = [(one, place) for one in lists for place in one.places.tolist()]
    judged: dict[int, Verdict] = {}
    for at in np.argsort(-scores.round(4), kind="stable").tolist():
        (one, place), row = origins[at], int(described.rows[at])
        judged.setdefault(
            row,
            Verdict(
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


def _is_promised(view: View, whole: Shortlist, described: Features) -> np.ndarray:
    """Entries of notes that come whatever the network says. Talk has every word somewhere."""
    signals = {name: values[: len(whole.places)] for name, values in described.signals.items()}
    weights = term_weights(whole.query)
    is_held = whole.found.matches[weights >= _TELLING][:, whole.places] >= RESPELLED
    is_sought = (signals["query_wants_to_know"] > 0) | (signals["query_keywords"] >= 0.5)
    is_sought |= signals["is_standing"] > 0
    has_every_word = is_held.all(axis=0) & is_sought & (weights.max() >= _TELLING)
    is_a_habit = (signals["is_standing"] * signals["tells_a_habit"] > 0) & whole.query.is_a_plan
    bears_on_the_plan = is_a_habit & (signals["rarest_shared"] >= _TELLING)
    promised: np.ndarray = (has_every_word | bears_on_the_plan) & ~view.dialogue[whole.rows]
    return promised


WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WITH_MINILM, WITHOUT_MINILM = "with MiniLM", "without MiniLM"


@dataclass(frozen=True)
class Network:
    """The weights `entry` and `query` turn MiniLM's vectors into a few more signals, such as
    how much a sentence is like a taste, or a message like a request for advice."""

    names: list[str]
    weights: dict[str, np.ndarray]

    def scores(self, described: Features) -> np.ndarray:
        weights = self.weights
        inputs = np.stack([described.signals[name] for name in self.names], axis=1)
        inputs = (inputs - weights["mean"]) / weights["spread"]
        kinds = (it @ weights[name] for name, it in described.vectors.items() if name in weights)
        inputs = np.hstack([inputs, *kinds])
        hidden = np.tanh(inputs @ weights["hidden"] + weights["hidden_bias"])
        scores: np.ndarray = inputs @ weights["direct"] + hidden @ weights["out"] + weights["bias"]
        return scores


@cache
def networks() -> dict[str, Network]:
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    return {
        kind: Network(
            own.pop("names"), {name: np.array(it, np.float32) for name, it in own.items()}
        )
        for kind, own in stored.items()
    }


def scores_for(described: Features) -> np.ndarray:
    return networks()[WITH_MINILM if described.vectors else WITHOUT_MINILM].scores(described)
