import pytest

from vaultsync import VaultError
from vaultsync.settings.config import parse_settings

TWO = """model: none
timezone: Pacific/Auckland
checkins:
  evening:
  pills:
    at: weekdays 08:00, 20:00
    text: Pills <now> & water
"""


@pytest.fixture
def run_at(vault_of, telegram, at):
    telegram.configure()
    vault = vault_of({}, TWO)

    def run(moment, **options):
        at(moment)
        return [change.action for change in vault.run("checkin", **options).changes]

    return run


def test_each_reminder_is_sent_once_at_its_time(run_at, telegram):
    moments = ("07:59", "08:00", "08:05", "20:30", "21:00", "21:01")
    assert [len(run_at(f"2031-03-20T{moment}")) for moment in moments] == [0, 1, 0, 1, 1, 0]
    pills = "Check-in: pills, 2031-03-20\nPills <now> & water"
    assert telegram.texts == [pills, pills, "Check-in: evening, 2031-03-20\nWhat went well today?"]
    assert [sent.asks_reply for sent in telegram.sent] == [False, False, True]


@pytest.mark.parametrize("moment", ["2031-03-20T11:01", "2031-03-21T00:00", "2031-03-22T08:00"])
def test_a_stale_one_or_one_of_another_day_is_not_sent(run_at, telegram, moment):
    assert (run_at(moment), telegram.sent) == ([], [])


def test_a_dry_run_sends_nothing_and_a_failure_is_made_up_for(run_at, telegram):
    assert run_at("2031-03-20T08:00", dry_run=True) == ["show"]
    telegram.fail(500)
    with pytest.raises(VaultError, match="did not confirm"):
        run_at("2031-03-20T08:00")
    assert (run_at("2031-03-20T08:10"), len(telegram.sent)) == (["send"], 1)


@pytest.mark.parametrize("yaml", ["off", "[]", "{evening: off}", "{evening: {at: off}}"])
def test_they_can_be_switched_off(yaml):
    assert parse_settings(f"checkins: {yaml}").checkins == ()


@pytest.mark.parametrize(
    ("yaml", "remedy"),
    [
        ("{a: {at: hourly, text: x}}", "a.at is days and fixed times"),
        ("{a: {at: '9:00'}}", "a.text is text"),
        ("{a: {text: x}}", "a.at is days and a time"),
        ("{evening: {win: no}}", "and no win"),
        ("[a, b]", "a name for each reminder"),
    ],
)
def test_a_bad_reminder_is_explained(yaml, remedy):
    with pytest.raises(VaultError, match=remedy):
        parse_settings(f"checkins: {yaml}")
