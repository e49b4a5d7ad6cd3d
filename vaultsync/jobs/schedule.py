"""When a job is due. The agent and the systemd timers both go by this."""

from collections.abc import Callable
from datetime import datetime

from vaultsync.jobs import finance
from vaultsync.jobs.digest import digest
from vaultsync.jobs.hub_brief import brief
from vaultsync.jobs.mirror import mirror, today
from vaultsync.jobs.morning.collect import collect, write_back
from vaultsync.jobs.morning.daily_note import note
from vaultsync.jobs.morning.telegram_briefing import briefing
from vaultsync.jobs.morning.ticks import close_ticked
from vaultsync.jobs.nightly import promote, tidy
from vaultsync.jobs.owner_chat import checkin
from vaultsync.rooms.posts import recheck_did_it
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.config import Settings
from vaultsync.settings.timetable import Recurrence

UPKEEP = frozenset({"tidy", "promote", "digest", "mirror", "today"})
"""Every agent runs these. The others fetch or send, so only one device does."""
_ANY_DAY = frozenset({"tidy", "promote", "digest", "mirror"})
_MOST_TRIES = 6
_PAUSE_MINUTES = 10
# Yahoo bans those who insist.
_GENTLER = {"finance": (4, 30)}


def times_of(name: str, settings: Settings) -> list[Recurrence]:
    """None if the job is switched off, or has nothing to work on."""
    if name == "checkin":
        return [it.at for it in settings.checkins if it.at and settings.schedule.checkin]
    if name == "finance" and not settings.finance.tickers:
        return []
    return [when] if (when := getattr(settings.schedule, name)) else []


def turn_of(name: str, settings: Settings, now: datetime) -> datetime | None:
    """The scheduled moment that a run now is for. A day's job is not made up for on a later day."""
    moments = filter(None, (when.last(now) for when in times_of(name, settings)))
    latest = max(moments, key=datetime.timestamp, default=None)
    return latest if latest and (name in _ANY_DAY or latest.date() == now.date()) else None


def next_turn(name: str, settings: Settings, now: datetime) -> datetime | None:
    moments = filter(None, (when.next(now) for when in times_of(name, settings)))
    return min(moments, key=datetime.timestamp, default=None)


def turn_name(turn: datetime | None) -> str:
    """Unix time tells apart the two hours that have one name when the clocks go back."""
    return f"{turn.timestamp():.0f}" if turn else ""


def pause_minutes(name: str) -> int:
    """Between the tries of a job that fails."""
    return _GENTLER.get(name, (_MOST_TRIES, _PAUSE_MINUTES))[1]


Job = Callable[[Call, bool], list[JobChange]]


JOBS: dict[str, list[Job]] = {
    "tidy": [tidy],
    "promote": [promote],
    "digest": [recheck_did_it, digest],
    "mirror": [close_ticked, write_back, mirror],
    "note": [close_ticked, note],
    "collect": [close_ticked, collect],
    "briefing": [close_ticked, briefing],
    "today": [today],
    "brief": [brief],
    "checkin": [checkin],
    "finance": [finance.finance],
}
"""Each job's steps, in order."""
