"""Finds the clauses of a message that state something lasting, and where each holds."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np

from vaultsync.index.sentence_vectors import Passage, SentenceVectors
from vaultsync.language.classifier import Chances, classify
from vaultsync.language.clauses import clause_spans
from vaultsync.language.pasted import own_words
from vaultsync.language.sentences import Span, sentence_spans
from vaultsync.memory.scope import CHATS, EVERYWHERE, project_scope

CLASSIFIER = "lasting"
NOTHING, MINOR = "nothing", "minor"
LIFE, WISH, PROJECT, ASKED = KEPT_CLASSES = "life", "wish", "project", "asked"
"""About the user's life; how any assistant should work; about one project; asked to be kept."""

_MOST_CLAUSES = 24
# A clause is picked from the first chance on. From the second, it comes along with its neighbour.
_PICKED, _COMES_ALONG = 0.5, 0.3
# Most messages are below this by their words alone, and then MiniLM need not be loaded.
_WORTH_READING = 0.08
# A rule that is wrongly taken for a general wish would open every other project's conversations.
_SURELY_A_WISH = 0.6
_LONGEST = 200


@dataclass(frozen=True)
class Clause:
    span: Span
    words: str
    sentence: str


@dataclass(frozen=True)
class Statement:
    """`weight` is the classifier's log-odds that it lasts and matters."""

    words: str
    weight: float
    scope: str


def lasting_statements(message: str, project: str, vectors: SentenceVectors) -> list[Statement]:
    """`project` is where the message was said, or "" for a chat."""
    text = own_words(message)
    if not (clauses := list(islice(clauses_of(text), _MOST_CLAUSES))):
        return []
    texts = texts_for_classifier(clauses, bool(project))
    chances = classify(CLASSIFIER, texts, None)
    if _weights(chances).max() >= _WORTH_READING and vectors.is_available():
        encoded = vectors_for_classifier(clauses, lambda own: vectors.of(list(map(Passage, own))))
        chances = classify(CLASSIFIER, texts, encoded)
    weights, statements = _weights(chances), []
    for places in _runs(clauses, weights):
        words = " ".join(text[clauses[places[0]].span[0] : clauses[places[-1]].span[1]].split())
        shares = {name: float(chances[name][places].sum()) for name in KEPT_CLASSES}
        chance = min(float(weights[places].max()), 0.999)
        weight = round(math.log(chance / (1 - chance)), 1)
        statements.append(Statement(_tidied(words), weight, _scope(shares, project)))
    return statements


def clauses_of(text: str) -> Iterator[Clause]:
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        for first, last in clause_spans(sentence):
            yield Clause((start + first, start + last), sentence[first:last], sentence)


def texts_for_classifier(clauses: Sequence[Clause], is_in_project: bool) -> list[str]:
    """The last word tells the classifier where the clause was said."""
    return [f"{clause.words} {'_project' if is_in_project else '_chat'}" for clause in clauses]


def vectors_for_classifier(
    clauses: Sequence[Clause], encode: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """Each clause is read alone, and within its sentence."""
    alone = encode([clause.words for clause in clauses])
    return np.hstack([alone, encode([clause.sentence for clause in clauses]) / 2])


def _weights(chances: Chances) -> np.ndarray:
    return 1 - chances[NOTHING] - chances[MINOR]


def _runs(clauses: Sequence[Clause], weights: np.ndarray) -> Iterator[list[int]]:
    """Neighbouring clauses make one statement, since the second often needs the first."""
    for _, group in groupby(range(len(clauses)), key=lambda at: weights[at] >= _COMES_ALONG):
        runs: list[list[int]] = []
        for at in group:
            if runs and clauses[at].span[1] - clauses[runs[-1][0]].span[0] <= _LONGEST:
                runs[-1].append(at)
            elif len(clauses[at].words) <= _LONGEST:
                runs.append([at])
        yield from (run for run in runs if weights[run].max() >= _PICKED)


def _tidied(words: str) -> str:
    return words.rstrip(".,;: ") + ")" * (words.count("(") > words.count(")"))


def _scope(shares: dict[str, float], project: str) -> str:
    total = sum(shares.values())
    if shares[WISH] >= _SURELY_A_WISH * total:
        return EVERYWHERE
    return project_scope(project) if project and 2 * shares[LIFE] < total else CHATS
