"""Speed at ten years' scale, each figure beside its baseline. See docs/speed-benchmark.md.

python benchmarks/speed.py
python benchmarks/speed.py --sizes 100000 1000000 --commits 500 --keep /var/tmp/vaults
python benchmarks/speed.py --rows recall log --cpu

Prints a Markdown table, and exits 1 if a target is missed.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, TypeVarTuple

import speed_agent
import speed_timing as timing
from speed_vault import Author

from vaultsync import Vault

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")


@dataclass(frozen=True)
class Row:
    """`figure` must be at most `target`, if there is one."""

    what: str
    measured: str
    figure: float
    target: float | None = None

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.figure > self.target

    def __str__(self) -> str:
        target = "" if self.target is None else f"{self.target:g}{', missed' * self.is_missed}"
        figure = f"{self.figure:.{0 if self.figure >= 100 else 2}f}"
        return f"| {self.what} | {self.measured} | {figure} | {target} |"


def ratio(what: str, ours: float, theirs: float, target: float | None = None) -> Row:
    shown = (
        f"{value:.1f} s" if value >= 3 else f"{value * 1000:.{value < 0.1:d}f} ms"
        for value in (ours, theirs)
    )
    return Row(what, " / ".join(shown), ours / theirs, target)


def afresh(work: Callable[[*_Arguments], _T], *arguments: *_Arguments) -> _T:
    """So that no measurement finds the caches of another."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


class Run:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.small, self.large = options.sizes
        self._options, self._scratch = options, scratch
        self._clock: timing.Clock = timing.cpu_time if options.cpu else time.perf_counter
        self._roots = {size: (options.keep or scratch) / str(size) for size in options.sizes}
        self._growth = f"{self.large:,} / {self.small:,}"
        for size, root in self._roots.items():
            if not (root / ".git").exists():
                Author(size).write(root)
                Vault.init(root).close()
            if "build" not in options.rows:
                afresh(_index, root)

    def build(self) -> Iterator[Row]:
        ours = {}
        for size, root in self._roots.items():
            ours[size] = afresh(timing.own_build, self._clock, root)
            plain = afresh(timing.whoosh_build, self._clock, root)
            yield ratio(f"Full build / Whoosh, {size:,}", ours[size], plain, self._at(size, 1.5))
        most = 1.2 * self.large / self.small
        yield ratio(f"Full build, {self._growth}", ours[self.large], ours[self.small], most)

    def recall(self) -> Iterator[Row]:
        for size, root in self._roots.items():
            afresh(timing.encode_candidates, root, size)
            median, slow, plain, answered = afresh(timing.warm_recall, self._clock, root, size)
            against = f"bm25s and one product, {size:,}"
            yield ratio(f"Warm recall, median / {against}", median, plain, self._at(size, 2))
            yield ratio(f"Warm recall, p95 / {against}", slow, plain, self._at(size, 4))
            yield Row(f"Questions that recalled a memory, {size:,}", "%", 100 * answered)

    def cold(self) -> Iterator[Row]:
        series = [timing.recall_commands(root, size, 3) for size, root in self._roots.items()]
        small, large = timing.in_turns(self._clock, *series)
        yield ratio(f"`vaultsync recall`, no agent, {self._growth}", large, small, 2)

    def client(self) -> Iterator[Row]:
        for size, root in self._roots.items():
            asked = timing.recall_commands(root, size, 7)
            bare = [[sys.executable, "-c", "import click"]] * len(asked)
            with speed_agent.running_agent(root):
                ours, plain = timing.in_turns(time.perf_counter, asked, bare)
            what = f"`vaultsync recall`, agent running / `import click`, {size:,}"
            yield ratio(what, ours, plain, self._at(size, 3))

    def log(self) -> Iterator[Row]:
        yield self._log_and_find(self._copy(self.large), "")

    def wear(self) -> Iterator[Row]:
        root, commits = self._copy(self.large), self._options.commits
        with speed_agent.running_agent(root) as agent:
            memory = speed_agent.wear(root, self.large, agent, commits)
            idle = speed_agent.idle_share(agent, self._options.idle)
        over = f"{commits:,} edits and {commits:,} queries"
        yield Row(f"The agent's peak memory over {over}", "MB", memory.peak, 500)
        levels = f"{memory.late:.0f} MB / {memory.early:.0f} MB"
        yield Row("Its memory, last tenth / second tenth", levels, memory.late / memory.early, 1.1)
        yield Row("The peak of the processes that it starts", "MB", memory.helpers)
        yield Row("Its processor time when idle", "% of a core", 100 * idle, 1)
        yield self._log_and_find(root, f" after {commits:,} commits")
        shards = list(root.glob(".git/vaultsync/cache/index/shard-*"))
        yield Row("Index shards by then", "", len(shards))
        sizes = (file.stat().st_size for file in root.glob(".git/objects/*/*"))
        yield Row("git's objects by then", "MB", sum(sizes) / 1e6)

    def _log_and_find(self, root: Path, when: str) -> Row:
        vaults = (self._copy(self.small), self.small), (root, self.large)
        small, large = afresh(timing.log_and_find, self._clock, *vaults)
        return ratio(f"`log`, then finding it{when}, {self._growth}", large, small, 2)

    def _copy(self, size: int) -> Path:
        """What writes gets a vault of its own, so that a kept one stays as it was made."""
        copy = Path(tempfile.mkdtemp(dir=self._scratch)) / "vault"
        subprocess.run(["cp", "-a", self._roots[size], copy], check=True)
        afresh(_index, copy)
        return copy

    def _at(self, size: int, target: float) -> float | None:
        return target if size == self.large else None


_ROWS = {
    row.__name__: row for row in (Run.build, Run.recall, Run.cold, Run.client, Run.log, Run.wear)
}


def _index(root: Path) -> None:
    with Vault(root) as vault:
        vault.index()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000], metavar="ENTRIES")
    parser.add_argument("--rows", nargs="+", choices=_ROWS, default=list(_ROWS))
    parser.add_argument("--commits", type=int, default=5000, help="edits in the row `wear`")
    parser.add_argument("--idle", type=float, default=300, help="seconds to watch the idle agent")
    parser.add_argument("--keep", type=Path, help="a folder in which the vaults outlast the run")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    options = parser.parse_args()
    if not 1000 <= options.sizes[0] < options.sizes[1] or options.commits < 1 or options.idle <= 0:
        parser.error("give a size of 1000 or more, then a larger one; commits and idle above 0")
    scratch, missed = Path(tempfile.mkdtemp(prefix="vaultsync-speed-")), False
    os.environ["XDG_CONFIG_HOME"] = str(scratch / "config")
    try:
        run = Run(options, scratch)
        print("| What | Measured | Figure | At most |\n|---|---|---|---|")
        for name in (name for name in _ROWS if name in options.rows):
            for row in _ROWS[name](run):
                print(row, flush=True)
                missed |= row.is_missed
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
