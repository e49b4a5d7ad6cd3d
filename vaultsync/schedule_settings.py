"""The `schedule` in vaultsync.yaml: the one source of times for the agent and for systemd."""

from dataclasses import dataclass

from vaultsync.schema import setting, switch
from vaultsync.timetable import When, read_when


def _at(default: str) -> When:
    return setting(read_when(default), read_when)


@dataclass(frozen=True)
class Schedule:
    """`checkin` is only on or off, since each reminder has its own times."""

    tidy: When = _at("daily 03:00")
    promote: When = _at("daily 03:00")
    collect: When = _at("weekdays 06:50")
    note: When = _at("weekends 06:50")
    briefing: When = _at("weekdays 07:00")
    today: When = _at("daily 08:00")
    brief: When = _at("daily 08:00")
    finance: When = _at("weekdays 09:00")
    digest: When = _at("hourly")
    mirror: When = _at("every 5 minutes")
    checkin: bool = setting(True, switch)
