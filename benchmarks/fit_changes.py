"""Fits what finds changes of mind: the classifier `change`, and the weights of a pair's signals.

python benchmarks/fit_changes.py

data/classifiers/replacements.txt has `EARLIER => LATER` where the later message replaces the
earlier one, and `EARLIER +> LATER` where it does not. A blank line parts one person or project
from the next. change.txt has single sentences, and lasting.txt lends everyday messages.
The figures are for people that were left out of the classifier's fit.
"""

import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from fit_classifier import DATA, Example, fit, read_examples, vector_of
from scipy.optimize import minimize
from scipy.special import logsumexp

from vaultsync.language.classifier import Chances
from vaultsync.language.cues import TELLS_CHANGE
from vaultsync.language.sentences import sentence_spans
from vaultsync.memory.changes.replacement import WEIGHTS_FILE, Sentences, pair_signals

_LASTING = re.compile(r"⟦(?!minor)")
_MARKUP = re.compile(r"⟦\w+:|⟧")
# Everyday sentences that are mixed in with each person's: before the changes, and among them.
_EARLIER, _LATER, _LOOKALIKES = 30, 100, 20


@dataclass(frozen=True)
class Pair:
    earlier: str
    later: str
    replaces: bool


def read_pairs() -> list[list[Pair]]:
    people = (DATA / "replacements.txt").read_text("utf-8").split("\n\n")
    parts = ((re.split(" ([=+])> ", line) for line in lines.splitlines()) for lines in people)
    return [[Pair(old, new, sign == "=") for old, sign, new in own] for own in parts]


def sentences_in(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def everyday_examples() -> Iterator[Example]:
    """lasting.txt does not mark changes, so what may be one is left out."""
    for example in read_examples("lasting"):
        for sentence in sentences_in(example.text.replace(".⟧", "⟧.")):
            text, lasts = _MARKUP.sub("", sentence), _LASTING.search(sentence)
            if not (lasts and TELLS_CHANGE.search(text)):
                yield Example("lasting" if lasts else "other", text, f"everyday {example.person}")


def examples_in(people: list[list[Pair]]) -> Iterator[Example]:
    """The last sentence of a later message has the new value. The index joins a short sentence
    to the next, so the whole message is an example too."""
    for number, pairs in enumerate(people):
        for pair in pairs:
            label = "change" if pair.replaces else "aside"
            yield Example(label, sentences_in(pair.later)[-1], f"pairs {number}")
            if len(sentences_in(pair.later)) > 1:
                yield Example(label, pair.later, f"pairs {number}")
            if pair.replaces:
                yield Example("state", pair.earlier, f"pairs {number}")


def fit_pairs(
    people: list[list[Pair]], examples: list[Example], kinds: Chances, centres: np.ndarray | None
) -> np.ndarray:
    """Each later message is to pick the one that it replaces, or none."""
    places = {example.text: at for at, example in enumerate(examples)}
    everyday = [one.text for one in examples if one.person.startswith("everyday")]
    # Sentences that only look like a change are few among those, and teach the most.
    lookalikes = [one.text for one in read_examples("change") if one.label != "change"]
    ends = {pair.later: sentences_in(pair.later)[-1] for pairs in people for pair in pairs}
    sample = random.Random(0).sample

    def read(messages: list[str]) -> Sentences:
        texts = [ends.get(text, text) for text in messages]
        own = {name: values[[places[text] for text in texts]] for name, values in kinds.items()}
        if centres is None:
            return Sentences(texts, own, None, None)
        return Sentences(texts, own, vectors_of(texts), vectors_of(messages))

    signals, answers = [], []
    most = max(sum(pair.replaces for pair in pairs) for pairs in people)
    for pairs in people:
        earlier = [pair.earlier for pair in pairs if pair.replaces]
        earlier += sample(everyday, most + _EARLIER - len(earlier))
        others = sample(everyday, _LATER) + sample(lookalikes, _LOOKALIKES)
        others = [text for text in others if text not in earlier]
        later = read([*(pair.later for pair in pairs), *others])
        signals.append(pair_signals(later, read(earlier), np.asarray(centres)))
        answers += [earlier.index(pair.earlier) if pair.replaces else -1 for pair in pairs]
        answers += [-1] * len(others)
    # The last choice is "none", whose score is 0.
    inputs = np.pad(np.concatenate(signals), ((0, 0), (0, 1), (0, 0)))
    is_right = np.eye(inputs.shape[1], dtype=np.bool_)[answers]

    def log_chances(weights: np.ndarray) -> np.ndarray:
        return np.asarray(inputs @ weights - logsumexp(inputs @ weights, axis=1, keepdims=True))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_chances(weights)
        return -logs[is_right].sum(), np.tensordot(np.exp(logs) - is_right, inputs, 2)

    weights: np.ndarray = minimize(loss, np.zeros(inputs.shape[2]), jac=True).x
    print("weights", weights.round(2))
    for least in (0.05, 0.1, 0.3, 0.5, 0.7, 0.8):
        linked, right = np.exp(log_chances(weights))[:, :-1] >= least, is_right[:, :-1]
        found, named = (linked & right).sum(), max(1, linked.sum())
        print(f"from {least}: finds {found / right.sum():.0%}, {found / named:.0%} right")
    return weights


def vectors_of(texts: list[str]) -> np.ndarray:
    return np.stack([vector_of(text) for text in texts])


def main() -> None:
    people = read_pairs()
    examples = [*examples_in(people), *read_examples("change"), *everyday_examples()]
    kinds = fit("change", examples, vectors_of([example.text for example in examples]))
    changes = [pair for pairs in people for pair in pairs if pair.replaces]
    sides = [pair.later for pair in changes], [pair.earlier for pair in changes]
    centres = np.stack([vectors_of(side).mean(axis=0) for side in sides])
    np.savez_compressed(
        WEIGHTS_FILE,
        centres=centres,
        words=fit_pairs(people, examples, kinds["words"], None),
        words_and_vectors=fit_pairs(people, examples, kinds["words_and_vectors"], centres),
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        raise SystemExit(__doc__)
    main()
