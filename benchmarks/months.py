"""What comes back when one person's month of chat and code projects goes through the hooks.

python benchmarks/months.py [FILE...] [--kind KIND]... [--before LIFE] [--into VAULT] [--misses]

It plays the model-written, model-labelled months in data/months/, or the given files, in about
half a minute each. They have one author, and all but `held-out` were used for development.

A month has one case on each line: its `kind`, the exchanges that were `said` (each with `date`,
`where`, `user` and `assistant`), the `later` message, and the words to `expect` and that `must_not`
come. `where` is `chat` or `project:NAME`.

A case holds if the first 2,000 characters of the standing part, or 1,500 of the rest, have the
expected words, and no outdated or foreign word stands on a line without them.
"""

import argparse
import json
import logging
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

from life_stories import Life, Said, lives_in, play, where

from vaultsync import Vault

MONTHS = Path(__file__).parent / "data" / "months"
_STANDING, _ADDED, _LINE = 2000, 1500, 450

Case = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    case: Case
    standing: str
    added: str

    @property
    def holds(self) -> bool:
        """A wrong word may stand only on a line with a right one."""
        lines = f"{self.standing[:_STANDING]}\n{self.added[:_ADDED]}".split("\n")
        wanted, wrong = self.case["expect"], self.case["must_not"]
        right = [words_in(line, wanted) for line in lines]
        if any(words_in(line, wrong) and not own for line, own in zip(lines, right, strict=True)):
            return False
        return set().union(*right) == set(wanted) if wanted else not self.added


def words_in(line: str, words: list[str]) -> set[str]:
    text = line[:_LINE].lower()
    forms = {word: rf"(?<![a-z]){re.escape(word)}(?:e?[sd]|ing)?(?![a-z])" for word in words}
    return {word for word, form in forms.items() if re.search(form, text)}


def read_month(file: Path) -> list[Case]:
    return [json.loads(row) for row in file.read_text("utf-8").split("\n") if row]


def project_in(step: dict[str, str]) -> str:
    return step["where"].partition(":")[2]


def in_order(cases: list[Case]) -> Iterator[tuple[str, dict[str, str], Case]]:
    """Each exchange and later message with its time. On one day the exchanges come first."""
    said = [(step, case) for case in cases for step in case["said"]]
    steps = [*said, *((case["later"], case) for case in cases)]
    for number, (step, case) in enumerate(sorted(steps, key=lambda pair: pair[0]["date"])):
        time = datetime.fromisoformat(step["date"]) + timedelta(hours=9, minutes=number)
        yield time.isoformat(), step, case


def _vault_in(scratch: str, original: Path | None) -> Vault:
    if not original:
        return Vault.init(scratch)
    shutil.copytree(original, scratch, dirs_exist_ok=True)
    keys = original.with_name("config")
    shutil.copytree(keys, os.environ["XDG_CONFIG_HOME"], dirs_exist_ok=True)
    (vault := Vault(scratch)).index()
    return vault


def _ending_today(cases: list[Case]) -> list[Case]:
    """Moves them by whole weeks, so that they follow what a vault holds."""
    steps = [step for case in cases for step in (*case["said"], case["later"])]
    weeks = (date.today() - date.fromisoformat(max(step["date"] for step in steps))).days // 7
    for step in steps:
        step["date"] = str(date.fromisoformat(step["date"]) + timedelta(weeks=weeks))
    return cases


def outcomes(
    cases: list[Case], kinds: list[str], before: Life | None, into: Path | None = None
) -> Iterator[Outcome]:
    cases = _ending_today(cases) if into else cases
    with tempfile.TemporaryDirectory() as scratch, _vault_in(scratch, into) as vault:
        list(play(vault, before) if before else ())
        prompt = vault.conversations.prompt
        for time, step, case in in_order(cases):
            os.environ["VAULTSYNC_NOW"], project = time, project_in(step)
            if "assistant" in step:
                origin = where(step["where"] + step["date"], project)
                vault.conversations.turn(origin, step["user"], step["assistant"])
            elif not kinds or kind_of(case) in kinds:
                standing = prompt(where(f"{time} greeting", project), "hello")
                block = prompt(where(time, project), step["user"]).split("\n")
                added = (line for line in block if line not in standing.split("\n"))
                yield Outcome(case, standing, "\n".join(added).strip())


def kind_of(case: Case) -> str:
    return str(case["kind"]) if case["expect"] else "silent"


def _earlier_life(file: Path) -> Life:
    [life] = (life for life in lives_in(file.parent) if life.name == file.stem)
    return Life(life.name, [event for event in life.events if isinstance(event, Said)])


def _show(name: str, results: list[Outcome]) -> None:
    figures = defaultdict(list)
    for result in results:
        for kind in (kind_of(result.case), *["back"] * bool(result.case["expect"])):
            figures[kind].append(100 * result.holds)
    cells = (f"{kind} {mean(held):.1f} ({len(held)})" for kind, held in sorted(figures.items()))
    print(f"{name:8}", *cells, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(MONTHS.glob("*.jsonl")))
    parser.add_argument("--kind", action="append", default=[], help="ask only cases of this kind")
    parser.add_argument("--before", type=Path, help="a life that is played first")
    parser.add_argument("--into", type=Path, help="a vault that speed.py has kept, to play it in")
    parser.add_argument("--misses", action="store_true", help="print each case that fails")
    options = parser.parse_args()
    before = _earlier_life(options.before) if options.before else None
    results: list[Outcome] = []
    for file in options.files:
        own = list(outcomes(read_month(file), options.kind, before, options.into))
        for miss in (result for result in own if options.misses and not result.holds):
            print(json.dumps(miss.case | {"standing": miss.standing, "added": miss.added}))
        _show(file.stem, own)
        results += own
    _show("all", results)


if __name__ == "__main__":
    # Each new vault would ask for a backup of its key.
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as config:
        os.environ["XDG_CONFIG_HOME"] = config
        main()
