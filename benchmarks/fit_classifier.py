"""Fits a classifier of short texts, and writes vaultsync/language/classifiers/NAME.npz.

python benchmarks/fit_classifier.py NAME...

data/classifiers/NAME.txt has one example on each line, as `CLASS | TEXT`, and a blank line between
the styles of different people. The figures are for people that were left out of the fit.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import GroupKFold, cross_val_predict

from vaultsync.language.classifier import WEIGHTS_FOLDER, Chances, inputs_of
from vaultsync.language.embedding import load_minilm

DATA = Path(__file__).parent / "data" / "classifiers"
_LOOSENESS = 10
_FOLDS = 4
# Each has its looseness and the weight of the vector, which says the subject more than the mood.
_OWN_SETTINGS = {
    "lasting": (4, 1.0),
    "progress": (30, 0.5),
    "catching_up": (40, 1.0),
    "forgetting": (40, 0.7),
}


@dataclass(frozen=True)
class Example:
    label: str
    text: str
    person: str


def read_examples(name: str) -> list[Example]:
    people = (DATA / f"{name}.txt").read_text("utf-8").split("\n\n")
    return [
        Example(label, text, str(number))
        for number, lines in enumerate(people)
        for label, _, text in (line.partition(" | ") for line in lines.splitlines())
    ]


@cache
def vector_of(text: str) -> np.ndarray:
    model, problem = load_minilm()
    if not model:
        raise SystemExit(str(problem))
    return model.encode(text)


def fit(name: str, examples: Sequence[Example], vectors: np.ndarray) -> dict[str, Chances]:
    """Writes both sets of weights, and prints how well each does. Returns the chances that each
    gives the examples when their person is left out."""
    texts, labels = [one.text for one in examples], [one.label for one in examples]
    people = [one.person for one in examples]
    stored = {"classes": np.array(sorted(set(labels)))}
    folds, left_out = GroupKFold(_FOLDS), {}
    looseness, scale = _OWN_SETTINGS.get(name, (_LOOSENESS, 1.0))
    for variant, given in (("words", None), ("words_and_vectors", vectors * scale)):
        inputs = csr_matrix(inputs_of(texts, given))
        model = LogisticRegression(C=looseness, max_iter=1000)
        chances = cross_val_predict(
            model, inputs, labels, groups=people, cv=folds, method="predict_proba"
        )
        left_out[variant] = dict(zip(stored["classes"].tolist(), chances.T, strict=True))
        guesses = stored["classes"][chances.argmax(axis=1)]
        print(f"{name}, {variant}:\n{classification_report(labels, guesses, zero_division=0)}")
        model.fit(inputs, labels)
        weights = np.vstack([model.coef_.T, model.intercept_])
        if given is not None:
            weights[-1 - given.shape[1] : -1] *= scale
        # For two classes, scikit-learn fits only the second one's score.
        missing = len(stored["classes"]) - weights.shape[1]
        stored[variant] = np.pad(weights, ((0, 0), (missing, 0))).astype(np.float16)
    np.savez_compressed(WEIGHTS_FOLDER / f"{name}.npz", allow_pickle=False, **stored)
    return left_out


if __name__ == "__main__":
    if not sys.argv[1:] or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    for wanted in sys.argv[1:]:
        labelled = read_examples(wanted)
        fit(wanted, labelled, np.stack([vector_of(one.text) for one in labelled]))
