from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.language.periods import find_period, parse_period

WEDNESDAY = date(2032, 4, 14)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("what broke yesterday?", "2032-04-13"),
        ("the day before yesterday", "2032-04-12"),
        ("last Tuesday", "2032-04-13"),
        ("last Wednesday", "2032-04-07"),
        ("on Friday", "2032-04-09"),
        ("next Monday", "2032-04-19"),
        ("last week", "2032-04-05 2032-04-11"),
        ("last weekend", "2032-04-10 2032-04-11"),
        ("three days ago", "2032-04-11"),
        ("2 months ago", "2032-02-01 2032-02-29"),
        ("the past 2 weeks", "2032-03-31 2032-04-14"),
        ("in March", "2032-03-01 2032-03-31"),
        ("in May", "2031-05-01 2031-05-31"),
        ("last April", "2031-04-01 2031-04-30"),
        ("in 2030", "2030-01-01 2030-12-31"),
        ("Sept. 3rd, 2030", "2030-09-03"),
        ("on 5 may we sailed", "2031-05-05"),
        ("rope and tar on Monday, 8 March", "2032-03-08"),
        ("2032-01-02T10:00", "2032-01-02"),
        ("since Monday", "2032-04-12 2032-04-14"),
        ("before 2031-06", "0001-01-01 2031-05-31"),
        ("after 1 April", "2032-04-02 2032-04-14"),
        ("2032-01-02..2032-02-03", "2032-01-02 2032-02-03"),
        ("from January to March", "2032-01-01 2032-03-31"),
        ("from March to May", "2031-03-01 2031-05-31"),
        ("between June and August 2029", "2029-06-01 2029-08-31"),
    ],
)
def test_dates_in_plain_words(text, days):
    period = find_period(text, WEDNESDAY)
    assert (str(period.start), str(period.end)) == (days[:10], days[-10:])


@pytest.mark.parametrize(
    "text",
    [
        "May I march to 2030 songs",
        "this may be wrong",
        "all 3 may fail",
        "the last week of term",
        "10.0.0.2030 or v2030-11",
        "30 February 2031",
        "in marching order",
    ],
)
def test_not_dates(text):
    assert find_period(text, WEDNESDAY) is None


def test_the_words_are_located_and_a_missing_year_is_noted():
    period = find_period("tar in March", WEDNESDAY)
    assert (period.words, period.any_year) == (((7, 12),), True)
    assert date(2032, 3, 31) in period


def test_a_query_of_nothing_but_dates():
    assert find_period("today " * (limits.QUERY_CHARACTERS // 6), WEDNESDAY).end == WEDNESDAY


@pytest.mark.parametrize("when", ["March", " 2032-03 ", "1 March to 5 March", date(2032, 3, 1)])
def test_an_argument(when):
    assert parse_period(when, WEDNESDAY).start == date(2032, 3, 1)


@pytest.mark.parametrize("when", ["", "soon", "March hare", "01/02/2032", "2032-02-30 to today"])
def test_an_argument_that_is_not_wholly_a_date_is_refused(when):
    with pytest.raises(VaultError, match="Write it like"):
        parse_period(when, WEDNESDAY)


WORDS = "in since before after until to and between last next 999 29 0 feb may 2032 years ago today"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join))
def test_any_words_give_an_ordered_period_or_none(text):
    period = find_period(text, WEDNESDAY)
    assert period is None or period.start <= period.end
