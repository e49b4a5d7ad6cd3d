from datetime import date

import pytest

from vaultsync.notes.dates import date_of_path, split_dated

DAY = date(2032, 5, 4)


@pytest.mark.parametrize(
    "start",
    [
        "2032-05-04: ",
        "2032-05-04 ",
        "2032-05-04 7:15 pm – ",
        "2032-05-04T07:15:00.250Z: ",
        "**2032-05-04:** ",
        "**2032-05-04**: ",
        "[[Daily/2032-05-04]] - ",
        "[[Daily/2032-05-04|Tuesday]]: ",
    ],
)
def test_a_leading_date(start):
    assert split_dated(start + "Tarred") == (DAY, "Tarred")


@pytest.mark.parametrize("text", ["2032-02-30: a", "Due 2032-05-04", "2032-05-04-2 is a part"])
def test_no_leading_date(text):
    assert split_dated(text) == (None, text)


@pytest.mark.parametrize(
    ("path", "day"),
    [
        ("Daily/2032-05-04.md", DAY),
        ("2032-05-04-launch.md", DAY),
        ("standup-2032-05-04.md", DAY),
        ("Diary/2032/05/04.md", DAY),
        ("2032-05-04/Plan.md", None),
        ("2032-13-04.md", None),
        ("10-2032-05-04.md", None),
    ],
)
def test_date_of_path(path, day):
    assert date_of_path(path) == day
