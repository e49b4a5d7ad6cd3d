"""Fits the ranking weights to question sets, and says how they do on sets they were not fitted on.

python benchmarks/fit_weights.py SETS
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from question_sets import Question, question_sets

from vaultsync import Vault
from vaultsync.index.query import parse_query
from vaultsync.index.ranking.signals import gather
from vaultsync.progress import unwatched
from vaultsync.session import Session

# Pulls the weights towards zero, so that no signal leans on a few questions.
_SHRINKAGE = 0.002


@dataclass(frozen=True)
class Example:
    """One question's candidates. `shares` is each one's part of the question's evidence."""

    signals: dict[str, np.ndarray]
    shares: np.ndarray
    sizes: np.ndarray

    def table(self, names: list[str]) -> np.ndarray:
        return np.array([self.signals[name] for name in names], np.float64).T


def examples(vault: Vault, questions: list[Question]) -> list[Example]:
    found = []
    with Session(vault.root, "benchmark", unwatched).call() as call:
        catalog = call.index.catalog(call.audience)
        view = catalog.view
        allowed = view.visible & (view["kind"] > 1)
        for question in questions:
            it = gather(catalog, parse_query(question.text, call.now.date()), allowed, 0)
            places = [(view.note(row).path, view["line"][row]) for row in it.rows]
            shares = np.array([place in question.evidence for place in places])
            sizes = np.array([len(view.text(row)) + 1 for row in it.rows])
            found.append(Example(it.signals, shares / len(question.evidence), sizes))
    return found


def fit(data: list[Example], names: list[str]) -> np.ndarray:
    """Newton's method on the likelihood of the evidence under a softmax over candidates."""
    tables = [example.table(names) for example in data]
    weights = np.zeros(len(names))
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
        weights -= min(1.0, 0.1 * (step + 1)) * np.linalg.solve(curve, slope)
    return weights


def found_share(example: Example, names: list[str], weights: np.ndarray) -> list[float]:
    """The share of the evidence in the first 3 entries, 900 characters and 3,000 characters."""
    order = np.argsort(-(example.table(names) @ weights))
    shares, sizes = example.shares[order], example.sizes[order]
    shown_at = np.cumsum(sizes) - sizes / 5
    return [shares[:3].sum(), shares[shown_at <= 900].sum(), shares[shown_at <= 3000].sum()]


def held_out(sets: list[list[Example]], names: list[str]) -> np.ndarray:
    results = []
    for left_out in sets:
        weights = fit([it for other in sets if other is not left_out for it in other], names)
        results += [found_share(example, names, weights) for example in left_out]
    percentages: np.ndarray = 100 * np.mean(results, axis=0)
    return percentages.round(1)


def main(folder: Path) -> None:
    sets = [examples(vault, questions) for _, vault, questions in question_sets(folder)]
    names = list(sets[0][0].signals)
    if len(sets) > 1:
        print("# Each set left out in turn; top 3, 900, 3,000:", *held_out(sets, names))
    weights = fit([example for one in sets for example in one], names)
    rows = (f'    "{name}": {weight:.2f},' for name, weight in zip(names, weights, strict=True))
    print("WEIGHTS = {", *rows, "}", sep="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]))
