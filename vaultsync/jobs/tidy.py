"""The job `tidy`: mends what people type, so that nobody has to be nagged about it."""

from vaultsync.checking import fixes
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange


def tidy(call: Call, dry_run: bool) -> list[JobChange]:
    repo, actor = call.session.repo, call.session.actor
    today = call.now.date()
    dated = fixes.date_daily_lines(repo, call.settings, actor=actor, today=today, dry_run=dry_run)
    call.session.touched(dated)
    return [JobChange("date", path, "undated lines") for path in dated]
