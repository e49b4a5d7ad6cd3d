"""What a write and a recall cost as the facts grow in number."""

import datetime
import itertools
import os
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from vaultsync import Vault

SIZES = (100, 3000)
ROUNDS = 5
THINGS = "anvil barrow chisel dinghy easel funnel gazebo hammock jigsaw kayak lantern oboe".split()


def costs(folder: Path, size: int) -> dict[str, float]:
    chance, today, numbers = random.Random(1), datetime.date.today(), itertools.count()
    lines = (
        f"- {today}: Crate {n} holds the {chance.choice(THINGS)} [source: added] [id: f{n:07x}]\n"
        for n in range(size)
    )
    with Vault.init(folder) as vault:
        (folder / "Facts").mkdir(exist_ok=True)
        (folder / "Facts/short-term.md").write_text("".join(lines), encoding="utf-8")
        vault.commit()
        vault.recall("where is the oboe?")
        steps: dict[str, Callable[[], object]] = {
            "`fact add`": lambda: vault.facts.add(f"Atlas{next(numbers)} deploys from main"),
            "The first `recall` after it": lambda: vault.recall("where is the oboe?"),
            "A later `recall`": lambda: vault.recall("where is the kayak?"),
            "`observe`, nothing to keep": lambda: vault.observe("what time is it?"),
            "`observe`, one fact": lambda: vault.observe(f"My editor is Ed{next(numbers)}"),
        }
        times = defaultdict(list)
        for _, (name, step) in itertools.product(range(ROUNDS), steps.items()):
            start = time.process_time()
            step()
            times[name].append(time.process_time() - start)
    return {name: statistics.median(own) for name, own in times.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = str(Path(folder, "config"))
        few, many = (costs(Path(folder, str(size)), size) for size in SIZES)
    print(f"| | {SIZES[0]:,} facts | {SIZES[1]:,} facts |\n|---|---|---|")
    for name in few:
        print(f"| {name} | {few[name] * 1000:.0f} ms | {many[name] * 1000:.0f} ms |")


if __name__ == "__main__":
    main()
