import signal
import subprocess
import sys
import threading
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from vaultsync import VaultError
from vaultsync.settings.config import parse_settings
from vaultsync.settings.timetable import read_recurrence

BERLIN = "model: none\ntimezone: Europe/Berlin\n"


@pytest.mark.parametrize(
    "written", ["Mon-Fri 06:50", "weekdays 6:50", "Mon..Fri 06:50", "monday – thurs, FRI 06:50"]
)
def test_days_are_read_as_people_write_them(written):
    when = read_recurrence(written)
    assert (when.days, [f"{moment:%H:%M}" for moment in when.times]) == ({0, 1, 2, 3, 4}, ["06:50"])
    assert read_recurrence("Fri-Mon 07:00").days == {4, 5, 6, 0}


@pytest.mark.parametrize(
    "written", ["Mon", "25:00", "7", "every 7 minutes", "Mo 07:00", "Mon 07:00 Tue 08:00", "{a: b}"]
)
def test_a_bad_time_is_named_with_its_line(written):
    with pytest.raises(VaultError, match=r"vaultsync\.yaml:3: schedule\.brief .*Mon-Fri 06:50"):
        parse_settings(f"format: 1\nschedule:\n  brief: {written}\n")


@pytest.mark.parametrize(
    ("written", "start", "moments"),
    [
        ("daily 02:30", "2031-03-29T12:00", ["30T03:30+0200", "31T02:30+0200"]),
        ("daily 02:30", "2031-10-25T12:00", ["26T02:30+0200", "27T02:30+0100"]),
        ("hourly", "2031-10-26T01:59", ["26T02:00+0200", "26T02:00+0100", "26T03:00+0100"]),
        ("weekdays 07:00", "2031-03-28T07:00", ["31T07:00+0200"]),
    ],
)
def test_each_moment_comes_once_when_the_clocks_change(written, start, moments):
    when, now = read_recurrence(written), datetime.fromisoformat(start)
    now = now.replace(tzinfo=ZoneInfo("Europe/Berlin"))
    for moment in moments:
        now = when.next(now)
        assert f"{now:%dT%H:%M%z}" == f"{when.last(now):%dT%H:%M%z}" == moment


def test_a_job_is_due_once_at_its_time_in_the_vaults_zone(vault_of, at):
    vault = vault_of({}, "model: none\ntimezone: Pacific/Auckland\nschedule: {brief: Mon 07:30}")
    ran = []
    for moment in ("23T18:29", "23T18:30", "23T18:31", "24T18:30", "30T23:00"):
        at(f"2031-03-{moment}+00:00")
        ran.append(vault.run("brief", if_due=True).ran)
    assert ran == [False, True, False, False, True]


def test_after_downtime_the_night_is_made_up_for_and_an_old_morning_is_not(vault_of, at):
    vault = vault_of({}, BERLIN)
    at("2031-03-22T02:00")
    assert vault.due_jobs() == ["tidy", "promote", "digest", "mirror", "remind"]
    at("2031-03-21T15:00")
    assert {"collect", "briefing", "today", "brief"} < set(vault.due_jobs())
    assert vault.due_jobs(upkeep=True) == ["tidy", "promote", "digest", "mirror", "today"]


def test_status_shows_the_last_run_its_result_and_the_next(vault_of, at, cli, cli_json):
    vault = vault_of({}, BERLIN + "schedule: {digest: off}")
    at("2031-03-28T08:00")
    vault.run("tidy")
    jobs = {job.pop("name"): job for job in cli_json(vault, "status")["jobs"]}
    assert jobs["tidy"] == {
        "last_run": "2031-03-28T08:00:00+01:00",
        "result": "ok",
        "changes": 0,
        "next_run": "2031-03-29T03:00:00+01:00",
        "run_by": "agent",
    }
    assert jobs["briefing"]["next_run"] == "2031-03-31T07:00:00+02:00"
    assert (jobs["digest"]["next_run"], "digest" in vault.due_jobs()) == (None, False)
    assert "tidy      2031-03-28 08:00  ok       Sat 03:00" in cli(vault, "status").stdout
    assert vault.status("shared").jobs == ()


def test_a_failed_job_is_tried_six_times_with_a_pause(vault_of, at, telegram):
    vault, tried = vault_of({}, BERLIN), []
    telegram.configure()
    telegram.fail(*[500] * 6)
    for minute in range(0, 90, 5):
        at(moment := f"2031-03-20T{7 + minute // 60:02}:{minute % 60:02}")
        if "briefing" in vault.due_jobs():
            with pytest.raises(VaultError):
                vault.run("briefing", if_due=True)
            tried.append(moment[-5:])
    assert tried == ["07:00", "07:10", "07:20", "07:30", "07:40", "07:50"]
    assert not vault.status().ok
    vault.run("briefing")
    assert (vault.status().ok, len(telegram.sent)) == (True, 1)


def test_a_job_that_is_killed_shows_as_failed(vault_of, at, telegram):
    vault, has_arrived = vault_of({}, BERLIN), threading.Event()
    at("2031-03-20T07:00")
    telegram.configure(seconds=120)
    telegram.answers.append(lambda _: (has_arrived.set(), telegram.over.wait(120)))

    def result():
        return next(job.result for job in vault.status().jobs if job.name == "briefing")

    command = [sys.executable, "-m", "vaultsync", "-C", vault.root, "run", "briefing"]
    with subprocess.Popen(command) as job:
        assert has_arrived.wait(90)
        assert result() == "running"
        job.send_signal(signal.SIGTERM)
    assert result() == "failed"
    assert "cut off" in str(vault.status().problems[0])


@pytest.mark.parametrize("jobs", [("brief", "briefing"), ("briefing", "brief")])
def test_one_chat_never_gets_both_morning_messages(vault_of, at, telegram, jobs):
    vault = vault_of({}, BERLIN)
    telegram.configure(f"wake: {{default: {{telegram: {telegram.owner}}}}}")
    at("2031-03-21T08:00")
    vault.tasks.add("Pay the water bill", due="today")
    for job in jobs:
        vault.run(job)
    [briefing] = [change.what for change in vault.run("briefing", dry_run=True).changes][-1:]
    assert telegram.texts == [briefing]
    at("2031-03-22T08:00")
    for job in jobs:
        vault.run(job)
    assert len(telegram.sent) == 2
    at("2031-03-23T08:00")
    vault.run("brief")
    assert len(telegram.sent) == 3


def test_only_the_agent_that_is_given_the_jobs_sends(vault_of, at, telegram, until):
    vault = vault_of({}, BERLIN)
    telegram.configure()
    at("2031-03-21T07:00")
    for flags, messages in (([], 0), (["--jobs"], 1)):
        command = [sys.executable, "-m", "vaultsync", "-C", vault.root, "agent", *flags]
        with subprocess.Popen(command) as agent:
            try:
                until(lambda flags=flags: vault.due_jobs(upkeep=not flags) == [])
                until(lambda messages=messages: len(telegram.sent) >= messages)
            finally:
                agent.terminate()
        assert (agent.returncode, len(telegram.sent)) == (0, messages)
