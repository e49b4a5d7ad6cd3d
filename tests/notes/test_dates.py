from datetime import date

import pytest

from vaultsync.notes.dates import date_in_name, date_of_path, split_dated
from vaultsync.notes.parse import parse_note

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


@pytest.mark.parametrize(
    "name",
    """2032_05_24|20320524|24-05-2032|05-24-2032|24.5.2032 Pond|May 24, 2032|May 24th, 2032
    |Mon 24 May 2032|2032-May-24|2032/05/24/Pond|2032/05-May/24|203205241830 Pond|IMG_20320524_1
    |daily.journal.2032.05.24|Room 12 May 24 2032|2032年5月24日|Call 2032 05 24""".split("|"),
)
def test_a_name_dates_its_note(name):
    assert date_in_name(f"Garden/{name.strip()}.md") == date(2032, 5, 24)


@pytest.mark.parametrize(
    "name",
    """04-05-2032|May 2032|Top 10 ideas 2032|Release 2032.5.1|20321340|Order 1203205249|2032_02_30
    |2032/Pond/24|Friday May 2032|10-2032-05-04|2032 May June|2032 Mon 24|at 5 2032""".split("|"),
)
def test_a_name_with_no_sure_day_has_none(name):
    assert date_in_name(f"{name.strip()}.md") is None


@pytest.mark.parametrize("key", ["created", "date"])
@pytest.mark.parametrize(
    "value", ["May 24, 2032", "2032/05/24", "24.05.2032 18:30", "Mon, 24 May 2032 18:30:00 +0200"]
)
def test_a_field_dates_its_note(key, value):
    assert parse_note("Pond.md", f"---\n{key}: {value}\n---\nDug").date == date(2032, 5, 24)
