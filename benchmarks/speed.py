"""Speed with years of conversation, each figure beside its baseline. See docs/speed-benchmark.md.

python benchmarks/speed.py DATA --keep /var/tmp/vaults
python benchmarks/speed.py DATA --sizes 10000 100000 --rows recall hook

Prints a Markdown table, and exits 1 if a target is missed. It needs Linux, and a quiet machine.
--keep holds the vaults and their indexes for the next run; speed_vault.py says what they are.

Rows work on copies, in fresh processes, and no process is asked the same thing twice. The floor is
a bm25s query, with its tokenising, and one float32 product over N x 256; it encodes no question.
Hooks are timed in turn with `python -c "import click"`, with no turn between them. `hook claude` is
in a project and keeps earlier blocks, and `hook hermes` is a chat that keeps none.

Computing all sentence vectors would take hours, so each row runs twice. The first process starts
with none, and leaves for the second those of the entries that its questions brought up. For `hook`,
`first` and `idle`, the agent or standby is told that every note is encoded.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mean, median, quantiles
from typing import TypeVar, TypeVarTuple

import speed_agent as processes
import speed_timing as timing
from speed_agent import BASELINE, Caller, megabytes, running_agent, settle
from speed_text import read_corpus
from speed_timing import Times, medians
from speed_vault import write_vault

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")

_FEW, _USUAL, _MANY = 10_000, 100_000, 1_000_000
_RECALL, _SLOW_RECALL = {_USUAL: 2.0, _MANY: 0.5}, {_USUAL: 4.0}
_HOOK = {_USUAL: 2.2, _MANY: 3.0}
_MEMORY = {_USUAL: 450.0, _MANY: 800.0}
_IDLE, _DISK = {_MANY: 1.0}, {_MANY: 800.0}
_GROWTH = 1.5
_SAVED_NOTE = {"searchable": 1.0, "committed": 10.0}
_ENCODED_ENTRIES = 2000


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
    """Each public method is a row. Rows work on copies, so a kept vault stays as it was made."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self._small, self._large = self._sizes = options.sizes
        self._options, self._scratch = options, scratch
        self._keep: Path = (options.keep or scratch).absolute()
        os.environ.pop("VAULTSYNC_CONFIG_DIR", None)
        os.environ.update(XDG_CONFIG_HOME=str(self._keep / "config"), VAULTSYNC_STANDBY="0")
        self._corpus = corpus = read_corpus(options.data)
        self._questions, self._messages = iter(corpus.questions), iter(corpus.messages)
        self._turns = iter(corpus.turns)

    def recall(self) -> Iterator[Row]:
        questions = _take(self._questions, timing.WARM_UP + self._count(100))
        for size in sorted({_FEW, *self._sizes}):
            root, keywords = self._copy(size), self._keep / f"{size}-bm25s"
            if not keywords.exists():
                afresh(timing.save_bm25s, root, keywords)
            afresh(timing.drop_vectors, root)
            # The first process leaves the vectors of the entries that the second one needs.
            cold, warm = (afresh(timing.recall, root, size, keywords, questions) for _ in range(2))
            floor, what = median(warm["floor"]), f"/ bm25s and one product, {size:,}"
            slow = quantiles(warm["ours"], n=20, method="inclusive")[-1]
            yield ratio(f"Warm recall {what}", median(warm["ours"]), floor, _RECALL.get(size))
            yield ratio(f"Its 95th percentile {what}", slow, floor, _SLOW_RECALL.get(size))
            yield ratio(
                f"With no vectors stored {what}", *map(medians(cold).pop, ("ours", "floor"))
            )
            yield Row(
                f"Questions that recall something, {size:,}", "%", 100 * mean(warm["answered"])
            )

    def hook(self) -> Iterator[Row]:
        rounds = 2 + self._count(11)
        texts = _take(self._questions, 3 * rounds), _take(self._messages, 2 * rounds)
        for size in self._sizes:
            afresh(timing.drop_vectors, root := self._copy(size), True)
            # The first agent leaves the vectors of the entries that the second one needs.
            for state, target in ((", no vectors stored", None), ("", _HOOK.get(size))):
                with running_agent(root) as agent:
                    settle(agent)
                    times = processes.prompt_hooks(root, *texts)
                yield from _against_baseline(times, f", agent running{state}", size, target)

    def first(self) -> Iterator[Row]:
        messages = _take(self._messages, 1 + self._count(3))
        roots, later = list(map(self._copy, self._sizes)), _take(self._messages, self._count(3))
        for root in roots:
            afresh(timing.drop_vectors, root, True)
            afresh(timing.encode_for, root, messages + later)
        rounds = [[Caller(root).hermes(message) for root in roots] for message in messages]
        yield from self._growth(_medians_of("A first answer with no agent", rounds[1:]))
        for size, root in zip(self._sizes, roots, strict=True):
            pairs = zip(messages, later, strict=False)
            times = [processes.with_standby(root, *pair) for pair in pairs]
            first, second, baseline = map(median, zip(*times, strict=True))
            yield ratio(
                f"The message that starts a standby / {BASELINE}, {size:,}", first, baseline
            )
            yield ratio(f"The second message / {BASELINE}, {size:,}", second, baseline)

    def write(self) -> Iterator[Row]:
        yield from self._on_each(timing.turn_and_find, 10)
        yield from self._on_each(timing.log_and_find, 10)

    def status(self) -> Iterator[Row]:
        callers = [Caller(self._copy(size)) for size in self._sizes]
        rounds = [[one.command("status") for one in callers] for _ in range(1 + self._count(3))]
        yield from self._growth(_medians_of("`vaultsync status`", rounds[1:]))
        yield from self._on_each(timing.status, 5)

    def fact(self) -> Iterator[Row]:
        yield from self._on_each(timing.learn_a_fact, 7)

    def memory(self) -> Iterator[Row]:
        turns = _take(self._turns, 2 + self._count(18))
        for size in self._sizes:
            afresh(timing.drop_vectors, root := self._copy(size))
            with running_agent(root) as agent:
                times, saves = processes.converse(root, turns), processes.saves(root, 2)
                peak, own = megabytes(agent, "VmHWM"), megabytes(agent, "RssAnon")
            yield Row(f"The agent's peak memory, {size:,}", "MB", peak, _MEMORY.get(size))
            yield Row(f"What it holds at the end besides mapped files, {size:,}", "MB", own)
            yield from _against_baseline(times, ", agent still encoding", size)
            for state, target in _SAVED_NOTE.items():
                yield Row(
                    f"A saved note is {state} after, {size:,}", "s", max(saves[state]), target
                )

    def idle(self) -> Iterator[Row]:
        afresh(timing.drop_vectors, root := self._copy(self._large), True)
        with running_agent(root) as agent:
            Caller(root).hermes(next(self._messages))
            settle(agent)
            share = 100 * processes.share_of_a_core(agent, self._options.idle)
        yield Row(f"The idle agent, {self._large:,}", "% of a core", share, _IDLE.get(self._large))

    def disk(self) -> Iterator[Row]:
        sample = self._copy(_ENCODED_ENTRIES)
        afresh(timing.drop_vectors, sample)
        before = _cache_bytes(sample)
        afresh(timing.encode_all, sample)
        each = (_cache_bytes(sample) - before) / _ENCODED_ENTRIES
        yield Row("Sentence vectors on disk", "bytes an entry", each)
        for size in self._sizes:
            index = _cache_bytes(self._kept(size))
            yield Row(f"The index without them, {size:,}", "MB", index / 1e6, _DISK.get(size))
            yield Row(f"With them, projected, {size:,}", "MB", (index + each * size) / 1e6)

    def history(self) -> Iterator[Row]:
        for size, episodes in ((self._small, False), (self._large, False), (self._small, True)):
            what = f"`history{' --episodes' * episodes}` with no hit, {size:,}"
            yield Row(what, "s", afresh(timing.history, self._copy(size), episodes))

    def build(self) -> Iterator[Row]:
        ours = [afresh(timing.index, self._copy(size), True) for size in self._sizes]
        for size, own in zip(self._sizes, ours, strict=True):
            plain = afresh(timing.whoosh_build, self._copy(size))
            yield ratio(f"Full build / Whoosh, {size:,}", own, plain, 1.5 if size > _FEW else None)
        yield from self._growth([{"Full build": own} for own in ours], 12)

    def wear(self) -> Iterator[Row]:
        questions = _take(self._questions, 10 * self._count(50))
        afresh(timing.drop_vectors, root := self._copy(self._large), True)
        with running_agent(root) as agent:
            resident, tenth = processes.wear(root, agent, questions), len(questions) // 10
        early, late = median(resident[tenth : 2 * tenth]), median(resident[-tenth:])
        what = f"The agent's memory, last / second tenth of {len(questions)} commits"
        yield Row(what, f"{late:.0f} MB / {early:.0f} MB", late / early, 1.1)
        yield from self._on_each(timing.log_and_find, 10)

    def _on_each(self, step: timing.Step, rounds: int) -> Iterator[Row]:
        roots, turns = map(self._copy, self._sizes), _take(self._turns, 2 + self._count(rounds))
        return self._growth(afresh(timing.on_each, list(roots), step, turns))

    def _growth(self, both: Sequence[Mapping[str, float]], most: float = _GROWTH) -> Iterator[Row]:
        (small, large), target = both, most if self._large == 10 * self._small else None
        for name in small:
            what = f"{name}, {self._large:,} / {self._small:,}"
            yield ratio(what, large[name], small[name], target)

    def _count(self, usual: int) -> int:
        return max(2, round(usual * float(self._options.repeats)))

    def _kept(self, size: int) -> Path:
        if not (root := self._keep / str(size)).exists():
            # A run that is cut short must leave no half of a vault for the next one.
            with tempfile.TemporaryDirectory(dir=self._keep) as folder:
                afresh(write_vault, self._corpus, Path(folder, "vault"), size)
                Path(folder, "vault").rename(root)
        afresh(timing.index, root)
        return root

    def _copy(self, size: int) -> Path:
        if not (copy := self._scratch / f"copy-{size}").exists():
            subprocess.run(["cp", "-a", self._kept(size), copy], check=True)
            # In a copy every file looks changed to git, which would read them all at each look.
            subprocess.run(["git", "-C", copy, "update-index", "-q", "--refresh"], check=True)
            afresh(timing.index, copy)
        return copy


_USUAL_ROWS = "recall hook first status write fact memory idle disk history".split()
_ROWS = [*_USUAL_ROWS, "build", "wear"]


def _take(texts: Iterator[_T], count: int) -> list[_T]:
    """No row gets a text that another has had."""
    if len(taken := list(islice(texts, count))) < count:
        raise SystemExit("The data has too few texts. Choose fewer --rows or --repeats.")
    return taken


def _medians_of(name: str, rounds: list[list[float]]) -> list[dict[str, float]]:
    return [{name: median(own)} for own in zip(*rounds, strict=True)]


def _against_baseline(
    times: Times, state: str, size: int, target: float | None = None
) -> Iterator[Row]:
    ours = medians(times, skipped=2)
    baseline = ours.pop(BASELINE)
    for name, seconds in ours.items():
        yield ratio(f"{name}{state} / {BASELINE}, {size:,}", seconds, baseline, target)


def _cache_bytes(root: Path) -> int:
    files = filter(Path.is_file, (root / ".git/vaultsync/cache").rglob("*"))
    return sum(file.stat().st_size for file in files)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of real text")
    parser.add_argument("--sizes", type=int, nargs=2, default=[_USUAL, _MANY], metavar="ENTRIES")
    parser.add_argument("--rows", nargs="+", choices=_ROWS, default=_USUAL_ROWS)
    parser.add_argument("--keep", type=Path, help="a folder for vaults and indexes to use again")
    parser.add_argument("--repeats", type=float, default=1, help="times the usual counts")
    parser.add_argument("--idle", type=float, default=300, help="seconds to watch the idle agent")
    options = parser.parse_args()
    if not 1000 <= options.sizes[0] < options.sizes[1] or min(options.repeats, options.idle) <= 0:
        parser.error("give a size of 1000 or more, then a larger one; repeats and idle above 0")
    missed = False
    # A copy lies on the same disk as the kept vault, and is too large for many a /tmp.
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="speed-", dir=options.keep) as scratch:
        run = Run(options, Path(scratch).absolute())
        print("| What | Measured | Figure | At most |\n|---|---|---|---|")
        for name in (name for name in _ROWS if name in options.rows):
            for row in getattr(run, name)():
                print(row, flush=True)
                missed |= row.is_missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
