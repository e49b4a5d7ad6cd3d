"""Measures the precision and recall of learning facts by rules, on a model-labelled set.

    python benchmarks/observe.py            both halves
    python benchmarks/observe.py --misses   and the mistakes on the tuning half

The held-out half's mistakes are never shown, so that no rule is written to suit them.
"""

import argparse
import json
import random
import re
from dataclasses import dataclass, field
from pathlib import Path

from vaultsync.statements.extract import MOST, extract

SET = Path(__file__).parent / "data" / "observe.jsonl"
SEED = 4
_DENIAL = re.compile(r"\b(?:not|never|no longer)\b|n't\b", re.I)


@dataclass(frozen=True)
class Label:
    """Each term lists, between bars, the ways in which some word of the fact may start."""

    text: str
    terms: list[str]

    def matches(self, learned: str) -> bool:
        starts = ("|".join(map(re.escape, term.split("|"))) for term in self.terms)
        if not all(re.search(rf"(?<!\w)(?:{start})", learned, re.I) for start in starts):
            return False
        # "Doesn't live in Porto" has the terms of "Lives in Porto". "X, not Y" is no denial.
        denies = _DENIAL.search(" ".join(learned.split()[:2]))
        return not denies or bool(_DENIAL.search(f"{self.text} {' '.join(self.terms)}"))


@dataclass(frozen=True)
class Case:
    message: str
    labels: list[Label]


@dataclass
class Score:
    right: int = 0
    learned: int = 0
    wanted: int = 0
    factless: int = 0
    silent: int = 0
    mistakes: list[str] = field(default_factory=list)


def halves(file: Path = SET) -> tuple[list[Case], list[Case]]:
    """The tuning half and the held-out half."""
    rows = map(json.loads, filter(None, file.read_text("utf-8").split("\n")))
    cases = [Case(row["message"], [Label(**fact) for fact in row["facts"]]) for row in rows]
    random.Random(SEED).shuffle(cases)
    return cases[: len(cases) // 2], cases[len(cases) // 2 :]


def score(cases: list[Case]) -> Score:
    """A label is matched at most once, and a learned fact matches at most one label."""
    total = Score()
    for case in cases:
        learned = [statement.text for statement in extract(case.message)]
        unmatched = list(case.labels)
        for text in learned:
            if label := next((label for label in unmatched if label.matches(text)), None):
                unmatched.remove(label)
                total.right += 1
            else:
                total.mistakes.append(f"wrong   {text!r} from {case.message!r}")
        total.mistakes += [f"missed  {label.text!r} in {case.message!r}" for label in unmatched]
        total.learned += len(learned)
        total.wanted += min(len(case.labels), MOST)
        total.factless += not case.labels
        total.silent += not case.labels and not learned
    return total


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--misses", action="store_true", help="list the tuning half's mistakes")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out half unscored")
    options = parser.parse_args()
    tuning, held_out = halves()
    scores = {"tuning": score(tuning)} | ({} if options.tuning else {"held out": score(held_out)})
    if options.misses:
        print(*scores["tuning"].mistakes, sep="\n")
    for name, total in scores.items():
        right, learned, wanted = total.right, total.learned, total.wanted
        print(
            f"{name:9} precision {right / max(learned, 1):.1%} ({right}/{learned})  "
            f"recall {right / max(wanted, 1):.1%} ({right}/{wanted})  "
            f"silent on {total.silent}/{total.factless} messages with no fact"
        )


if __name__ == "__main__":
    main()
