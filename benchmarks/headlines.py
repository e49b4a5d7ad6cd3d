"""Scores the finance lexicon on model-labelled headlines.

    python benchmarks/headlines.py

Every second headline of each label is held out. Its mistakes are counted and never shown, so that
no word is added to suit them.
"""

from collections import Counter
from pathlib import Path

from vaultsync.feeds.finance.mood import mood_of

_LABELS = {"+": "bullish", "0": "neutral", "-": "bearish"}


def half(start: int) -> list[tuple[str, str]]:
    lines = (Path(__file__).parent / "data" / "headlines.txt").read_text("utf-8").splitlines()
    return [
        (label, title)
        for sign, label in _LABELS.items()
        for title in [line[2:] for line in lines if line.startswith(sign)][start::2]
    ]


def score(name: str, cases: list[tuple[str, str]]) -> None:
    counts = Counter((label, str(mood_of(title))) for label, title in cases)
    moods = list(_LABELS.values())
    print(f"{name}: {sum(counts[mood, mood] for mood in moods)} of {len(cases)} right")
    print(f"{'label':8}", *(f"{mood:>8}" for mood in moods))
    for label in moods:
        print(f"{label:8}", *(f"{counts[label, mood]:8}" for mood in moods))


def main() -> None:
    score("Development", half(0))
    for label, title in half(0):
        if (mood := mood_of(title)) != label:
            print(f"{mood}, not {label}: {title}")
    print()
    score("Held out", half(1))


if __name__ == "__main__":
    main()
