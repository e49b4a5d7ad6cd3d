"""Adapts the gate, whose network was fitted mostly on English, to a message in another language.

One correction serves them all. benchmarks/fit_languages.py fits it.
"""

import json
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import term_weights
from vaultsync.index.view import View
from vaultsync.language import unspaced
from vaultsync.language.languages import Language, words_in
from vaultsync.language.sentences import QUESTION_MARKS
from vaultsync.memory.recall.gate.shortlist import Shortlist

CORRECTION_FILE = Path(__file__).with_name("other_languages.json")
_READ_CHARACTERS = 1000
_RARE = 0.5
_LETTERS, _CHINESE_CHARACTERS = 5, 2


def signals_of(view: View, message: Query, shortlist: Shortlist) -> dict[str, np.ndarray]:
    """Returns more signals, and those anew that the English rules get wrong."""
    query, language = shortlist.query, message.language
    texts = [view.text(row)[:_READ_CHARACTERS] for row in shortlist.rows.tolist()]
    is_thai = language == Language("th")
    is_by_character = unspaced.has(message.text) and not is_thai
    marks = (*QUESTION_MARKS, ";") if language == Language("el") else QUESTION_MARKS
    asks = any(mark in query.text for mark in marks)
    # A Chinese word of two characters shares its rarity among three terms.
    rarest = term_weights(query).max() * (3 if is_by_character else 1)
    signals: dict[str, np.ndarray | float] = {
        "query_asks": asks,
        "query_wants_to_know": asks,
        "is_a_common_remark": not asks and rarest < _RARE,
        "is_by_character": is_by_character,
        "lacks_frequencies": is_thai,
        **_shared_letters(query.text, texts, _CHINESE_CHARACTERS if is_by_character else _LETTERS),
    }
    if is_thai:
        # The index counts each letter as a word.
        signals |= {
            "message_length": np.log1p(len(words_in(message.text))),
            "query_length": np.log1p(len(words_in(query.text))),
            "length": np.log1p([len(words_in(text)) for text in texts]),
        }
    return {name: np.full(len(texts), value, np.float32) for name, value in signals.items()}


def _shared_letters(message: str, texts: list[str], size: int) -> dict[str, np.ndarray]:
    """Runs of letters show what stems do not: word order, accents and the forms of a name."""

    def runs_in(text: str) -> set[str]:
        text = text[:_READ_CHARACTERS].casefold()
        return {text[at : at + size] for at in range(len(text) - size + 1)}

    asked = runs_in(message)
    shared = [asked & runs_in(text) for text in texts]
    having = Counter(chain(*shared))
    shares = np.array([len(runs) for runs in shared]) / max(1, len(asked))
    # A run that many of the entries have counts for less.
    telling = np.array([sum(having[run] ** -0.5 for run in sorted(runs)) for runs in shared])
    return {
        "letters_shared": shares,
        "letters_below_best": shares.max() - shares,
        "telling_letters_shared": telling / max(1, len(asked)),
        "telling_letters": np.log1p(telling),
    }


def corrected(scores: np.ndarray, signals: Mapping[str, np.ndarray], kind: str) -> np.ndarray:
    """Returns a weighted sum of the signals and of the `scores` of the network of that `kind`."""
    inputs = {**signals, "network": scores, "bias": np.ones_like(scores)}
    weighted = [weight * inputs[name] for name, weight in _weights()[kind].items()]
    return np.asarray(np.sum(weighted, axis=0))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(CORRECTION_FILE.read_bytes()))
