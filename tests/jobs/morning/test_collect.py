"""`collect` and `briefing` against the feeds' servers."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.vault_helpers import head, retype
from vaultsync import Vault, VaultError
from vaultsync.notes.daily import without_collected_mark
from vaultsync.notes.parse import parse_note

TODAY, TOMORROW = "Daily/2031-03-20.md", "Daily/2031-03-21.md"
SETTINGS = "model: none\nfeeds: {projects: {work: [Office], side: [Shop]}}\ntimezone: "
WRITE_BACK = "  write_back: true\n"


@pytest.fixture
def at(monkeypatch):
    return lambda moment: monkeypatch.setenv("VAULTSYNC_NOW", f"2031-{moment}")


@pytest.fixture
def vault(vault_of, at):
    at("03-20T06:50")
    return vault_of({"People/Maya Chen.md": "A colleague.\n"}, SETTINGS + "Europe/Berlin")


def read(vault, path=TODAY):
    return without_collected_mark((vault.root / path).read_text())


def tick(vault, words):
    retype(vault, TODAY, f"[ ] {words}", f"[x] {words}")


def briefed(vault):
    return vault.run("briefing").changes[-1].what


def test_a_morning_with_every_feed(vault, telegram, todoist, calendar, weather, mailbox, at):
    todoist.add("Send the report", "2031-03-18", "Office", priority=1)
    todoist.add("Ship the mugs", "2031-03-20T14:00:00Z", "Shop", priority=2)
    todoist.add("Collect the tablets", "2031-03-20")
    vault.tasks.add("Sign the offer #work", due="2031-03-19")
    calendar.add("Review with Maya", "20310320T090000Z", "20310320T093000Z", "LOCATION:Room 4")
    calendar.add("Offsite", "20310320", "20310321")
    mailbox.add("Tom Ng <tom@example.org>", "Lunch?")
    telegram.configure(todoist.settings + calendar.settings + weather.settings + mailbox.settings)
    vault.run("collect")
    assert read(vault).split("\n\n")[2:] == [
        "### Work",
        "- [ ] Send the report #p1 (2 days overdue, Office)\n"
        "- [ ] [[Tasks/T-01|T-01]] Sign the offer (1 day overdue)",
        "### Side business",
        "- [ ] Ship the mugs #p2 (due today, 15:00, Shop) #private",
        "### Personal",
        "- [ ] Collect the tablets (due today, Inbox) #private",
        "## Schedule",
        "- Weather: Light rain, 4 to 12°C, 70% chance of rain\n"
        "- All day Offsite #private\n"
        "- 10:00–10:30 Review with Maya (Room 4) #private",
        "## Log",
        "## Wins",
        "## Context",
        "- 2031-03-20: Unread mail from Tom Ng — Lunch? #private\n"
        "- 2031-03-20: [[People/Maya Chen|Maya Chen]] comes up today #private\n",
    ]
    assert vault.search("tablets mugs offsite lunch", audience="shared") == []
    assert vault.check(everything=True) == [] and vault.status().ok

    at("03-20T07:00")
    before = head(vault)
    vault.run("collect")
    vault.run("note")
    asked = len(todoist.requests)
    vault.run("briefing")
    assert head(vault) == before and len(todoist.requests) == asked
    assert telegram.texts[0].split("\n\n") == [
        "Thursday 20 March\nLight rain, 4 to 12°C, 70% chance of rain\n"
        "2 tasks due today, 2 overdue. 2 events.",
        "Work (2 overdue)\n• All day Offsite\n• 10:00–10:30 Review with Maya (Room 4)\n"
        "• Send the report (p1, 2 days overdue, Office)\n"
        "• T-01 Sign the offer (1 day overdue)",
        "Side business\n• Ship the mugs (p2, due today, 15:00, Shop)",
        "Personal\n• Collect the tablets (due today, Inbox)",
        "Mail (1 unread)\n• Tom Ng: Lunch?",
    ]
    at("03-22T04:00")
    assert vault.run("tidy").changes == []


def test_a_rerun_follows_the_calendar(vault, telegram, calendar):
    telegram.configure(calendar.settings)
    calendar.add("Standup", "20310320T080000Z")
    calendar.add("Lunch", "20310320T110000Z")
    calendar.add("Retro", "20310320T130000Z")
    vault.run("collect")
    calendar.events = calendar.events[1:2]
    calendar.add("Standup", "20310320T150000Z")
    calendar.add("Call", "20310320T070000Z")
    vault.run("collect")
    times = "- 08:00 Call #private\n- 12:00 Lunch #private\n- 16:00 Standup #private\n"
    assert f"## Schedule\n\n{times}\n## Log" in read(vault)


def test_an_invitation_in_two_calendars_is_listed_once(vault, telegram, calendar):
    telegram.configure(f"{calendar.settings}  Home:\n    url: {calendar.address}\n")
    calendar.add("Standup", "20310320T080000Z")
    calendar.add("Regatta", "20310322", "20310324")
    text = briefed(vault)
    assert (text.count("Standup"), text.count("Regatta"), read(vault).count("Standup")) == (1, 1, 1)
    assert "1 event." in text


def test_outside_text_stays_text(vault, telegram, todoist):
    texts = [
        "${os.exit()} [[Journal/x]] [parent: Eve] #conflict <!-- %% `",
        "# Heading <b>bold</b> & key:: value",
        "Fake [id: task-c00000000-0] [v: 0000]",
        "Reset the password:",
    ]
    for text in texts:
        todoist.add(text, "2031-03-20")
    telegram.configure(todoist.settings)
    vault.run("briefing")
    saved = (vault.root / TODAY).read_text()
    entries = [entry for entry in parse_note(TODAY, saved).entries if entry.kind != "heading"]
    assert len(entries) == len(texts) and "${" not in saved and "<!--" not in saved
    for entry in entries:
        assert entry.private and entry.tags == ("private",) and not entry.links
        assert [key for key, _ in entry.attributes] == ["id", "v"]
    assert all(text in telegram.texts[0] for text in texts)
    assert vault.run("collect").changes == []


def test_a_dead_feed_is_named_with_its_age(vault, telegram, todoist, calendar, weather, at):
    todoist.add("Send the report", "2031-03-20", "Office")
    calendar.add("Standup", "20310320T080000Z")
    telegram.configure(todoist.settings + calendar.settings + weather.settings)
    vault.run("collect")
    at("03-21T06:50")
    todoist.answer(status=401)
    calendar.answer()
    with pytest.raises(VaultError, match="Todoist refused the token"):
        vault.run("collect")
    note, text = read(vault, TOMORROW), briefed(vault)
    assert "Todoist could not be read. Its last data is from 2031-03-20." in note
    assert "Weather:" in note and "report (1 day overdue" in note and "Standup" not in note + text
    assert "• Todoist could not be read. Its last data is 24 hours old." in text
    assert "• Calendar Work could not be read. Its last data is 24 hours old." in text
    assert "Events may be missing." in text and "No events" not in text
    assert [problem.kind for problem in vault.status().problems] == ["feed", "feed"]
    assert [problem.message for problem in vault.status("shared").problems] == ["A feed failed."]
    assert [job.result for job in vault.status().jobs if job.name == "collect"] == ["failed"]

    vault.run("collect")
    assert vault.status().ok and "could not" not in read(vault, TOMORROW)


def test_a_feed_that_never_answered_is_no_empty_day(vault, telegram, todoist, at):
    telegram.configure(todoist.settings)
    todoist.answer(status=401)
    text = briefed(vault)
    assert "There is no earlier data." in text and "0 tasks" not in text
    at("03-20T07:00")
    assert "Nothing is due" in briefed(vault)


def test_a_feed_that_dies_later_in_the_day_keeps_its_lines(vault, telegram, calendar):
    telegram.configure(calendar.settings)
    calendar.add("Standup", "20310320T080000Z")
    vault.run("collect")
    (vault.root / ".git/vaultsync/state/day.json").write_text("{")
    calendar.answer()
    with pytest.raises(VaultError, match="Calendar Work could not be read"):
        vault.run("collect")
    assert "09:00 Standup" in read(vault)


def test_a_ticked_todo_is_not_overdue_on_later_days(vault, telegram, todoist, at):
    telegram.configure(todoist.settings)
    todoist.add("Send the report", "2031-03-10")
    todoist.add("Pay the fine", "2031-03-10")
    vault.run("collect")
    tick(vault, "Send the report")
    assert "1 task overdue." in briefed(vault)
    vault.run("collect")
    assert read(vault).count("report") == 1 and "[x] Send the report" in read(vault)
    at("05-02T07:00")
    assert "report" not in briefed(vault) + read(vault, "Daily/2031-05-02.md")
    assert todoist.closed == []


def test_write_back_closes_each_tick_once(vault, telegram, todoist, at):
    telegram.configure(todoist.settings + WRITE_BACK)
    plants = todoist.add("Water the plants", "2031-03-18", recurring=True)
    report = todoist.add("Send the report", "2031-03-20")
    vault.run("collect")
    tick(vault, "Water")
    tick(vault, "Send")
    vault.run("mirror", dry_run=True)
    assert todoist.closed == []
    vault.run("mirror")
    assert todoist.closed == [plants, report]
    asked = len(todoist.requests)
    vault.run("mirror")
    assert len(todoist.requests) == asked
    (vault.root / ".git/vaultsync/state/day.json").unlink()
    at("03-21T06:50")
    vault.run("collect")
    assert todoist.closed == [plants, report] and "[ ] Water" in read(vault, TOMORROW)


def test_a_recurring_task_whose_answer_was_lost_is_not_closed_again(vault, telegram, todoist):
    telegram.configure(todoist.settings + WRITE_BACK)
    plants = todoist.add("Water the plants", "2031-03-20", recurring=True)
    vault.run("collect")
    tick(vault, "Water")
    todoist.fail(200, 200)
    todoist.answers.append(lambda request: (todoist._close(plants), request.send(502)))
    vault.run("mirror")
    assert "not closed in Todoist yet" in str(vault.status().problems)
    vault.run("mirror")
    assert todoist.closed == [plants] and vault.status().ok


def test_a_briefing_that_starts_with_collect_waits_for_it(vault, telegram, weather):
    telegram.configure(weather.settings)
    asked = threading.Event()

    def slowly(handler):
        asked.set()
        time.sleep(1)
        handler.do_GET()

    weather.answers.append(slowly)
    with Vault(vault.root) as other, ThreadPoolExecutor() as pool:
        collecting = pool.submit(other.run, "collect")
        assert asked.wait(30)
        assert "Light rain" in briefed(vault)
        collecting.result()
    # The slow answer is counted twice.
    assert len(weather.requests) == 2 and read(vault).count("Weather") == 1


@pytest.mark.parametrize(
    ("zone", "now", "start", "end", "day", "block"),
    [
        ("Etc/GMT-14", "03-19T17:00Z", "0319T190000", "0319T200000", "03-20", "09:00–10:00"),
        ("US/Samoa", "03-21T03:00Z", "0321T100000", "0321T120000", "03-20", "23:00–Fri 01:00"),
        ("CET", "03-30T04:50Z", "0330T003000", "0330T013000", "03-30", "01:30–03:30 (the"),
        ("CET", "10-26T05:50Z", "1026T003000", "1026T011500", "10-26", "02:30–02:15 (the"),
        ("CET", "10-26T05:50Z", "1025T200000", "1026T050000", "10-26", "Until 06:00"),
        ("CET", "10-26T05:50Z", "1026T223000", "1026T230000", "10-26", "23:30–00:00"),
    ],
)
def test_the_day_is_the_vaults(vault_of, telegram, calendar, at, zone, now, start, end, day, block):
    at(now)
    vault = vault_of({}, SETTINGS + zone)
    telegram.configure(calendar.settings)
    calendar.add("Shift", f"2031{start}Z", f"2031{end}Z")
    vault.run("collect")
    assert f"- {block}" in read(vault, f"Daily/2031-{day}.md") and f"• {block}" in briefed(vault)


def test_the_age_of_data_counts_real_hours(vault, telegram, weather, at):
    telegram.configure(weather.settings)
    at("03-29T07:00")
    vault.run("collect")
    at("03-30T07:00")
    weather.answer()
    assert "Weather could not be read. Its last data is 23 hours old." in briefed(vault)


def test_a_tasks_tags_do_not_clutter_its_line(vault, telegram):
    telegram.configure()
    vault.tasks.add("Send invoice #work #q1/late", due="today")
    vault.tasks.add("Ask #acme about it #side", due="today")
    text = briefed(vault)
    assert "T-01 Send invoice (due" in text and "T-02 Ask acme about it (due" in text
    assert "]] Send invoice (due" in read(vault) and "&#" not in read(vault)


def test_a_briefing_is_fresh_when_it_goes_out_and_says_if_it_did_not(vault, telegram, weather, at):
    telegram.configure(weather.settings)
    weather.answer()
    telegram.fail(500)
    with pytest.raises(VaultError, match="did not confirm"):
        vault.run("briefing")
    at("03-20T07:30")
    assert [vault.run("briefing").changes[-1].action for _ in "12"] == ["send", "not repeat"]
    [text] = telegram.texts
    assert "Light rain" in text and "could not be read" not in text


def test_no_shared_read_has_a_private_line_now_or_in_history(
    vault, telegram, todoist, calendar, mailbox, git
):
    telegram.configure(todoist.settings + calendar.settings + mailbox.settings)
    todoist.add("Feed the zebra", "2031-03-20")
    todoist.add("Send the report", "2031-03-20", "Office")
    calendar.add("Zebra talk with Maya", "20310320T090000Z")
    mailbox.add("Zebra <z@example.org>", "Report on the zebra")
    vault.tasks.add("Wash the zebra", due="today", private=True)
    vault.run("collect")
    tick(vault, "Feed")
    tick(vault, "[[Tasks/T-01")
    calendar.events.clear()
    for job in ("collect", "mirror", "today", "brief"):
        vault.run(job)

    def reads(audience):
        question = "What about Maya Chen and the report today?"
        found = [
            vault.history(audience=audience),
            vault.history(note=TODAY, audience=audience),
            vault.note_at(TODAY, "today", audience=audience),
            vault.entity("Maya Chen", audience=audience),
            vault.search("report talk wash feed", audience=audience),
            vault.context(question, audience=audience),
            vault.messages.today(audience),
        ]
        return [repr(result).lower() for result in found]

    shared = " ".join(reads("shared"))
    assert "zebra" in reads("owner")[0] and "send the report" in shared
    assert "zebra" not in shared + git(vault.root, "log", "--format=%B").lower()
    assert "comes up today" not in shared


def test_what_is_personal_in_a_feed_is_clear_only_in_telegram(
    vault, telegram, todoist, calendar, mailbox
):
    todoist.add("Refill my sertraline prescription", "2031-03-20")
    calendar.add("My chemotherapy session", "20310320T090000Z", "20310320T093000Z")
    mailbox.add("Tom Ng <tom@example.org>", "Biopsy results")
    telegram.configure(todoist.settings + calendar.settings + mailbox.settings)
    logged = str(vault.run("briefing").changes).encode()
    stored = b"".join(file.read_bytes() for file in vault.root.rglob("*") if file.is_file())
    for word in ("sertraline", "chemotherapy", "Biopsy"):
        assert word in telegram.texts[0] and word in str(vault.messages.today())
        assert word.encode() not in stored + logged
    assert vault.run("collect").changes == []
