"""The `checkins` setting: the reminders that `run checkin` sends."""

import re
from dataclasses import dataclass
from datetime import time

from vaultsync.settings.schema import switch, text
from vaultsync.settings.timetable import When, read_when
from vaultsync.settings.yaml_tree import Value

_NAME = re.compile(r"\w[\w -]{0,39}")
_FORM = "`off`, or a name for each reminder with `at:` and `text:` indented under it"


@dataclass(frozen=True)
class Reminder:
    """With `wins`, a reply to it goes under Wins."""

    name: str
    at: When
    text: str
    wins: bool = False


EVENING = Reminder("evening", When(times=(time(21),)), "What went well today?", wins=True)


def read_reminders(value: Value) -> tuple[Reminder, ...]:
    """These replace the default. One named `evening` takes from it whatever it leaves out."""
    if value in ([], "off", "false", "no", "never"):
        return ()
    if not isinstance(value, dict) or not all(map(_NAME.fullmatch, value)):
        raise ValueError(_FORM)
    reminders = (_reminder(name, it) for name, it in value.items() if it != "off")
    return tuple(it for it in reminders if it.at)


def _reminder(name: str, given: Value) -> Reminder:
    if not isinstance(given, dict | None):
        raise ValueError(_FORM)
    stated = {key: it for key, it in (given or {}).items() if it is not None}
    if unknown := stated.keys() - {"at", "text", "wins"}:
        raise ValueError(f"so that {name} has only at, text and wins, and no {min(unknown)}")
    base = EVENING if name == EVENING.name else None
    key = "at"
    try:
        at = base.at if base and key not in stated else read_when(stated.get(key))
        if at.every:
            raise ValueError("days and fixed times, like `daily 21:00`")
        key = "text"
        words = base.text if base and key not in stated else text(stated.get(key))
        key = "wins"
        return Reminder(name, at, words, switch(stated[key]) if key in stated else bool(base))
    except ValueError as error:
        raise ValueError(f"so that {name}.{key} is {error}") from None
