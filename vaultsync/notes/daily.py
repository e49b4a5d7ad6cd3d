"""Where a day's note lies, and what it starts as."""

import datetime

from vaultsync.settings.config import Settings

LOG = "Log"


def daily_path(day: datetime.date, settings: Settings) -> str:
    return f"{settings.layout.daily}/{day}.md".lstrip("/")


def blank_day(day: datetime.date, settings: Settings) -> str:
    return "\n".join([f"# {day}\n", *(f"## {name}\n" for name in settings.filing.daily_sections)])
