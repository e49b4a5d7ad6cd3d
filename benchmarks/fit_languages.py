"""Fits the gate's correction for other languages, and writes gate/other_languages.json.

python benchmarks/fit_languages.py ARTICLES

The model-labelled lives and questions in data/ always take part. It takes about five minutes.
One linear correction serves every language. It is fitted on eight of the articles, whose format is
in language_sets.py. The shipped one for use with the multilingual model saw them only in Arabic,
German, Greek and Thai. One rule for Vietnamese and Chinese was mended with all questions in view.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from gate_examples import Example, of_probe, of_question
from language_sets import LIVES, articles_in, name_languages
from life_stories import own_lives, play
from question_sets import QuestionSet, own_set, quiet_messages
from scipy.optimize import minimize

from vaultsync import Vault
from vaultsync.language.languages import language_of
from vaultsync.memory.recall.gate.other_languages import CORRECTION_FILE
from vaultsync.memory.recall.gate.verdict import WITH_MINILM, WITHOUT_MINILM, networks
from vaultsync.progress import no_progress
from vaultsync.vault import open_session

# Pulls the correction towards none.
_SHRINKAGE = 0.01
# There are far more questions on articles than about a life, which is what recall is for.
_OF_A_LIFE = 3.0
# Most real messages need no memory.
_OF_SILENCE = 1.7
# The others rest on English wording, or on what these examples have too little of.
_SIGNALS = """message_length query_length query_says query_rarest query_keywords query_asks words
    words_in_note near_words_of_best near_words_around meaning meaning_apart covered covered_itself
    covered_in_exchange shared shared_in_exchange shared_scarce rarest_shared rarest_missing
    only_repeats_it unknown_to_the_vault is_said is_reply is_dated is_title_or_field length
    is_by_character lacks_frequencies is_a_common_remark letters_shared letters_below_best
    telling_letters_shared telling_letters""".split()
_OF_MINILM = "alike alike_in_context best_of_all usual_likeness".split()


def collect(articles: Path, scratch: Path) -> Iterator[Example]:
    os.environ["XDG_CONFIG_HOME"] = str(scratch / "config")
    for life in (life for life in own_lives() if life.name in LIVES):
        with Vault.init(root := scratch / life.name) as vault:
            name_languages(vault, [LIVES[life.name]])
            probes = list(play(vault, life))
        with closing(open_session(root, "benchmark", no_progress)) as session:
            yield from (one for probe in probes for one in of_probe(session, life.name, probe))
    own = own_set()
    asked = [q for q in (*own.questions, *quiet_messages()) if language_of(q.text, ())]
    yield from _of_set(replace(own, questions=asked), ["de", "zh", "en"])
    for one in articles_in(articles):
        print(f"Asking in {one.name}", file=sys.stderr)
        held_out = {path for q in one.questions if q.held_out for path, _ in q.evidence}
        paths = [path for path in one.notes if path not in held_out]
        # With half of the notes, half of the questions have no answer.
        for kept in (paths, paths[::2], paths[1::2]):
            questions = [
                replace(q, evidence={place for place in q.evidence if place[0] in kept})
                for q in one.questions
                if q.evidence or kept is paths
            ]
            notes = {path: one.notes[path] for path in kept}
            yield from _of_set(QuestionSet(one.name, notes, questions), [one.name])


def _of_set(one: QuestionSet, languages: list[str]) -> Iterator[Example]:
    with one.opened() as vault:
        name_languages(vault, languages)
        with closing(open_session(vault.root, "benchmark", no_progress)) as session:
            for asked in (asked for asked in one.questions if not asked.held_out):
                yield from of_question(session, one.name, asked)


def fit(examples: list[Example], kind: str) -> dict[str, float]:
    """Maximises the likelihood of a needed entry, or of silence, under the gate's softmax."""
    examples = [one for one in examples if "letters_shared" in one.described.signals]
    if kind == WITH_MINILM:
        examples = [one for one in examples if "entry" in one.described.vectors]
    examples = [one for one in examples if one.right.any() or not len(one.right)]
    network, described = networks()[kind], [one.described for one in examples]
    names = _SIGNALS + _OF_MINILM * (kind == WITH_MINILM)
    scores = np.concatenate([network.scores(one) for one in described])
    columns = [np.concatenate([one.signals[name] for one in described]) for name in names]
    table = np.stack([*columns, scores], axis=1).astype(np.float64)
    mean, spread = table.mean(axis=0), table.std(axis=0) + 0.1
    inputs = np.hstack([(table - mean) / spread, np.ones((len(table), 1))])
    owner = np.repeat(np.arange(len(examples)), [len(one.rows) for one in described])
    right = np.concatenate([one.right.any(axis=0) for one in examples])
    is_silent = np.array([not len(one.right) for one in examples])
    shares = np.array([_OF_A_LIFE if one.person in (*LIVES, "own") else 1 for one in examples])
    shares = shares * np.where(is_silent, _OF_SILENCE, 1)
    shares /= shares.sum()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((scores + inputs @ weights).clip(-50, 50))
        total, wanted = 1 + np.bincount(owner, odds), is_silent + np.bincount(owner, odds * right)
        slopes = shares[owner] * odds * (1 / total[owner] - right / wanted[owner])
        penalty = _SHRINKAGE * np.append(weights[:-1], 0)
        return shares @ np.log(total / wanted) + penalty @ weights / 2, slopes @ inputs + penalty

    fitted = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    plain = fitted[:-1] / spread
    weights = dict(zip([*names, "network"], plain, strict=True))
    weights |= {"network": weights["network"] + 1, "bias": fitted[-1] - plain @ mean}
    return {name: round(float(value), 3) for name, value in weights.items() if abs(value) >= 0.001}


def write(examples: list[Example]) -> None:
    weights = {kind: fit(examples, kind) for kind in (WITH_MINILM, WITHOUT_MINILM)}
    lines = (f"{json.dumps(kind)}: {json.dumps(own)}" for kind, own in weights.items())
    CORRECTION_FILE.write_text("{" + ",\n".join(lines) + "}\n", "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        write(list(collect(Path(sys.argv[1]), Path(folder))))
