"""A whole Thursday in Auckland. Each job is the process that its timer would start."""

import json
import os
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.bot.conftest import start_bot
from vaultsync.settings.device import config_file

__all__ = ["start_bot"]

ZONE = "Pacific/Auckland"
NOTE = "Daily/2031-03-20.md"


@pytest.mark.slow
def test_a_weekday(
    vault_of, yahoo, telegram, todoist, calendar, weather, mailbox, start_bot, git, monkeypatch
):
    def at(time):
        monkeypatch.setenv("VAULTSYNC_NOW", f"2031-03-20T{time}")

    def timer(*jobs, code=0):
        """Jobs that are given together start together, as after downtime."""
        command = [sys.executable, "-m", "vaultsync", "-C", vault.root, "run", "--if-due", "--json"]
        started = [subprocess.Popen([*command, job], stdout=subprocess.PIPE) for job in jobs]
        printed = [process.communicate(timeout=300)[0] for process in started]
        assert [process.returncode for process in started] == [code] * len(jobs)
        return code or all(json.loads(output)["ran"] for output in printed)

    def tick(words):
        lines = (vault.root / NOTE).read_text().splitlines(keepends=True)
        ticked = (line.replace("[ ]", "[x]") if words in line else line for line in lines)
        (vault.root / NOTE).write_text("".join(ticked))

    at("00:00")
    vault = vault_of({}, f"model: none\ntimezone: {ZONE}\nfinance: {{tickers: [ACME]}}")
    vault.tasks.add("Pay the water bill", due="today")
    report = todoist.add("Send the <Q1> report & slides", "2031-03-17", "Work", priority=1)
    for number in range(230):
        todoist.add(f"Someday {number}")
    todoist.add("Buy compost", "2031-03-20")
    calendar.add("Standup", "20310303T093000", "20310303T094500", "RRULE:FREQ=DAILY", zone=ZONE)
    calendar.add("Sleep", "20310319T100000Z", "20310319T180000Z")
    mailbox.add("Maya <maya@example.org>", "Lunch with the zebra? ${os.exit()}")
    yahoo.list("ACME", [100, 102], last="2031-03-19")
    yahoo.publish("ACME", "Acme beats estimates", datetime(2031, 3, 19, 12, tzinfo=ZoneInfo("UTC")))
    feeds = f"{todoist.settings}  write_back: true\n{calendar.settings}{mailbox.settings}"
    hub = f"wake: {{default: {{telegram: {telegram.owner}}}}}\n"
    telegram.configure(f"{feeds}{weather.settings}  attempts: 1\n{yahoo.settings()}{hub}")

    at("03:00")
    assert timer("tidy", "promote", "digest", "mirror")
    assert not timer("collect") and todoist.requests == []

    at("06:50")
    todoist.fail(429, 500)
    weather.down = True
    timer("collect", code=1)
    note = (vault.root / NOTE).read_text()
    assert all(text in note for text in ("3 days overdue", "Buy compost", "09:30", "zebra", "T-01"))
    assert not any(text in note for text in ("Someday", "Sleep", "${"))
    assert not vault.status().ok

    at("07:00")
    telegram.fail(500)
    timer("briefing", code=1)
    at("07:10")
    telegram.fail(429)
    assert timer("briefing")
    weather.down = False
    assert timer("collect", "mirror")
    [briefing] = telegram.texts
    assert all(
        text in briefing for text in ("<Q1> report & slides", "1 overdue", "Standup", "Maya")
    )
    assert "Weather could not be read" in briefing and "[ ]" not in briefing
    assert briefing.index("Work") < briefing.index("<Q1>") < briefing.index("Personal")

    at("08:00")
    assert timer("today", "brief") and len(telegram.sent) == 1

    at("09:00")
    assert timer("finance")
    assert "+2.00%" in telegram.texts[1] and "bullish: Acme beats" in telegram.texts[1]

    at("14:05")
    tick("water bill")
    tick("report")
    assert timer("mirror", "digest")
    assert (vault.tasks.show("T-01").state, todoist.closed) == ("done", [report])

    at("21:00")
    assert timer("checkin", "mirror", "digest", "remind")
    evening = datetime.fromisoformat(os.environ["VAULTSYNC_NOW"]).replace(tzinfo=ZoneInfo(ZONE))
    bot, asked = start_bot(vault), telegram.as_message(telegram.sent[2])
    bot.reply_to("The report is out", reply_to_message=asked, date=int(evening.timestamp()))
    assert bot.stop() == 0
    wins = (vault.root / NOTE).read_text().partition("## Wins")[2].partition("## Context")[0]
    assert "The report is out" in wins

    assert (vault.due_jobs(), vault.status().problems) == ([], [])
    assert {job.name for job in vault.status().jobs if job.result != "ok"} == {"note"}
    assert not any(rb"\Seen" in flags for flags in mailbox.flags())
    for word in ("zebra", "Standup", "compost"):
        assert word in vault.search(word)[0].text
        assert not any(word in hit.text for hit in vault.search(word, audience="shared"))
    history = git(vault.root, "log", "-p") + config_file().read_text()
    assert not any(text in history for text in (todoist.secret, calendar.secret, telegram.token))
