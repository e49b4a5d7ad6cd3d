from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync.language.spoken_dates import spoken_dates

TUESDAY = date(2026, 3, 3)


def days(text, ahead=True):
    dates = spoken_dates(text, TUESDAY, ahead)
    return " ".join("..".join(dict.fromkeys(f"{d:%m-%d}" for d in (f.start, f.end))) for f in dates)


@pytest.mark.parametrize(
    ("text", "wanted"),
    {
        "thurs": "03-05",
        "next thursday": "03-12",
        "on tuesday": "03-10",
        "tmrw": "03-04",
        "in two weeks": "03-17",
        "a week on Friday": "03-13",
        "the 14th": "03-14",
        "on the 2nd": "04-02",
        "on the twenty-third": "03-23",
        "Friday the 20th": "03-20",
        "due 4/3": "03-04",
        "end of the month": "03-31",
        "the first Monday in May": "05-04",
        "23rd to 27th": "03-23..03-27",
        "28th to 2nd April": "03-28..04-02",
        "March 30 through April 1": "03-30..04-01",
        "fri to mon": "03-06..03-09",
        "away until Friday": "03-03..03-06",
        "this weekend": "03-07..03-08",
        "next week": "03-09..03-15",
        "moved from Wednesday to Friday": "03-06",
        "vet on Wednesday and dentist on Friday": "03-04 03-06",
        "dentist 14th at 3": "03-14",
        "14.03.2026": "03-14",
        "the week of the 16th": "03-16..03-22",
        "two days before the 20th": "03-18",
        "by EOD friday": "03-06",
        "over Easter": "04-03..04-06",
        "her 70th is a big one": "",
        "take the 2nd option on the 3rd floor": "",
        "I sat down in the sun": "",
        "these 2 may be wrong": "",
        "it fails on 2026-02-30": "",
        "call today() in monday.py": "",
    }.items(),
)
def test_ahead(text, wanted):
    assert days(text) == wanted


def test_back():
    assert days("on Friday, and again on the 14th", ahead=False) == "02-27 02-14"


def test_something_weekly_has_a_start_and_an_end():
    [habit] = spoken_dates("mondays and fridays from next week until 20 March", TUESDAY)
    assert habit.first_within(TUESDAY, date.max) == date(2026, 3, 9)
    assert habit.first_within(date(2026, 3, 10), date.max) == date(2026, 3, 13)
    assert habit.first_within(date(2026, 3, 21), date.max) is None


_WORDS = "on the 31st 0th 999 to until feb next last every sat of in years ago end month İ , first"


@given(
    st.lists(st.sampled_from(_WORDS.split()), max_size=8).map(" ".join), st.dates(), st.booleans()
)
def test_no_text_and_no_day_raises(text, said, ahead):
    for found in spoken_dates(text, said, ahead):
        assert found.start <= found.end and 0 <= found.span[0] < found.span[1] <= len(text)
