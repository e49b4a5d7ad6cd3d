"""What the pre-commit hook costs, against the vault's size and against starting Python.

    python benchmarks/hook_cost.py

Exits 1 if 5,000 notes cost over 1.5 times 50, or over 6 times `python -c "import click"`.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from vaultsync.settings.config import Filing
from vaultsync.store.setup.vault_init import initialise

SIZE_TARGET, START_TARGET = 1.5, 6.0


def staged_vault(root: Path, notes: int) -> list[str]:
    """A vault with three edited notes staged. Gives the command that git would run."""
    for number in range(notes - 1):
        day = date(2010, 1, 1) + timedelta(number)
        path = root / (f"Daily/{day}.md" if number % 2 else f"People/Person {number}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        log = "".join(f"- {day}: Checked valve {n} of pump {number}\n" for n in range(20))
        sections = (f"## {name}\n\n{log * (name == 'Log')}" for name in Filing().daily_sections)
        path.write_text("---\ntags: [pumps]\n---\n" + "\n".join(sections))
    (root / "MEMORY.md").write_text("# Memory\n\n")
    initialise(root)
    hook = [str(root / ".git" / "hooks" / "pre-commit")]
    for line, status in (("- Replaced a seal\n", 1), ("- 2026-01-31: Replaced a seal\n", 0)):
        edited = ["MEMORY.md", "Daily/2010-01-02.md", "People/Person 0.md"]
        subprocess.run(["git", "checkout", "-q", "HEAD", "--", *edited], cwd=root, check=True)
        for name in edited:
            (root / name).write_text((root / name).read_text() + line)
        subprocess.run(["git", "add", *edited], cwd=root, check=True)
        # A hook that judged nothing would be quick too.
        if subprocess.run(hook, cwd=root, capture_output=True).returncode != status:
            raise SystemExit(f"The hook did not exit {status} for {line!r}.")
    return hook


def seconds(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=31)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        runs = {
            "import click": ([sys.executable, "-c", "import click"], Path(folder)),
            "hook, 50 notes": (staged_vault(small, 50), small),
            "hook, 5,000 notes": (staged_vault(large, 5000), large),
        }
        # In turn, so that whatever else the machine is doing slows all three alike.
        times = [[seconds(*run) for run in runs.values()] for _ in range(rounds)]
    start, few, many = medians = [statistics.median(column) for column in zip(*times, strict=True)]
    for name, median in zip(runs, medians, strict=True):
        print(f"{name:18} {median * 1000:6.0f} ms")
    print(f"5,000 notes / 50:           {many / few:.2f} (at most {SIZE_TARGET})")
    print(f"5,000 notes / import click: {many / start:.2f} (at most {START_TARGET})")
    print(f"Medians of {rounds}; load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return int(many / few > SIZE_TARGET or many / start > START_TARGET)


if __name__ == "__main__":
    sys.exit(main())
