"""Runs a range of seeds, for histories.py and crashes.py. Given logs, it adds up their totals.

python benchmarks/seeded_runs.py part-1.log part-2.log
"""

import argparse
import json
import os
import signal
import sys
import traceback
from collections import Counter
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

_TOTALS, _REPORT_EVERY = "totals ", 50


def parser_for(description: str | None) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=formatter)
    parser.add_argument("--seeds", type=_seeds, default="0-99", help="FIRST-LAST, or one seed.")
    parser.add_argument("--all-reads", action="store_true", help="Make every read, not a sample.")
    return parser


def _seeds(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def run_seeds(
    seeds: range,
    noun: str,
    tally: Counter[str],
    run: Callable[[int], None],
    steps: Callable[[], list[str]],
) -> int:
    """Goes on after a failure. SIGTERM ends it after the seed at hand. Returns the exit status."""
    stops: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stops.append(number))
    tally["failed"] = 0
    for seed in seeds:
        try:
            run(seed)
        except Exception as error:
            tally["failed"] += 1
            print(f"FAILED seed {seed}: {type(error).__name__}: {error}", flush=True)
            if len(seeds) == 1:
                traceback.print_exc()
        if len(seeds) == 1:
            print(*(f"{number:3} on {step}" for number, step in enumerate(steps(), 1)), sep="\n")
        tally[noun] += 1
        tally["CPU seconds"] = round(sum(os.times()[:4]))
        if stops or seed == seeds[-1] or tally[noun] % _REPORT_EVERY == 0:
            print(f"{_TOTALS}{seeds[0]}-{seed} {json.dumps(tally, sort_keys=True)}", flush=True)
        if stops:
            break
    print(summary(tally))
    return int(bool(tally["failed"]))


def summary(tally: Counter[str]) -> str:
    """A name such as `jobs/digest` goes on the line of its group."""
    lines, names = [], sorted(tally, key=lambda name: name.rpartition("/"))
    for group, members in groupby(names, lambda name: name.rpartition("/")[0]):
        counts = {name.rpartition("/")[2]: tally[name] for name in members}
        listed = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        lines.append(f"{sum(counts.values()):,} {group}: {listed}" if group else listed)
    return "\n".join(lines)


def main() -> None:
    """Of each run in the logs, the last totals count. So a run that was killed counts too."""
    total = Counter[str]()
    for log in sys.argv[1:]:
        lines = Path(log).read_text().splitlines()
        reports = (line.split(" ", 2)[1:] for line in lines if line.startswith(_TOTALS))
        runs = {seeds.partition("-")[0]: (seeds, counts) for seeds, counts in reports}
        for seeds, counts in runs.values():
            print(f"{log}: seeds {seeds}")
            total.update(json.loads(counts))
    print(summary(total))


if __name__ == "__main__":
    main()
