"""The units are judged by the real systemd-analyze. No user manager runs in a test, so a script
takes the place of systemctl: it notes each call, and refuses a unit that has no file."""

import json
import os
import re
import shlex
import shutil
import subprocess
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import pytest

from tests.helpers import not_installed
from vaultsync import Vault
from vaultsync.jobs.schedule import JOBS

SYSTEMCTL = """#!/bin/sh
[ "$1" = --user ] || exit 2
[ -z "$NO_BUS" ] || { echo "Failed to connect to bus" >&2; exit 1; }
for word; do
  case $word in *.service|*.timer) [ -f "$XDG_CONFIG_HOME/systemd/user/$word" ] || exit 5;; esac
done
echo "$*" >> "$XDG_CONFIG_HOME/calls"
"""
SETTINGS = "timezone: Europe/Berlin\nfinance: {tickers: [ACME]}\n"


@pytest.fixture
def folder(tmp_path, monkeypatch, save, add_program):
    add_program("systemctl", SYSTEMCTL)
    save(config := tmp_path / "my [config] 100%", {"calls": ""})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(config))
    return config / "systemd/user"


@pytest.fixture
def make(make):
    return lambda name, settings=SETTINGS: make(name, settings)


@pytest.fixture
def analyze(tmp_path_factory):
    if not (program := shutil.which("systemd-analyze")):
        not_installed("systemd-analyze is not installed")
    env = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path_factory.mktemp("run")), "TZ": "UTC"}

    def run(*arguments):
        done = subprocess.run([program, *arguments], capture_output=True, text=True, env=env)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def calls(folder):
    return [line.split()[1:] for line in (folder.parents[1] / "calls").read_text().splitlines()]


def kinds(names):
    return {name.rpartition("-")[2] for name in names}


def test_systemd_accepts_every_unit_and_each_command_works(make, folder, analyze, at):
    at("2031-03-20T04:00")
    with make('my "notes" $HOME 5%h 菜园') as vault:
        done = vault.install_systemd()
        jobs = {f"{job}.{kind}" for job in JOBS for kind in ("service", "timer")}
        assert kinds(os.listdir(folder)) == jobs | {"agent.service", "bot.service", "app.service"}
        analyze("--user", "verify", "--recursive-errors=no", *map(str, folder.iterdir()))
        [text] = (text for unit, text in done.units.items() if unit.endswith("-tidy.service"))
        words = shlex.split(re.search("^ExecStart=(.*)", text, re.M)[1])
        subprocess.run([re.sub(r"([$%])\1", r"\1", word) for word in words], check=True)
        assert [job.name for job in vault.status().jobs if job.result == "ok"] == ["tidy"]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Pacific/Auckland", "Asia/Kathmandu"])
def test_systemd_fires_when_the_agent_would(make, folder, analyze, zone):
    reminders = "checkins: {evening: {}, pills: {at: 'Tue,Sat 08:15 20:15', text: Pills}}"
    with make("notes", SETTINGS.replace("Europe/Berlin", zone) + reminders) as vault:
        units, settings = vault.install_systemd(dry_run=True).units, vault._session.settings()
    for job, start in product(JOBS, ["2031-03-28", "2031-04-04", "2031-10-24"]):
        [text] = (text for unit, text in units.items() if unit.endswith(f"-{job}.timer"))
        calendars = re.findall("^OnCalendar=(.*)", text, re.M)
        said = analyze("calendar", "--iterations=5", f"--base-time={start} UTC", *calendars)
        theirs = sorted(set(re.findall(r"(?:elapse|#\d): \w+ (\S+ \S+) UTC", said)))[:5]
        now, ours = datetime.fromisoformat(f"{start}T00:00Z").astimezone(settings.timezone), []
        for _ in range(5):
            now = JOBS[job].next_due(settings, now)
            ours.append(f"{now.astimezone(UTC):%Y-%m-%d %H:%M:%S}")
        assert theirs == ours, (job, start)


def test_a_dry_run_and_a_machine_with_no_manager_are_left_alone(make, folder, cli, monkeypatch):
    with make("notes") as vault:
        shown = cli(vault, "install", "systemd", "--dry-run").stdout
        assert "OnCalendar=Mon,Tue,Wed,Thu,Fri 06:50 Europe/Berlin" in shown
        monkeypatch.setenv("NO_BUS", "1")
        assert "agent --jobs" in cli(vault, "install", "systemd", code=1).stderr
        assert (os.listdir(folder.parents[1]), calls(folder)) == (["calls"], [])
        assert "tidy" in vault.due_jobs(upkeep=True)


def test_the_bot_starts_only_when_asked_and_secrets_are_kept(make, folder):
    with make("notes") as vault:
        vault.install_systemd()
        secrets = folder.parents[1] / "vaultsync/secrets.env"
        assert secrets.stat().st_mode & 0o777 == 0o600
        assert kinds(calls(folder)[-1][2:]) == {"agent.service", *(f"{job}.timer" for job in JOBS)}
        secrets.write_text("TELEGRAM_BOT_TOKEN=1:mine\n")
        again = vault.install_systemd(bot=True)
        assert "bot.service" in kinds(calls(folder)[-1])
        assert (again.written, secrets.read_text()) == ([], "TELEGRAM_BOT_TOKEN=1:mine\n")
        assert not any("1:mine" in text for text in again.units.values())


def test_systemd_never_reads_the_secrets_but_a_service_has_them(make, folder, save):
    with make("notes") as vault:
        units = vault.install_systemd().units
        assert not any("EnvironmentFile" in text for text in units.values())
        save(
            folder.parents[1], {"vaultsync/secrets.env": "export VAULTSYNC_NOW='2031-03-20T04:00'"}
        )
        [text] = (text for unit, text in units.items() if unit.endswith("-tidy.service"))
        variables, command = (
            shlex.split(re.search(f"^{key}=(.*)", text, re.M)[1].replace("%%", "%"))
            for key in ("Environment", "ExecStart")
        )
        subprocess.run(["env", "-i", *variables, *command], check=True)
        assert [job.last_run.year for job in vault.status().jobs if job.last_run] == [2031]
        assert "journal" not in str(vault.status().problems)
        record = vault.root / ".git/vaultsync/state/timers.json"
        as_released = json.loads(record.read_text())
        del as_released["has_environment_file"]
        record.write_text(json.dumps(as_released))
        assert "starts with `export` to its journal" in str(vault.status().problems)


def test_the_app_starts_only_when_asked_and_keeps_its_link_out_of_the_journal(make, folder, cli):
    with make("notes") as vault:
        assert "app --link" in cli(vault, "install", "systemd", "--app").stdout
        started = kinds(calls(folder)[-1])
        assert ("app.service" in started, "bot.service" in started) == (True, False)
        [unit] = folder.glob("*-app.service")
        assert " app --no-link\n" in unit.read_text()


def test_a_changed_schedule_shows_until_the_timers_follow(make, folder):
    with make("notes") as vault:
        vault.install_systemd()
        assert (vault.status().problems, vault.due_jobs(upkeep=True)) == ([], [])
        with (vault.root / "vaultsync.yaml").open("a") as settings:
            settings.write("schedule: {brief: off, today: '09:15'}")
        assert "for today, brief are not as the settings" in str(vault.status().problems[0])
        done = vault.install_systemd()
        assert kinds(done.removed) == {"brief.service", "brief.timer"}
        assert ["disable", "--now", *done.removed] in calls(folder)
        assert (kinds(done.written), vault.status().problems) == ({"today.timer"}, [])


def test_timers_that_do_not_fire_show(make, folder, at):
    with make("notes") as vault:
        at("2031-03-20T10:02")
        vault.install_systemd()
        at("2031-03-20T10:30")
        assert vault.status().ok
        at("2031-03-20T10:40")
        assert "did not start mirror, remind. " in str(vault.status().problems[0])
        vault.run("mirror", if_due=True)
        vault.run("remind", if_due=True)
        assert vault.status().ok


def test_two_vaults_stand_side_by_side_and_each_removes_only_its_own(make, folder, save):
    with make("a/notes") as first, make("b/notes") as second:
        own, other = (set(device.install_systemd().units) for device in (first, second))
        assert not own & other
        save(folder, {(mine := min(own).replace("agent", "backup")): "[Unit]\n"})
        assert set(first.install_systemd(uninstall=True).removed) == own
        assert set(os.listdir(folder)) == other | {mine}
        assert "tidy" in first.due_jobs(upkeep=True)
        assert first.install_systemd(uninstall=True).commands == []


def test_a_moved_vault_takes_its_units_along_and_a_copy_has_none(make, folder, tmp_path):
    with make("notes") as vault:
        old = set(vault.install_systemd().units)
    with Vault(Path(shutil.copytree(vault.root, tmp_path / "copy"))) as copy:
        assert "tidy" in copy.due_jobs(upkeep=True)
        assert copy.install_systemd(dry_run=True).removed == []
    with Vault(vault.root.rename(tmp_path / "moved")) as moved:
        assert set(moved.install_systemd().removed) == old
