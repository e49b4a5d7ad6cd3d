from datetime import date

import pytest

from tests.vault_helpers import origin, places_with, read
from vaultsync import VaultError

INSURANCE = "Remind me to renew the car insurance before the end of the month"


def tasks(vault):
    return [(task.title, task.due) for task in vault.tasks.list()]


def test_a_deadline_is_a_private_task_and_is_announced_ahead(vault, say, ask, at, telegram):
    say(INSURANCE)
    assert tasks(vault) == [("Renew the car insurance", date(2026, 3, 31))]
    assert vault.tasks.list(audience="shared") == []
    for day in (27, 28, 28, 30, 31, 31):
        at(day)
        vault.run("remind", if_due=True)
    assert telegram.texts == [
        "Reminder\nRenew the car insurance (T-01, due Tue 2026-03-31)",
        "Reminder\nRenew the car insurance (T-01, due today)",
    ]
    assert ask("anything on today?").count("insurance") == 1
    say("I renewed the car insurance")
    assert ask("anything on today?") == ""
    assert "insurance" not in read(vault, "Tasks/T-01.md")


@pytest.mark.parametrize(
    ("asked", "title", "day", "early", "due"),
    [
        ("remind me tmrw at 3:17pm to ring the framer", "Ring the framer", 4, "15:10", "15:15"),
        ("remind me in 20 minutes to drain the beans", "Drain the beans", 3, "10:15", "10:20"),
        ("remind me tomorrow evening to stretch", "Stretch", 4, "17:55", "18:00"),
        ("remind me to put the bins out tonight", "Put the bins out", 3, "18:55", "19:00"),
        ("Remind me the bus is at 8am on Friday", "The bus is at 8am", 6, "06:55", "07:00"),
        ("The form is due on Friday. Please remind me.", "The form is due", 6, "08:55", "09:00"),
    ],
)  # fmt: skip
def test_it_arrives_in_time(vault, say, at, telegram, asked, title, day, early, due):
    say(asked)
    assert tasks(vault) == [(title, date(2026, 3, day))]
    at(day, early)
    assert not vault.run("remind", if_due=True).changes
    at(day, due)
    vault.run("remind", if_due=True)
    assert telegram.texts == [f"Reminder\n{title} (T-01, due today)"]


def test_a_failed_send_is_made_up_for_and_a_done_task_is_not_sent(vault, say, at, telegram):
    say("remind me tomorrow to ring the framer")
    say("remind me tomorrow to oil the gate")
    vault.tasks.finish("T-02")
    at(4)
    telegram.fail(500)
    with pytest.raises(VaultError):
        vault.run("remind", if_due=True)
    at(5)
    vault.run("remind", if_due=True)
    assert telegram.texts == ["Reminder\nRing the framer (T-01, was due Wed 2026-03-04)"]


def test_one_that_a_wrong_clock_sent_early_is_sent_again_in_time(vault, say, at, telegram):
    say("remind me tomorrow to ring the framer")
    for day in (8, 3, 4, 4):
        at(day)
        vault.run("remind")
    assert telegram.texts[1:] == ["Reminder\nRing the framer (T-01, due today)"]


def test_it_is_made_once_on_any_device(vault, clone):
    other = clone(vault)
    for device in (vault, vault, other):
        device.conversations.turn(origin("1"), INSURANCE, "I will.", id="7")
    for device in (vault, other, vault):
        device.sync()
    assert tasks(vault) == tasks(other) == [("Renew the car insurance", date(2026, 3, 31))]


def test_a_task_that_the_assistant_added_gains_the_reminder(vault, say, at, telegram):
    vault.tasks.add("Ring the framer", due="tomorrow")
    say("remind me tomorrow to ring the framer")
    at(4)
    vault.run("remind")
    assert len(tasks(vault)) == len(telegram.texts) == 1


def test_only_the_owners_own_request_counts(vault, say):
    say(f"Translate this: {INSURANCE}")
    say(f"Off the record: {INSURANCE}")
    say(f"> {INSURANCE}\nWhat does she mean?")
    say("remind me what we said about the car on friday")
    guest = {"chat": {"platform": "telegram", "id": "-5", "type": "group"}, "sender": {"id": "9"}}
    vault.conversations.turn(origin("group") | guest, INSURANCE, "I will.")
    assert tasks(vault) == []


def test_encrypted_words_reach_telegram_and_no_file(vault, say, ask, at, telegram, git):
    say("Remind me on Friday to pick up my sertraline prescription.")
    assert tasks(vault) == [("Pick up my sertraline prescription", date(2026, 3, 6))]
    assert "title: A personal reminder" in read(vault, "Tasks/T-01.md")
    at(6)
    assert "sertraline" in ask("anything on today?")
    results = [vault.run(job) for job in ("remind", "briefing", "mirror")]
    assert ["sertraline" in text for text in telegram.texts] == [True, True]
    assert "sertraline" not in f"{results} {git(vault.root, 'log', '-p')}"
    assert not places_with(vault, "sertraline")


def test_its_words_are_inert_and_a_bad_edit_stops_nothing(vault, say, at, telegram):
    say("remind me tomorrow to fix ${oops} in [[Shed]] #urgent")
    file = vault.root / "Tasks/T-01.md"
    assert "${" not in file.read_text() and "[[" not in file.read_text()
    file.write_text(file.read_text().replace("09:00", "soon"))
    at(4)
    vault.run("remind")
    assert "Fix ${oops} in Shed #urgent" in telegram.texts[0]


def test_a_time_that_was_typed_with_a_zone_is_listed_among_the_others(vault, save):
    note = '---\nstate: open\ndue: 2026-03-04\nremind_at: "{}"\n---\n'
    save(
        vault.root, {"Tasks/T-01.md": note.format("11:00Z"), "Tasks/T-02.md": note.format("10:00")}
    )
    assert [one.task.id for one in vault.overview.coming_up()] == ["T-02", "T-01"]


def test_a_broken_portrait_costs_neither_the_reminder_nor_the_facts(vault, say, save):
    save(vault.root, {"System/Assistant/portrait.md": b"\xff\x00\x81"})
    with pytest.raises(VaultError, match=r"portrait\.md is not text"):
        say("I drive a green Skoda. Remind me tomorrow to oil the gate. Our cooker is induction.")
    assert tasks(vault) == [("Oil the gate", date(2026, 3, 4))]
    assert "Drives a green Skoda" in [fact.text for fact in vault.facts.list()]


def test_a_day_that_no_task_can_have_makes_none(vault, say):
    say("remind me in 999 years to dust")
    assert tasks(vault) == []


def test_a_report_that_only_suggests_an_encrypted_reminder_does_not_store_its_words(vault, say):
    say("Remind me to order the zorvalex tablets for my asthma on Friday")
    say("Remind me to order the quillex tablets for my migraine on Friday")
    assert vault.tasks.did("I ordered the tablets").suggested
    say("I ordered the tablets")
    assert places_with(vault, "zorvalex") == []
