"""Counts the wrong closings and the misses of "I did it", on model-labelled messages.

    python benchmarks/did_it.py            each set
    python benchmarks/did_it.py --misses   and the mistakes on the tuning half

Mistakes on the other sets are not shown, so that rules are not written to suit them.
"""

import argparse
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from vaultsync.work.tasks.done_reports import reports_in
from vaultsync.work.tasks.report_matches import Timeline, choose_tasks
from vaultsync.work.tasks.task import Task

DATA = Path(__file__).parent / "data"
_NOW = datetime(2031, 3, 20, tzinfo=UTC)


@dataclass(frozen=True)
class Case:
    message: str
    closes: frozenset[str]
    board: tuple[Task, ...]

    def closed(self) -> set[str]:
        lives = dict.fromkeys(self.board, Timeline(_NOW, _NOW, None, False))
        return {task.id for task in choose_tasks(reports_in(self.message), lives, _NOW)[0]}


def cases(name: str) -> list[Case]:
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line and line[0] != "#"]
    board = tuple(
        Task(id, id, title, "waiting" if action else "open", "me", "", action="".join(action))
        for id, title, *action in rows
        if id.startswith("T-")
    )
    return [Case(row[1], frozenset(row[2].split()), board) for row in rows[len(board) :]]


def sets() -> dict[str, list[Case]]:
    first = cases("did_it.txt")
    return {"tuning": first[::2], "held out": first[1::2], "later": cases("did_it_later.txt")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--misses", action="store_true")
    shows = parser.parse_args().misses
    for name, chosen in sets().items():
        results = [(case, case.closed()) for case in chosen]
        wrong = sum(bool(closed - case.closes) for case, closed in results)
        missed = sum(bool(case.closes - closed) for case, closed in results)
        due = sum(bool(case.closes) for case in chosen)
        print(f"{name}: {len(chosen)} messages, {wrong} wrong closings, {missed} of {due} missed")
        for case, closed in results if shows and name == "tuning" else ():
            if closed != case.closes:
                print(f"  {case.message}: {sorted(closed)}, not {sorted(case.closes)}")


if __name__ == "__main__":
    main()
