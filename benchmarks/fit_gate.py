"""Fits the weights of recall's gate, and writes vaultsync/memory/recall/gate/weights.json.

python benchmarks/fit_gate.py LIVES SETS

The model-labelled lives and sets in data/ always take part. It takes about 20 minutes.

Each life is played through the hooks, and the fit maximises the likelihood of what was needed, or
of silence. Shortened lives take part too, so that the gate works in a new vault.
"""

import json
import os
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from gate_examples import Example, of_life, of_questions, young
from life_stories import Life, lives_in, own_lives
from question_sets import QuestionSet, own_set, quiet_messages, sets_in

from vaultsync.language.embedding import DIMENSIONS
from vaultsync.memory.recall.gate.verdict import WEIGHTS_FILE, WITH_MINILM, WITHOUT_MINILM, Network

_GATES = WITH_MINILM, WITHOUT_MINILM
_VECTORS = "entry", "query"
_FOLDS = 5
_UNANSWERED = 0.15
_HIDDEN, _KINDS = 24, 3
_EPOCHS, _BATCH, _PACE = 12, 32, 0.01
# Pull the weights towards zero. MiniLM's directions are many, and would learn topics by heart.
_SHRINKAGE, _SHRINKAGE_OF_KINDS = 0.005, 0.003

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Case:
    inputs: np.ndarray
    example: Example

    @property
    def weight(self) -> float:
        """A needless line costs a few tokens. When a message is about the user's own life, a missed
        one costs more."""
        return _UNANSWERED if self.example.kind == "unanswered" else 1.0


def collect(lives: list[Life], sets: list[QuestionSet], scratch: Path) -> list[Example]:
    os.environ["XDG_CONFIG_HOME"] = str(scratch / "config")
    found = list[Example]()
    own = own_lives()
    for number, life in enumerate([*lives, *own, *(early for one in own for early in young(one))]):
        print(f"Playing {life.name}", file=sys.stderr)
        found += of_life(life, scratch / str(number))
    quiet = [message for message in quiet_messages() if not message.held_out]
    for one in (*sets, own_set()):
        print(f"Asking {one.name}", file=sys.stderr)
        asked = [question for question in one.questions if not question.held_out]
        found += of_questions(replace(one, questions=[*asked, *quiet]))
    return found


def fits_without_each(examples: list[Example]) -> dict[str, dict[str, Network]]:
    """For each person, the weights as fitted without them and a fifth of the others."""
    people = sorted({example.person for example in examples})
    found: dict[str, dict[str, Network]] = {}
    for left_out in (people[start::_FOLDS] for start in range(_FOLDS)):
        others = [example for example in examples if example.person not in left_out]
        fitted = {kind: fit(others, kind) for kind in _GATES}
        found |= dict.fromkeys(left_out, fitted)
    return found


def fit(examples: list[Example], kind: str, seed: int = 0) -> Network:
    """Adam on the likelihood of each needed thing, or of silence, under the softmax."""
    if kind == WITH_MINILM:
        examples = [example for example in examples if example.described.vectors]
    names = min((list(example.described.signals) for example in examples), key=len)
    # A thing that was not shortlisted can teach the gate nothing.
    examples = [example for example in examples if example.right.any() or not len(example.right)]
    tables = [
        np.stack([example.described.signals[name] for name in names], 1) for example in examples
    ]
    mean, spread = np.vstack(tables).mean(axis=0), np.vstack(tables).std(axis=0) + 0.05
    cases = [
        _Case((table - mean) / spread, example)
        for table, example in zip(tables, examples, strict=True)
    ]
    chance = np.random.default_rng(seed)
    weights = _first_weights(len(names), kind == WITH_MINILM, chance)
    speeds, sizes = (
        {name: np.zeros_like(values) for name, values in weights.items()} for _ in range(2)
    )
    batches = [
        batch
        for _ in range(_EPOCHS)
        for batch in np.array_split(chance.permutation(len(cases)), len(cases) // _BATCH)
    ]
    for step, batch in enumerate(batches, 1):
        pace = _PACE * (1 - step / len(batches)) * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        for name, slope in _slopes(weights, [cases[at] for at in batch]).items():
            speeds[name] += 0.1 * (slope - speeds[name])
            sizes[name] += 0.001 * (slope**2 - sizes[name])
            weights[name] -= pace * speeds[name] / (np.sqrt(sizes[name]) + 1e-8)
    return Network(names, weights | {"mean": mean, "spread": spread})


def _first_weights(signals: int, has_minilm: bool, chance: np.random.Generator) -> Weights:
    inputs = signals + 2 * _KINDS * has_minilm
    shapes = {"hidden": (inputs, _HIDDEN), "hidden_bias": (_HIDDEN,), "out": (_HIDDEN,)}
    shapes |= {"direct": (inputs,), "bias": (1,)}
    shapes |= dict.fromkeys(_VECTORS if has_minilm else (), (DIMENSIONS, _KINDS))
    return {
        name: chance.normal(0, 0.05, shape).astype(np.float32) for name, shape in shapes.items()
    }


def _slopes(weights: Weights, cases: list[_Case]) -> Weights:
    inputs = np.vstack([case.inputs for case in cases])
    vectors = {
        name: np.vstack([case.example.described.vectors[name] for case in cases])
        for name in _VECTORS
        if name in weights
    }
    inputs = np.hstack([inputs, *(values @ weights[name] for name, values in vectors.items())])
    hidden = np.tanh(inputs @ weights["hidden"] + weights["hidden_bias"])
    scores = inputs @ weights["direct"] + hidden @ weights["out"] + weights["bias"]
    parts = np.split(scores, np.cumsum([len(case.inputs) for case in cases])[:-1])
    by_score = np.concatenate(
        [
            _slope(part, case.example.right) * case.weight
            for part, case in zip(parts, cases, strict=True)
        ]
    ) / len(cases)
    by_hidden = by_score[:, None] * weights["out"] * (1 - hidden**2)
    slopes = {
        "direct": by_score @ inputs + _SHRINKAGE * weights["direct"],
        "out": by_score @ hidden + _SHRINKAGE * weights["out"],
        "hidden": inputs.T @ by_hidden + _SHRINKAGE * weights["hidden"],
        "hidden_bias": by_hidden.sum(axis=0),
        "bias": by_score.sum(keepdims=True),
    }
    if vectors:
        last = slice(-2 * _KINDS, None)
        by_kind = (
            by_score[:, None] * weights["direct"][last] + by_hidden @ weights["hidden"][last].T
        )
        for (name, values), slope in zip(vectors.items(), np.hsplit(by_kind, 2), strict=True):
            slopes[name] = values.T @ slope + _SHRINKAGE_OF_KINDS * weights[name]
    return slopes


def _slope(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    odds: np.ndarray = np.exp(scores - np.logaddexp(0, np.logaddexp.reduce(scores)))
    if not len(right):
        return odds
    shares = right[right.any(axis=1)] * (odds + 1e-12)
    slope: np.ndarray = odds - (shares / shares.sum(axis=1, keepdims=True)).mean(axis=0)
    return slope


def write(networks: dict[str, Network]) -> None:
    def field(name: str, value: object) -> str:
        return f'  "{name}": {json.dumps(value, separators=(",", ":"))}'

    parts = []
    for kind, network in networks.items():
        rounded = {
            name: values.astype(float).round(4).tolist() for name, values in network.weights.items()
        }
        fields = [
            field(name, values) for name, values in ({"names": network.names} | rounded).items()
        ]
        parts.append(f'"{kind}": {{\n' + ",\n".join(fields) + "\n}")
    WEIGHTS_FILE.write_text("{" + ",\n".join(parts) + "}\n", "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        found = collect(lives_in(Path(sys.argv[1])), sets_in(Path(sys.argv[2])), Path(folder))
    write({kind: fit(found, kind) for kind in _GATES})
