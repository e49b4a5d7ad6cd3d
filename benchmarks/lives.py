"""What comes back unasked when months of chat go through the hooks alone.

python benchmarks/lives.py LIVES         with the shipped weights; about 10 minutes
python benchmarks/lives.py LIVES SETS    each person with weights fitted on others; 40 minutes

Runs the lives in the folder LIVES, and the model-labelled ones in data/lives/.

Each later message opens a conversation. It succeeds if a line of the standing part, or of the first
1,500 characters beyond it, has the expected words. A `silent` one must get nothing beyond that
part. life_stories.py has the formats.
"""

import logging
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from statistics import mean

from fit_gate import collect, fits_without_each
from language_sets import name_languages
from life_stories import Life, Probe, lives_in, own_lives, play, where
from question_sets import OWN_NOW, QuestionSet, sets_in

from vaultsync import Vault
from vaultsync.memory.recall.gate.verdict import Network, networks

_COUNTED = 1500

Figures = dict[str, dict[str, list[float]]]


def of_life(life: Life, languages: Sequence[str] = ()) -> Iterator[tuple[str, float]]:
    """Each probe opens a conversation. What a greeting gets there too is the standing part."""
    sessions = map(str, count())

    def told(probe: Probe, message: str) -> list[str]:
        return vault.conversations.prompt(where(next(sessions), probe.project), message).split("\n")

    with tempfile.TemporaryDirectory() as scratch, Vault.init(scratch) as vault:
        if languages:
            name_languages(vault, languages)
        for probe in play(vault, life):
            standing, block = told(probe, "hello"), told(probe, probe.text)
            added = "\n".join(line for line in block if line not in standing)[:_COUNTED]
            lines = [*added.split("\n"), *set(block).intersection(standing)]
            met = [any(probe.is_met_by(wanted, line) for line in lines) for wanted in probe.expect]
            yield probe.kind, 100 * mean(met or [not added.strip()])
            yield "standing", len("\n".join(standing))
            if added.strip():
                yield "block", len(added)


def of_questions(one: QuestionSet) -> Iterator[tuple[str, float]]:
    os.environ["VAULTSYNC_NOW"] = OWN_NOW
    with one.opened() as vault:
        for question in one.questions:
            given = {(hit.path, hit.line) for hit in vault.recall(question.text).memories}
            yield "recall", 100 * len(given & question.evidence) / len(question.evidence)


def run(people: list[Life | QuestionSet], fits: dict[str, dict[str, Network]]) -> Figures:
    """Those whose names start alike, such as life-0 and life-2, are counted together."""
    figures: Figures = defaultdict(lambda: defaultdict(list))
    for person in people:
        networks().update(fits.get(person.name, {}))
        for kind, value in of_life(person) if isinstance(person, Life) else of_questions(person):
            figures[person.name.partition("-")[0]][kind].append(value)
    return figures


def show(figures: Figures) -> None:
    for group, kinds in figures.items():
        cells = (f"{kind} {mean(values):.1f} ({len(values)})" for kind, values in kinds.items())
        print(f"{group:9}", *sorted(cells), sep="  ")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    # Each new vault would ask for a backup of its key.
    logging.disable(logging.WARNING)
    lives = lives_in(Path(sys.argv[1]))
    sets = sets_in(Path(sys.argv[2])) if sys.argv[2:] else []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        refitted = fits_without_each(collect(lives, sets, Path(folder))) if sets else {}
        show(run([*lives, *own_lives(), *sets], refitted))
