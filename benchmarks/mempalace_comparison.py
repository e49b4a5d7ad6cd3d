"""MemPalace beside vaultsync, on the same lives in one run.

python -m venv /tmp/mempalace && /tmp/mempalace/bin/pip install mempalace==3.11.0 "tokenizers<1"
python benchmarks/mempalace_comparison.py LIVES /tmp/mempalace/bin/python

Each gets a fresh process and an empty memory for each life. It needs Linux.

MemPalace runs as its own memory provider for Hermes, with Chroma and all-MiniLM-L6-v2, and gives 10
results in place of 3, to fill the characters that count. Its larger model, reranking and tools are
not used. For the published figures, the files of `Xenova/all-MiniLM-L6-v2` were put in Chroma's
cache. Each is scored on its standing part (MemPalace's wake-up text) and the first 1,500 characters
that a message adds. A turn's time includes encoding it, for both.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import mean, median
from typing import Any

from life_stories import Life, Probe, lives_in

_COUNTED = 1500
_LINE_STEP = 150
_OURS, _THEIRS, _THEIRS_CUT = "vaultsync", "MemPalace", "MemPalace, as many characters"
_GIVEN = "Characters given, mean"

Results = dict[str, Any]
Figures = Iterator[tuple[str, float]]


def play(system: str, python: Path, life: Life, chroma_cache: Path) -> Results:
    with tempfile.TemporaryDirectory() as scratch:
        own = {"XDG_CONFIG_HOME": f"{scratch}/config", "VAULTSYNC_CONFIG_DIR": f"{scratch}/config"}
        if system == _THEIRS:
            # It keeps its settings and locks in the home folder, and its model in Chroma's cache.
            own |= {"HOME": scratch, "ANONYMIZED_TELEMETRY": "False"}
            Path(scratch, ".cache").mkdir()
            Path(scratch, ".cache", "chroma").symlink_to(chroma_cache.absolute())
        done = subprocess.run(
            [python, Path(__file__).with_name("mempalace_player.py"), system, scratch],
            input=json.dumps(list(map(asdict, life.events))),
            env=os.environ | own,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"{system} failed on {life.name}: {done.stderr[-2000:]}")
        return dict(json.loads(Path(scratch, "results.json").read_text()))


def given(answer: Results) -> tuple[str, str]:
    """The standing part, and what the message added to it."""
    lines, standing = [*filter(None, answer["text"].split("\n"))], answer["standing"].split("\n")
    added = (line for line in lines if line not in standing)
    return "\n".join(line for line in lines if line in standing), "\n".join(added)


def scores(probe: Probe, standing: str, added: str) -> Figures:
    """A long line is read in parts, since MemPalace gives whole messages."""
    lines = f"{standing}\n{added}".split("\n")
    parts = [line[at:] for line in lines for at in range(0, len(line), _LINE_STEP)]
    met = [any(probe.is_met_by(wanted, part) for part in parts) for wanted in probe.expect]
    yield f"{probe.kind}, %", 100 * mean(met or [not added.strip()])
    yield _GIVEN, len(standing) + len(added)


def costs(results: Results) -> Figures:
    for steps, name in (("probes", "A query"), ("turns", "Taking in a turn")):
        for step in results[steps]:
            yield f"{name}, median ms", 1000 * step["wall"]
            yield f"{name}, median ms of processor", 1000 * step["cpu"]
    yield "Peak memory, mean MB of a life", results["megabytes"]


def compare(life: Life, ours: Results, theirs: Results) -> Iterator[tuple[str, Figures]]:
    probes = (event for event in life.events if isinstance(event, Probe))
    for probe, *answers in zip(probes, ours["probes"], theirs["probes"], strict=True):
        (standing, added), (their_standing, found) = map(given, answers)
        yield _OURS, scores(probe, standing, added := added[:_COUNTED])
        yield _THEIRS, scores(probe, their_standing, found[:_COUNTED])
        yield _THEIRS_CUT, scores(probe, "", found[: len(standing) + len(added)])
    yield from ((_OURS, costs(ours)), (_THEIRS, costs(theirs)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lives", type=Path)
    parser.add_argument("python", type=Path, help="of the environment that has MemPalace")
    parser.add_argument("--chroma-cache", type=Path, default=Path.home() / ".cache" / "chroma")
    parser.add_argument("--first", type=int, help="only this many lives")
    parser.add_argument("--every", type=int, default=1, help="only each Nth event, for a trial")
    options = parser.parse_args()
    if not options.python.is_file() or min(options.every, options.first or 1) < 1:
        parser.error("name the python of MemPalace's environment, and counts of 1 or more")
    options.chroma_cache.mkdir(parents=True, exist_ok=True)
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for whole in lives_in(options.lives)[: options.first]:
        life = Life(whole.name, whole.events[:: options.every])
        theirs = play(_THEIRS, options.python, life, options.chroma_cache)
        ours = play(_OURS, Path(sys.executable), life, options.chroma_cache)
        for column, figures in compare(life, ours, theirs):
            for name, value in figures:
                table[name][column].append(value)
    columns = _OURS, _THEIRS, _THEIRS_CUT
    print("| What | Count |", " | ".join(columns), "|\n|---|---|---|---|---|")
    for name, row in sorted(table.items(), key=lambda item: "%" not in item[0]):
        average = median if "median" in name else mean
        cells = (f"{average(row[column]):.1f}" if row[column] else "" for column in columns)
        print(f"| {name} | {len(row[_OURS])} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
