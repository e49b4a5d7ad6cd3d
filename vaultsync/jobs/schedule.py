"""The table of jobs, and when each is scheduled. The agent and the systemd timers both go by it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from vaultsync.jobs.digest import digest
from vaultsync.jobs.finance import finance, missing_tickers
from vaultsync.jobs.hub_brief import brief
from vaultsync.jobs.mirror import mirror, today
from vaultsync.jobs.morning.collect import collect, is_reported_by_feeds, note
from vaultsync.jobs.morning.telegram_briefing import briefing
from vaultsync.jobs.nightly import promote, tidy
from vaultsync.jobs.owner_chat import checkin, checkin_times, remind
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.config import Settings
from vaultsync.settings.timetable import DAYS, Recurrence


@dataclass(frozen=True)
class Job:
    name: str
    run: Callable[[Call, bool], list[JobChange]]
    """Takes the call, and whether this is a dry run."""
    is_upkeep: bool = False
    """Every agent runs an upkeep job. The others fetch or send, so only one device runs them."""
    catches_up: bool = False
    """A run that was missed is made up for on a later day too."""
    tries: int = 6
    retry_minutes: int = 10
    own_times: Callable[[Settings], list[Recurrence]] | None = None
    """Gives its times, if they are not the setting under `schedule` that has its name."""
    missing_setting: Callable[[Settings], str] = lambda settings: ""
    """Says what must be set before it has anything to work on."""
    is_reported: Callable[[Call, str], bool] = lambda call, failure: False
    """Tells whether other lines of `status` already report this failure of the job."""

    def times(self, settings: Settings) -> list[Recurrence]:
        """The list is empty if the job is switched off, or has nothing to work on."""
        if self.own_times:
            return self.own_times(settings)
        when = getattr(settings.schedule, self.name)
        return [when] if when and not self.missing_setting(settings) else []

    def last_due(self, settings: Settings, now: datetime) -> datetime | None:
        """Returns the scheduled moment that a run at `now` would be for."""
        moments = filter(None, (when.last(now) for when in self.times(settings)))
        latest = max(moments, key=datetime.timestamp, default=None)
        return latest if latest and (self.catches_up or latest.date() == now.date()) else None

    def next_due(self, settings: Settings, now: datetime) -> datetime | None:
        moments = filter(None, (when.next(now) for when in self.times(settings)))
        return min(moments, key=datetime.timestamp, default=None)

    def systemd_calendars(self, settings: Settings) -> list[str]:
        """Returns values for `OnCalendar=`. With no `timezone`, both sides use the machine's.

        systemd leaves out a time that the clocks skip in spring.
        """
        values: list[str] = []
        for when in self.times(settings):
            days = ",".join(DAYS[day] for day in sorted(when.days))
            values += [f"{days if len(when.days) < 7 else '*-*-*'} {at:%H:%M}" for at in when.times]
            if when.every:
                values.append(f"*:00/{when.every}" if when.every < 60 else "*:00")
        zone = f" {settings.timezone.key}" if settings.timezone else ""
        return [value + zone for value in dict.fromkeys(values)]


_TABLE = [
    Job("tidy", tidy, is_upkeep=True, catches_up=True),
    Job("promote", promote, is_upkeep=True, catches_up=True),
    Job("digest", digest, is_upkeep=True, catches_up=True),
    Job("mirror", mirror, is_upkeep=True, catches_up=True),
    Job("note", note),
    Job("collect", collect, is_reported=is_reported_by_feeds),
    Job("briefing", briefing),
    Job("today", today, is_upkeep=True),
    Job("brief", brief),
    Job("checkin", checkin, own_times=checkin_times),
    Job("remind", remind),
    # Yahoo bans clients that retry often.
    Job("finance", finance, tries=4, retry_minutes=30, missing_setting=missing_tickers),
]
JOBS = {job.name: job for job in _TABLE}
