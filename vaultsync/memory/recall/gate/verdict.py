"""The entries that a message calls up, best first, and why."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.moved_messages import project_at
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import RESPELLED, term_weights
from vaultsync.index.ranking.rank import newer_first, successive_versions
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.view import View
from vaultsync.language.classifier import classify
from vaultsync.language.pasted import own_words
from vaultsync.language.words import has_run, words
from vaultsync.memory.guessed_scope import SUBJECT
from vaultsync.memory.portrait.lasting import MESSAGE
from vaultsync.memory.recall.gate import other_languages
from vaultsync.memory.recall.gate.features import Features, features_of
from vaultsync.memory.recall.gate.passages import words_of
from vaultsync.memory.recall.gate.shortlist import (
    RecallRequest,
    Shortlist,
    is_in_english,
    shortlists,
)

# An entry whose score is this far below the best has half the chance that the best has.
_HALF_AS_LIKELY = 4.0
_GUARANTEED, _LEEWAY = 0.75, 0.05
# The rarity of a word such as `film`. `house` and `help` have less.
_RARE = 0.4
_MOST_OF_IT = 2 / 3
# In log-odds.
_USUAL_ODDS, _MOST_AGAINST, _MOST_FOR, _FROM_A_CHAT = 0.5, 3.0, 1.0, 2.0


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


def judge(reader: IndexReader, request: RecallRequest) -> list[Verdict]:
    """The best entry has the chance that any of them is needed, and the others have less."""
    if not (lists := shortlists(reader, request, reader.view.settings.recall.memories)):
        return []
    features = features_of(reader, request, lists)
    kind = WITH_MINILM if features.vectors else WITHOUT_MINILM
    scores = networks()[kind].scores(features)
    if request.query.language:
        scores = other_languages.corrected(scores, features.signals, kind)
    if request.in_context is not None and features.vectors:
        scores = scores + _odds_in_a_hook(reader, request, lists, features)
    needed = 1 / (1 + np.exp(-np.logaddexp.reduce(scores)))
    whole, query = lists[0], request.query
    places = {place: at for at, place in enumerate(whole.places.tolist())}
    versions = successive_versions(reader.view, whole.query, whole.found, whole.scores)
    scores = newer_first([places[place] for place in versions if place in places], scores)
    chances = needed * 0.5 ** (((scores.max() - scores) / _HALF_AS_LIKELY) ** 2)
    # In a language that the vault does not name, every word passes for rare, so a few shared
    # ones prove little.
    if not (is_in_english(query) or query.language):
        chances = np.minimum(chances, features.signals["covered"] + _LEEWAY)
    guaranteed = np.flatnonzero(_is_guaranteed(reader.view, whole, features))
    if (same_error := request.reach(reader).same_error[features.rows]).any():
        guaranteed = np.append(guaranteed, np.argmax(np.where(same_error, scores, -np.inf)))
    chances[guaranteed] = np.maximum(chances[guaranteed], _GUARANTEED)
    origins = [(shortlist, place) for shortlist in lists for place in shortlist.places.tolist()]
    verdicts: dict[int, Verdict] = {}
    for at in np.argsort(-scores.round(4), kind="stable").tolist():
        (shortlist, place), row = origins[at], int(features.rows[at])
        if row not in verdicts:
            verdicts[row] = Verdict(
                row,
                float(chances[at]),
                round(float(shortlist.scores[place]), 4),
                shortlist.query,
                shortlist.found.matches[:, place],
                bool(shortlist.found.signals["date"][place] > 0),
                features.vectors["entry"][at] if features.vectors else None,
            )
    return list(verdicts.values())


def _odds_in_a_hook(
    reader: IndexReader, request: RecallRequest, lists: list[Shortlist], features: Features
) -> np.ndarray:
    """In a hook nobody asked for memory, and old talk has some word in common with any message.

    So it is given sooner for a message about the user's own affairs, and later for trivia or
    routine. A wish for everyday advice is no reason to bring up code, and in a project
    its own talk comes before a chat's.
    """
    view, rows = reader.view, features.rows
    # The text that a message only hands over, say to be translated, does not show what it wants.
    asked = [Passage(own_words(shortlist.query.text)) for shortlist in lists]
    chances = reader.sentence_vectors.classify(MESSAGE, asked)
    on_work = chances["past"] + chances["work"]
    in_a_project = np.array([bool(project_at(view, row)) for row in rows.tolist()])
    has_scope = view["has_scope"][rows] & ~view.episodes[rows]
    is_elsewhere = (in_a_project | has_scope) & ~request.reach(reader).own[rows]
    said = [words_of(view, row) for row in rows.tolist()]
    subjects = classify(SUBJECT, said, features.vectors["entry"])
    is_code = is_elsewhere * (subjects["work"] + subjects["error"])
    chance = (on_work + chances["advice"] * (1 - is_code[:, None])).max(axis=1)
    odds = np.log(chance + 1e-4) - np.log(1 - chance + 1e-4) - _USUAL_ODDS
    # Nearly every message in a project is about one's own affairs.
    odds = np.clip(odds, -_MOST_AGAINST, 0 if request.project else _MOST_FOR)
    if request.project:
        names_it = np.array([has_run(words(request.project), words(text)) for text in said])
        odds -= _FROM_A_CHAT * (1 - chances["advice"].max()) * ~(in_a_project | names_it)
    adjustment: np.ndarray = odds * (view.episodes[rows] | is_elsewhere)
    return adjustment


def _is_guaranteed(view: View, whole: Shortlist, features: Features) -> np.ndarray:
    """Marks entries that come whatever the network says. Dialogue has every word somewhere."""
    signals = {name: values[: len(whole.places)] for name, values in features.signals.items()}
    weights = term_weights(whole.query)
    is_held = whole.found.matches[weights >= _RARE][:, whole.places] >= RESPELLED
    is_sought = (signals["query_wants_to_know"] > 0) | (signals["query_keywords"] >= 0.5)
    is_sought |= signals["is_standing"] > 0
    has_every_word = is_held.all(axis=0) & is_sought & (weights.max() >= _RARE)
    # The syllables of a rare word are common, so to have all rare ones proves little.
    if whole.query.language and whole.query.language.is_in_syllables:
        has_every_word &= signals["covered"] >= _MOST_OF_IT
    is_a_habit = (signals["is_standing"] * signals["tells_a_habit"] > 0) & whole.query.is_a_plan
    bears_on_the_plan = is_a_habit & (signals["rarest_shared"] >= _RARE)
    guaranteed: np.ndarray = (has_every_word | bears_on_the_plan) & ~view.dialogue[whole.rows]
    return guaranteed


WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WITH_MINILM, WITHOUT_MINILM = "with MiniLM", "without MiniLM"


@dataclass(frozen=True)
class Network:
    """The weights `entry` and `query` turn MiniLM's vectors into a few more signals, such as
    how much a sentence is like a taste, or a message like a request for advice."""

    names: list[str]
    weights: dict[str, np.ndarray]

    def scores(self, features: Features) -> np.ndarray:
        weights = self.weights
        inputs = np.stack([features.signals[name] for name in self.names], axis=1)
        inputs = (inputs - weights["mean"]) / weights["spread"]
        kinds = (
            vectors @ weights[name] for name, vectors in features.vectors.items() if name in weights
        )
        inputs = np.hstack([inputs, *kinds])
        hidden = np.tanh(inputs @ weights["hidden"] + weights["hidden_bias"])
        scores: np.ndarray = inputs @ weights["direct"] + hidden @ weights["out"] + weights["bias"]
        return scores


@cache
def networks() -> dict[str, Network]:
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    return {
        kind: Network(
            own.pop("names"), {name: np.array(values, np.float32) for name, values in own.items()}
        )
        for kind, own in stored.items()
    }
