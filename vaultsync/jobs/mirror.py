"""The job `mirror`: records picks made by hand, flags stale runs, and rewrites the views."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.jobs.morning.collect import write_back
from vaultsync.jobs.morning.ticks import close_ticked
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.note_fields import FieldReader, Fields, with_fields
from vaultsync.work.board_writes import board_locked, last_read, retry_locked, save_note
from vaultsync.work.decisions import read_decisions, record_pick
from vaultsync.work.nodes.node import read_nodes
from vaultsync.work.views import Views, files_with_conflict_tag
from vaultsync.work.workers import read_runs

_CLOCKS_DIFFER = timedelta(minutes=10)

_Steps = Iterator[tuple[JobChange, Callable[[], object]]]
"""Each change that is due, with the function that makes it."""


def mirror(call: Call, dry_run: bool) -> list[JobChange]:
    """A note that cannot be changed stops no other, and fails the job at its end."""
    failures: list[str] = []

    def carry_out(find: Callable[[Call], _Steps]) -> Iterator[JobChange]:
        def make_if_still_due(change: JobChange) -> bool:
            if make := dict(find(call)).get(change):
                make()
            return make is not None

        for change in dict(find(call)):
            try:
                if dry_run or retry_locked(call, partial(make_if_still_due, change)):
                    yield change
            except VaultError as error:
                failures.append(f"{change.path}: {error}")

    changes = close_ticked(call, dry_run) + write_back(call, dry_run)
    changes += [*carry_out(_hand_picks), *carry_out(_stale_runs)]
    # This looks at every note of the vault, and no prompt should wait for that.
    with call.session.released():
        tagged = files_with_conflict_tag(call)
    with board_locked(call, dry_run):
        views = Views(call, dry_run)
        views.plan_lists(tagged, new=True)
        views.plan_today(new=False)
        asking = views.plan_due_briefs()
        changes += views.write("mirror: views")
    if asking:
        changes += carry_out(partial(_requests, paths={node.path for node in asking}))
    if failures:
        raise VaultError("\n".join(failures))
    return changes


def _hand_picks(call: Call) -> _Steps:
    for decision in read_decisions(call):
        if decision.state == "decided" and decision.picked and not decision.decided:
            record = partial(record_pick, call, decision, decision.picked)
            yield JobChange("record", decision.path, "pick made by hand"), record


def _stale_runs(call: Call) -> _Steps:
    """The flag is in the note, since a view may not depend on the time of day. One that stands
    well before the deadline was set by a clock that was ahead, and is taken out."""
    soon = call.sure_time(record=False).start + _CLOCKS_DIFFER
    for run in (run for run in read_runs(call) if run.stale):
        if not FieldReader(last_read(call, run.path), call.audience).is_set("stale"):
            flag = partial(_set_fields, call, run.path, {"stale": True}, f"run: {run.uid} is stale")
            yield JobChange("flag", run.path, "stale run"), flag
        elif run.deadline and run.deadline > soon:
            clear = partial(_set_fields, call, run.path, {"stale": None}, f"run: {run.uid} in time")
            yield JobChange("clear", run.path, "stale flag"), clear


def _requests(call: Call, paths: set[str]) -> _Steps:
    """Clears the requests of the nodes at `paths`, whose briefs have just been written."""
    for node in read_nodes(call):
        if node.refresh and node.path in paths:
            is_once = FieldReader(last_read(call, node.path), call.audience).word("brief") == "now"
            fields: Fields = {"refresh": None, "brief": None} if is_once else {"refresh": None}
            clear = partial(_set_fields, call, node.path, fields, "mirror: brief written")
            yield JobChange("clear", node.path, "request for a brief"), clear


def _set_fields(call: Call, path: str, fields: Fields, subject: str) -> None:
    save_note(call, last_read(call, path), lambda text: with_fields(text, fields), subject)


def today(call: Call, dry_run: bool) -> list[JobChange]:
    with board_locked(call, dry_run):
        views = Views(call, dry_run)
        views.plan_today(new=True)
        return views.write(f"today: {call.now.date()}")
