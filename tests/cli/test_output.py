import time
from types import SimpleNamespace

import click
import pytest

from vaultsync import Problem
from vaultsync.cli.output import ProgressBar, report_text

LOCKED = Problem("git-lock", "git is busy.", "Wait.")
WARNING = "Saved, but not committed yet: git is busy. Wait.\n"


def test_long_work_says_so_once_on_standard_error(capsys):
    progress = ProgressBar()
    progress("Indexing notes", 0, 3)
    time.sleep(0.8)
    for done in (1, 2, 3):
        progress("Indexing notes", done, 3)
    assert capsys.readouterr() == ("", "Indexing notes...\n")


@pytest.mark.parametrize(
    ("held", "warning"),
    [(LOCKED, WARNING), (SimpleNamespace(**vars(LOCKED)), WARNING), (None, ""), (3, "")],
    ids=["a problem", "one from the agent", "committed", "the count of held sentences"],
)
def test_only_a_held_commit_is_warned_of(capsys, held, warning):
    with click.Context(click.Command("any")):
        report_text(SimpleNamespace(held=held), "Done.")
    assert capsys.readouterr() == ("Done.\n", warning)
