"""How much of the evidence search and recall return, beside BM25 and plain vectors.

python benchmarks/recall.py [SETS]

Runs the model-labelled sets in data/recall/, and the sets in the folder SETS if one is given.
"Left out" scores each of those with weights fitted on the others.

Each figure is an average over questions. `search_900` and `search_3000` are the evidence lines
within that many characters of hits, `notes_10` the evidence notes among the first ten, and `recall`
the evidence lines among recall's three memories. `first` is whether the first hit is evidence.

The published figures use LoCoMo's conversations 26, 41, 43, 47 and 49 as daily notes. The sets in
data/recall/ are small and share one vault: they show that a kind of note works, not how well.
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import bm25s
import numpy as np
from fit_weights import fits_without_each
from question_sets import OWN_NOW, Question, QuestionSet, own_set, quiet_messages, sets_in
from whoosh.lang.snowball.english import EnglishStemmer

from vaultsync import Hit, Vault
from vaultsync.index.ranking.rank import WEIGHTS
from vaultsync.language.embedding import load_model
from vaultsync.progress import no_progress

_HITS = 100
_MEMORIES = 3
_STEMMER = EnglishStemmer()

# The hits of a search, and the memories that would be injected.
System = Callable[[str], tuple[list[Hit], list[Hit]]]
Figures = dict[tuple[str, str], dict[str, list[float]]]


def baselines(one: QuestionSet) -> dict[str, System]:
    """Each ranks the lines of the notes, and always injects its first three."""
    lines = [
        Hit(path, number, number, line.removeprefix("- "), None, 0.0)
        for path, text in one.notes.items()
        for number, line in enumerate(text.split("\n"), 1)
        if re.search(r"\w", line) and not line.startswith("#")
    ]
    texts = [re.sub(r"^\d{4}-\d\d-\d\d: ", "", line.text) for line in lines]
    model, problem = load_model("default", Path(), no_progress)
    if model is None:
        raise SystemExit(str(problem))
    vectors, keywords = model.encode(texts), bm25s.BM25()
    keywords.index([_stems(text) for text in texts], show_progress=False)

    def best(scores: np.ndarray) -> tuple[list[Hit], list[Hit]]:
        hits = [lines[at] for at in np.argsort(-scores, kind="stable")[:_HITS]]
        return hits, hits[:_MEMORIES]

    return {
        "bm25s": lambda text: best(keywords.get_scores(_stems(text) or [""])),
        "vectors": lambda text: best(vectors @ model.encode([text])[0]),
    }


def _stems(text: str) -> list[str]:
    """Each Han character is a word: without that, BM25 would find nothing in Chinese."""
    spaced = re.sub("([\u3400-\u9fff])", r" \1 ", text)
    pattern = r"\w\w+|[\u3400-\u9fff]"
    (found,) = bm25s.tokenize(
        spaced, token_pattern=pattern, stopwords="en_plus", return_ids=False, show_progress=False
    )
    return [_STEMMER.stem(word) for word in found]


def measure(one: QuestionSet, question: Question, system: System) -> dict[str, float]:
    hits, memories = system(question.text)
    lines = [one.notes[path].split("\n")[n - 1].removeprefix("- ") for path, n in question.evidence]
    text = "\n".join(hit.text for hit in hits)
    notes = list(dict.fromkeys(hit.path for hit in hits))[:10]
    figures = {
        "first": float(any(_spans(hits[:1], place) for place in question.evidence)),
        "search_900": mean(_holds(text[:900], line) for line in lines),
        "search_3000": mean(_holds(text[:3000], line) for line in lines),
        "notes_10": mean(path in notes for path in {path for path, _ in question.evidence}),
        "recall": mean(_spans(memories, place) for place in question.evidence),
    }
    if question.outdated:
        either = question.evidence | question.outdated
        met = (place for hit in hits for place in either if _spans([hit], place))
        figures["newer_first"] = next(met, None) in question.evidence
    return figures


def _holds(text: str, line: str) -> bool:
    cut = len(line) // 5
    return line[: len(line) - cut] in text or line[cut:] in text


def _spans(hits: list[Hit], place: tuple[str, int]) -> bool:
    return any(hit.path == place[0] and hit.line <= place[1] <= hit.end_line for hit in hits)


def _product(vault: Vault) -> System:
    return lambda text: (vault.search(text, limit=_HITS), vault.recall(text).memories)


def run(sets: list[QuestionSet]) -> Figures:
    figures: Figures = defaultdict(lambda: defaultdict(list))
    shipped, refitted = dict(WEIGHTS), fits_without_each(sets) if len(sets) > 1 else {}
    for one in sets:
        with one.opened() as vault:
            systems = {"left out": _product(vault)} if refitted else {}
            for name, system in (systems | {"vaultsync": _product(vault)} | baselines(one)).items():
                WEIGHTS.update(refitted[one.name] if name == "left out" else shipped)
                for question in one.questions:
                    groups = ["all", question.kind] + ["all, held out"] * question.held_out
                    for metric, value in measure(one, question, system).items():
                        for group in groups:
                            figures[group, name][metric].append(value)
            for message in quiet_messages():
                is_silent = not vault.recall(message.text).text
                for group in ["no memory"] + ["no memory, held out"] * message.held_out:
                    figures[group, "vaultsync"]["silent"].append(is_silent)
    return figures


def show(title: str, figures: Figures) -> None:
    print(title)
    for (group, system), metrics in sorted(figures.items()):
        cells = (f"{name} {100 * mean(values):5.1f}" for name, values in metrics.items())
        print(f"  {group:20} {len(next(iter(metrics.values()))):4} {system:10}", *cells, sep="  ")


if __name__ == "__main__":
    if len(sys.argv) > 2 or sys.argv[1:] in (["-h"], ["--help"]):
        raise SystemExit(__doc__)
    given = [sets_in(Path(folder)) for folder in sys.argv[1:]]
    os.environ["VAULTSYNC_NOW"] = OWN_NOW
    show("Model-labelled sets", run([own_set()]))
    for sets in given:
        show(sys.argv[1], run(sets))
