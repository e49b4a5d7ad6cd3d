"""Fits the ranking weights to question sets, and prints them.

python benchmarks/fit_weights.py SETS

It maximises the likelihood of the evidence under a softmax. The half of the model-labelled
questions that is not held out always takes part.
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from question_sets import OWN_NOW, QuestionSet, own_set, sets_in

from vaultsync.index.query import parse_query
from vaultsync.index.ranking.signals import find_candidates
from vaultsync.progress import no_progress
from vaultsync.vault import open_session

# Pulls the weights towards zero, so that no signal leans on a few questions.
_SHRINKAGE = 0.002
_WANTED = 200
# Fitted freely, these turn negative to offset their kin in dialogue, which most questions are
# about. In other notes, that would put a long paragraph before the line that says just the thing.
_SET = {"words": 0.6, "meaning": 0.0}


@dataclass(frozen=True)
class Example:
    """One question's candidates. `shares` is each one's part of the question's evidence."""

    signals: dict[str, np.ndarray]
    shares: np.ndarray


def examples(one: QuestionSet) -> Iterator[Example]:
    with one.opened() as vault, open_session(vault.root, "benchmark", no_progress).call() as call:
        reader = call.index.reader(call.audience)
        view = reader.view
        allowed = view.visible & ~view.boilerplate
        for question in one.questions:
            if not question.held_out:
                found = find_candidates(
                    reader, parse_query(question.text, call.now.date()), allowed, _WANTED
                )
                places = [(view.note(row).path, view["line"][row]) for row in found.rows]
                # Which of a fact's versions goes first is not up to the weights.
                right = question.evidence | question.outdated
                shares = np.array([place in right for place in places]) / len(right)
                yield Example(found.signals, shares * (view["kind"][found.rows] > 0))


def fit(data: list[Example]) -> dict[str, float]:
    """Newton's method on the likelihood of the evidence under a softmax over candidates."""
    names = list(data[0].signals)
    tables = [np.array([example.signals[name] for name in names], np.float64).T for example in data]
    weights = np.array([_SET.get(name, 0.0) for name in names])
    free = np.array([name not in _SET for name in names])
    for step in range(14):
        slope, curve = _SHRINKAGE * weights, _SHRINKAGE * np.eye(len(names))
        for example, table in zip(data, tables, strict=True):
            scores = table @ weights
            odds = np.exp(scores - scores.max())
            odds /= odds.sum()
            centred = table - odds @ table
            slope -= example.shares @ centred / len(data)
            curve += example.shares.sum() * (centred.T * odds) @ centred / len(data)
        # From zero, a full step overshoots.
        pace = min(1.0, 0.1 * (step + 1))
        weights[free] -= pace * np.linalg.solve(curve[free][:, free], slope[free])
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def fits_without_each(sets: list[QuestionSet]) -> dict[str, dict[str, float]]:
    """For each set, the weights as fitted on all the others."""
    data = {one.name: list(examples(one)) for one in sets}
    own = list(examples(own_set()))
    return {
        name: fit(own + [example for other in data if other != name for example in data[other]])
        for name in data
    }


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    os.environ["VAULTSYNC_NOW"] = OWN_NOW
    fitted = fit(
        [example for one in (*sets_in(Path(sys.argv[1])), own_set()) for example in examples(one)]
    )
    print("WEIGHTS = {", *(f'    "{k}": {v:.2f},' for k, v in fitted.items()), "}", sep="\n")
