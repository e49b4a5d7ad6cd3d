"""What `vaultsync run mirror` costs for 5,000 tasks, against 500.

    python benchmarks/mirror_cost.py

It counts CPU time, with git's and without Python's start. Exits 1 if a ratio is over 12.
"""

import argparse
import os
import random
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

from vaultsync import Vault

SIZES, TARGET = (500, 5000), 12.0
CASES = ("first run", "one task changed", "nothing changed", "nothing changed, warm")
_STATES = ("open", "open", "open", "doing", "waiting", "done")
_WORDS = "order check paint call send book renew fix boiler lease tiles invoice roof bike".split()


def make_board(root: Path, tasks: int) -> None:
    """The areas and projects grow with the tasks. Each area has a daily brief."""
    chance, areas, projects = random.Random(tasks), tasks // 100, tasks // 25
    notes = {"vaultsync.yaml": "format: 1\nmodel: none\n"}
    for n in range(areas):
        notes[f"Areas/Area {n}.md"] = f"---\nroom: room-{n}\nbrief: daily\n---\n"
    for n in range(projects):
        above = ", ".join(f'"[[Areas/Area {area}]]"' for area in chance.sample(range(areas), 2))
        notes[f"Projects/Project {n}.md"] = f"---\nareas: [{above}]\nstands: Under way\n---\n"
    for n in range(1, tasks + 1):
        state, day = chance.choice(_STATES), date.today() + timedelta(chance.randrange(-20, 60))
        title, step = (" ".join(chance.sample(_WORDS, 4)).capitalize() for _ in range(2))
        notes[f"Tasks/T-{n:02}.md"] = (
            f"---\ntype: task\nid: T-{n:02}\nuid: u{n:011}\ntitle: {title}\nstate: {state}\n"
            f'owner: me\nnode: "[[Projects/Project {chance.randrange(projects)}]]"\ndue: {day}\n'
            f"{'action' if state == 'waiting' else 'next'}: {step}\n---\n\n"
            f"## Log\n\n- {date.today()}: Added as {state} [by: hub]\n"
        )
    for path, text in notes.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    Vault.init(root).close()


def cpu_seconds(work: Callable[[], None]) -> float:
    def used() -> float:
        both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in both)

    start = used()
    work()
    return used() - start


def one_round(root: Path, number: int) -> list[float]:
    def mirror(vault: Vault, writes: bool) -> float:
        def work() -> None:
            # A mirror that wrote nothing would be quick too.
            if bool(vault.run("mirror").changes) != writes:
                raise SystemExit(f"The mirror should have written {'views' if writes else 'none'}.")

        return cpu_seconds(work)

    for view in (root / "Views").rglob("*.md"):
        view.unlink()
    with Vault(root) as vault:
        vault.sync(allow_deletions=True)
    with Vault(root) as vault:
        first = mirror(vault, True)
        vault.tasks.add(f"One more, in round {number}")
    with Vault(root) as vault:
        changed = mirror(vault, True)
    with Vault(root) as vault:
        return [first, changed, mirror(vault, False), mirror(vault, False)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        roots = [Path(folder, str(size)) for size in SIZES]
        for root, size in zip(roots, SIZES, strict=True):
            make_board(root, size)
        # Python's imports would otherwise count against the small board, and flatter the ratio.
        one_round(roots[0], -1)
        times = [[one_round(root, number) for root in roots] for number in range(rounds)]
    print(f"{'':22} {SIZES[0]:>7,} {SIZES[1]:>7,}  ratio (at most {TARGET:g})")
    ratios = []
    for at, case in enumerate(CASES):
        few, many = (statistics.median(run[size][at] for run in times) for size in range(2))
        ratios.append(many / few)
        print(f"{case:22} {few:6.2f}s {many:6.2f}s  {many / few:5.1f}")
    print(f"Medians of {rounds}; load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
