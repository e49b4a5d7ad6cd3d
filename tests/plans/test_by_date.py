import numpy as np
import pytest

from tests.plans.conftest import SETTINGS
from tests.servers.feeds.calendars import event, ics
from tests.vault_helpers import origin, places_with

PIANO = "The piano movers are coming next Thursday, so what should I clear out of the hall?"


def test_a_plan_comes_on_its_day_with_its_date_and_is_past_afterwards(vault, say, ask, at):
    say(PIANO)
    at(11)
    assert ask("anything on today?") == ""
    assert "hall? [Thu 2026-03-12] (Episodes/" in ask("what have I got tomorrow?")
    assert "piano" in ask("what's coming up?")
    assert "By date:" in vault.context("what have I got tomorrow?").text
    at(12)
    block = vault.conversations.prompt(origin("once"), "are the piano movers coming today?")
    assert block.count(".md:8)") == 1
    at(13)
    assert ask("what's coming up?") == ask("am I free on thursday?") == ""
    assert "[Thu 2026-03-12, past]" in vault.recall("when were the piano movers coming?").text


def test_what_happened_is_dated_backwards_and_is_no_plan(vault, say, ask):
    say("We went to the puffin colony on Saturday and it rained.")
    assert "[Sat 2026-02-28]" in vault.recall("when did we go to the puffin colony?").text
    assert ask("are we free saturday?") == ""


def test_a_proposal_meets_a_range_and_something_weekly(say, ask, at):
    say("we're in Ghent 23rd to 27th")
    say("I have fencing every tuesday at 7")
    at(16)
    lines = ask("can I do the 24th?")
    assert "Ghent 23rd to 27th [Mon 2026-03-23 to Fri 2026-03-27]" in lines
    assert "fencing every tuesday at 7 [Tue 2026-03-24]" in lines
    assert ask("can I do the 28th?") == ""


@pytest.mark.parametrize(
    "message",
    ["hello", "translate: the meeting is on thursday", "write a cron job for every thursday"],
)
def test_a_message_that_only_mentions_a_day_gets_nothing(say, ask, at, message):
    say(PIANO)
    at(10)
    assert ask(message) == ""


def test_a_date_in_pasted_text_is_no_plan(say, ask):
    say("Proofread this:\nWe are flying to Oslo on Friday and staying at the harbour.")
    assert ask("what's on friday?") == ""


def test_a_project_has_its_own_plans_unless_a_day_is_asked_about(say, ask):
    say("I promised Ines the exporter by Friday", "atlas")
    say("the customer demo of the scanner is on Friday", "borealis")
    lines = ask("what should I work on first?", "atlas")
    assert "exporter" in lines and "scanner" not in lines
    assert ", in borealis: User: the customer demo" in ask("am I free on friday?", "atlas")


def test_tasks_and_stored_events_come_by_date(vault, ask, at, telegram, tmp_path):
    (tmp_path / "a.ics").write_bytes(ics(event("Regatta", "20260307T090000Z", "20260307T110000Z")))
    telegram.configure(f"calendars:\n  A:\n    file: {tmp_path}/a.ics\n")
    vault.run("collect")
    vault.tasks.add("Return the ladder", due="2026-03-04")
    vault.tasks.add("Order slates", due="2026-03-30")
    at(5)
    assert ask("are we free saturday?") == "- Sat 2026-03-07: 10:00–12:00 Regatta (calendar)"
    assert "T-01, overdue since Wed 2026-03-04: Return the ladder" in ask("anything on today?")
    assert "Order slates" in ask("anything I must do before the month ends?")
    shared = origin("group") | {"audience": "shared"}
    assert "Regatta" not in vault.conversations.prompt(shared, "are we free saturday?")


def test_the_day_of_an_encrypted_plan_is_on_no_disk(vault, say, ask):
    say("My colonoscopy at the hospital is on the 19th.")
    assert "colonoscopy" in ask("can I do the 19th?")
    assert not places_with(vault, "colonoscopy")
    tables = [np.load(file) for file in vault.root.rglob("rows.npy")]
    assert tables and not any(table["last_day"].any() for table in tables)


def test_it_works_with_no_model(keyword_vault_of):
    vault = keyword_vault_of({}, SETTINGS)
    vault.conversations.turn(origin("1"), "the roofer is coming on friday", "Good.")
    assert "By date:" in vault.conversations.prompt(origin("2"), "am I free on friday?")


def test_the_briefing_has_the_week_ahead(vault, say, at, telegram):
    say("My mother's 70th birthday party is on the 14th.")
    say("I have fencing every tuesday at 7")
    vault.tasks.add("Order slates", due="2026-03-17")
    vault.tasks.add("Return the ladder", due="2026-03-04")
    at(11, "07:00")
    output = vault.run("briefing").changes[-1]
    assert telegram.texts[0].split("\n\n") == [
        "Wednesday 11 March\n1 task overdue.",
        "Coming up"
        "\n• Sat 14 Mar: “My mother's 70th birthday party is on the 14th.” (said Tue 3 Mar)"
        "\n• Tue 17 Mar: T-01 Order slates",
        "Tasks (1 overdue)\n• T-02 Return the ladder (7 days overdue)",
    ]
    assert "70th" not in str(output) and not places_with(vault, "70th birthday")


@pytest.mark.parametrize(
    "change", ["the roofer has moved it to the 20th", "the roofer cancelled, he's not coming now"]
)
def test_a_plan_that_was_changed_says_so(say, ask, at, change):
    say("the roofer is coming on friday")
    at(4)
    say(change)
    assert f"(later, 2026-03-04: {change})" in ask("anything on friday?")
