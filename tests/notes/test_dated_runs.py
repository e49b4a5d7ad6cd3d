import random

import pytest

from vaultsync.notes import dated_runs, fact_lines
from vaultsync.notes.edit import append_item
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change
from vaultsync.settings.config import Settings

PATH = "Facts/long-term.md"
ITEMS = [
    "- 2026-01-31: Atlas deploys from main [id: f1]",
    "- 2026-01-31 09:00: The shed key is red #private",
    "- 2026-02-01: `#private` is a tag",
    "- 2026-02-02: Takes insulin for diabetes",
    "- 2026-02-03: password: hunter2x9",
    "- 2026-02-04: Steps:",
]
OTHERS = [
    *("", "# 2026-03-01", "## Kept #private", "Of my own #private", "A paragraph", "---", "==="),
    *("  and more", "  - nested", "    deep", "- undated", "1. one", "> quote", "```", "§"),
    *("| a | b |", "|---|---|", "private: true", "<!--#lua", "- 2026-02-30: No such day"),
]


def read(old, new):
    fact_lines.read_facts.cache_clear()
    findings = review(Change({PATH: new}, lambda _: old, Settings()))
    added = append_item(new, "- new"), append_item(new, "- new", "2026-03-01")
    return fact_lines.read_facts(PATH, new), findings, added


@pytest.mark.parametrize("seed", range(3))
def test_a_note_reads_the_same_whether_or_not_its_runs_are_passed_over(seed, monkeypatch):
    chance = random.Random(seed)
    for _ in range(60):
        lines = [chance.choice(OTHERS if chance.random() < 0.2 else ITEMS) for _ in range(25)]
        old = "".join(f"{line}\n" for line in lines if chance.random() < 0.9)
        new = "\n".join(lines) + chance.choice(["", "\n", "\n\n"])
        quickly = read(old, new)
        with monkeypatch.context() as patch:
            patch.setattr(dated_runs, "_OPENINGS", ("",))
            assert quickly == read(old, new), new


def test_the_ends_of_a_run_stay():
    text = "\n".join(["# Log", *ITEMS[:4], "", *ITEMS[:3], ""])
    assert dated_runs.inner_items(text) == [range(2, 4), range(7, 8)]
