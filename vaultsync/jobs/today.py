"""The job `today`: the roll-up of every area. Once it exists, `mirror` keeps it current."""

from vaultsync.jobs.board import board_locked
from vaultsync.jobs.job import JobChange
from vaultsync.jobs.views import Views
from vaultsync.session import Call


def today(call: Call, dry_run: bool) -> list[JobChange]:
    with board_locked(call, dry_run):
        views = Views(call, dry_run)
        views.plan_today(new=True)
        return views.write(f"today: {call.now.date()}")
