"""The schedule as systemd writes it, and this device's record of the timers that it installed."""

from dataclasses import asdict, dataclass
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.jobs.timing import times_of
from vaultsync.settings.config import Settings
from vaultsync.settings.timetable import DAYS
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class Installed:
    """`name` starts the name of each unit. `at` is in Unix time."""

    name: str
    root: str
    at: float
    calendars: dict[str, list[str]]


def calendars_of(name: str, settings: Settings) -> list[str]:
    """Values for `OnCalendar=`. With no `timezone`, both sides go by the machine's."""
    found: list[str] = []
    for when in times_of(name, settings):
        days = ",".join(DAYS[day] for day in sorted(when.days)) if len(when.days) < 7 else "*-*-*"
        found += [f"{days} {at:%H:%M}" for at in when.times]
        found += [f"*:00/{when.every}" if when.every < 60 else "*:00"] if when.every else []
    zone = f" {settings.timezone.key}" if settings.timezone else ""
    return [calendar + zone for calendar in dict.fromkeys(found)]


def recorded(repo: Repository) -> Installed | None:
    return read_state(_file(repo), lambda stored: Installed(**stored), None, unreadable_ok=True)


def installed(repo: Repository) -> Installed | None:
    """A copy of the vault's folder has the record too, but no timers."""
    found = recorded(repo)
    return found if found and found.root == str(repo.root) else None


def record(repo: Repository, timers: Installed | None) -> None:
    if timers:
        write_state(_file(repo), asdict(timers))
    else:
        _file(repo).unlink(missing_ok=True)


def _file(repo: Repository) -> Path:
    return repo.state_dir / "timers.json"
