"""The jobs in `status`: how each last went, when it runs next, and what is wrong."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from vaultsync.errors import Problem
from vaultsync.jobs import schedule, scheduler
from vaultsync.jobs.morning.collect import is_told_by_feeds
from vaultsync.jobs.scheduler import LastRun, is_running, last_runs
from vaultsync.session.call import Call

_LATE_SECONDS = 1800
_CUT_OFF = "It was cut off, perhaps at its time limit or by a restart."


@dataclass(frozen=True)
class JobState:
    """`result` is `ok`, `failed`, `running`, or None before the first run on this device.
    `next_run` is None when it is switched off. `run_by` is `systemd`, `agent` or `agent --jobs`."""

    name: str
    last_run: datetime | None
    result: str | None
    changes: int | None
    next_run: datetime | None
    run_by: str


def states(call: Call, names: Collection[str]) -> list[JobState]:
    runs, has_timers = last_runs(call.session.repo), scheduler.installed(call.session.repo)
    found = []
    for name in names:
        last, by_agent = runs.get(name), "agent" if name in schedule.UPKEEP else "agent --jobs"
        found.append(
            JobState(
                name,
                datetime.fromtimestamp(int(last.at), call.now.tzinfo) if last else None,
                _result(call, name, last) if last else None,
                last.changes if last else None,
                schedule.next_turn(name, call.settings, call.now),
                "systemd" if has_timers else by_agent,
            )
        )
    return found


def problems(call: Call, names: Collection[str]) -> Iterator[Problem]:
    runs = last_runs(call.session.repo)
    for name in names:
        last = runs.get(name)
        if last and name == "collect" and is_told_by_feeds(call, last.failure):
            continue
        # One that is switched off would show its last failure for ever.
        if (
            last
            and schedule.times_of(name, call.settings)
            and _result(call, name, last) == "failed"
        ):
            if call.audience.is_owner:
                message = f"The job {name} failed: {last.failure or _CUT_OFF}"
                yield Problem("job", message, f"Then run `vaultsync run {name}`.")
            else:
                yield Problem("job", f"The job {name} failed.", "The owner's `status` says why.")
    if call.audience.is_owner and (found := scheduler.installed(call.session.repo)):
        yield from _of_timers(call, names, found, runs)


def _result(call: Call, name: str, last: LastRun) -> str:
    if last.changes is not None:
        return "ok"
    if last.failure:
        return "failed"
    # It may have ended since the record was read.
    is_going = is_running(call.session.repo, name) or last_runs(call.session.repo).get(name) != last
    return "running" if is_going else "failed"


def _of_timers(
    call: Call, names: Collection[str], found: scheduler.Installed, runs: dict[str, LastRun]
) -> Iterator[Problem]:
    stale, missed = [], []
    for name in names:
        last = runs[name].at if name in runs else 0
        # The turn that was current a while ago has had its time to start.
        earlier = datetime.fromtimestamp(call.now.timestamp() - _LATE_SECONDS, call.now.tzinfo)
        turn = schedule.turn_of(name, call.settings, earlier)
        if scheduler.calendars_of(name, call.settings) != found.calendars.get(name, []):
            stale.append(name)
        elif turn and turn.timestamp() > max(found.at, last):
            missed.append(name)
    if stale:
        message = f"The timers for {', '.join(stale)} are not as the settings now say."
        yield Problem("timer", message, "Run `vaultsync install systemd` again.")
    if missed:
        remedy = (
            f"See `systemctl --user list-timers --all '{found.name}-*'`. Timers stop at logout "
            "unless you run `loginctl enable-linger`."
        )
        yield Problem("timer", f"The timers did not start {', '.join(missed)}.", remedy)
