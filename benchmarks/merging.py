"""How merge time grows with the size of a note: python benchmarks/merging.py

Each side rewords one line in a hundred. Five times the lines should cost about five times as much.
"""

import random
import sys
import time
from collections.abc import Callable

from vaultsync.merge.note_merge import merge_text

SIZES = (20_000, 100_000)
MOST_GROWTH = 10
SHAPES: dict[str, Callable[[int], str]] = {
    "distinct items": lambda n: f"- 2032-05-04: entry {n} of the log",
    "one item repeated": lambda n: "- ok",
    "one section repeated": lambda n: ("## Day", "", "- ok", "  - ok", "text")[n % 5],
}


def seconds(line: Callable[[int], str], size: int) -> float:
    rng = random.Random(1)
    versions = [[line(n) for n in range(size)] for _ in range(3)]
    for side, lines in enumerate(versions[1:]):
        for at in rng.sample(range(size), size // 100):
            lines[at] += f" edit{side}x{at}"
    texts = ["\n".join([*lines, ""]) for lines in versions]
    start = time.process_time()
    merge_text(*texts)
    return time.process_time() - start


def main() -> int:
    growths = []
    for name, line in SHAPES.items():
        small, large = (seconds(line, size) for size in SIZES)
        growths.append(large / small)
        print(f"{name}: {small:.1f} s, {large:.1f} s, {large / small:.1f} times")
    return int(max(growths) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
