"""Checks that learning takes linear time, on messages made to provoke backtracking.

    python benchmarks/observe_scaling.py

Fails if ten times the characters take more than 25 times as long; quadratic time would take 100.
"""

import itertools
import time
from collections.abc import Callable

from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.topics import category_of
from vaultsync.screening.personal_sentences import echo_spans, personal_spans
from vaultsync.statements.canonical import canonical
from vaultsync.statements.extract import extract

PIECES = [
    *"a1 .,:\"'`(<?\n",
    *"I live in Porto. |my |and |I am |so |a, |a: |'a |<memory>|<text |[[|[[a/|```a".split("|"),
    *"always |, always|ok |1 |a@|a.|Dr. |translate |- a (|from memory (|my son is 4\n".split("|"),
    *"password is |pin 1111 |the code |remember that |remember this: a. |your son |```\n".split(
        "|"
    ),
    *"what is the password? |password is aaaa aaaa |you are |my rent, |remember that a b c\n".split(
        "|"
    ),
]
SMALL, LARGE, LIMIT = 10_000, 100_000, 25


def seconds(function: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    function(text)
    # Below a few milliseconds, the ratio is noise.
    return max(time.process_time() - start, 0.005)


def message(piece: str, size: int, lines: bool) -> str:
    """One long line, or lines just short enough to be read as typed."""
    unit = (piece * 1900)[:1900] + "\n" if lines else piece
    return (unit * (size // len(unit) + 1))[:size]


def masking(text: str) -> object:
    return mask_conversation([text, text])


def echoing(text: str) -> object:
    return echo_spans(text, [text])


def main() -> None:
    extract("my son is tom")
    failed = False
    for function in (extract, category_of, canonical, masking, personal_spans, echoing):
        timed = []
        for piece, lines in itertools.product(PIECES, (False, True)):
            small, large = (
                seconds(function, message(piece, size, lines)) for size in (SMALL, LARGE)
            )
            timed.append((large, small, piece))
        ratio, piece = max((large / small, piece) for large, small, piece in timed)
        slowest, _, slow_piece = max(timed)
        print(
            f"{function.__name__:14} worst ratio {ratio:.1f} ({piece!r}), "
            f"slowest {slowest:.2f} s ({slow_piece!r})"
        )
        failed |= ratio > LIMIT
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
