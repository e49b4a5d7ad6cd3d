"""The job `today`: the roll-up of every area. Once it exists, `mirror` keeps it current."""

from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.work.board import board_locked
from vaultsync.work.views.writer import Views


def today(call: Call, dry_run: bool) -> list[JobChange]:
    with board_locked(call, dry_run):
        views = Views(call, dry_run)
        views.plan_today(new=True)
        return views.write(f"today: {call.now.date()}")
