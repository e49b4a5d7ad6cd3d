"""The job `mirror`: takes in picks made by hand, flags stale runs, and rewrites the views."""

from collections.abc import Callable, Iterator
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.jobs.morning.collect import write_back
from vaultsync.jobs.morning.ticks import close_ticked
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.note_fields import Fields, is_set, with_fields, word_of
from vaultsync.work.board_writes import board_locked, last_read, retry_locked, save_note
from vaultsync.work.decisions import Decision, read_decisions, record_pick
from vaultsync.work.nodes.node import Node, read_nodes
from vaultsync.work.views import Views
from vaultsync.work.workers import Run, read_runs

_Step = tuple[JobChange, Callable[[], object]]


def mirror(call: Call, dry_run: bool) -> list[JobChange]:
    """A note that cannot be changed stops no other, and fails the job at its end."""
    failures: list[str] = []

    def carried_out(steps: Iterator[_Step]) -> Iterator[JobChange]:
        for change, step in list(steps):
            try:
                if dry_run or retry_locked(call, step):
                    yield change
            except VaultError as error:
                failures.append(f"{change.path}: {error}")

    changes = close_ticked(call, dry_run) + write_back(call, dry_run)
    changes += [*carried_out(_hand_picks(call)), *carried_out(_stale_runs(call))]
    with board_locked(call, dry_run):
        views = Views(call, dry_run)
        views.plan_lists(new=True)
        views.plan_today(new=False)
        asking = views.plan_due_briefs()
        changes += views.write("mirror: views")
    changes += carried_out(_requests(call, asking))
    if failures:
        raise VaultError("\n".join(failures))
    return changes


def _hand_picks(call: Call) -> Iterator[_Step]:
    def unrecorded() -> dict[str, Decision]:
        found = read_decisions(call.session.note_cache, call.settings, call.audience)
        return {it.path: it for it in found if it.state == "decided" and not it.decided}

    def record(path: str) -> bool:
        if (decision := unrecorded().get(path)) and decision.picked:
            record_pick(call, decision, last_read(call, path), decision.picked)
            return True
        return False

    for path, decision in unrecorded().items():
        if decision.picked:
            yield JobChange("record", path, "pick made by hand"), partial(record, path)


def _stale_runs(call: Call) -> Iterator[_Step]:
    """The flag is in the note, since a view may not depend on the time of day."""

    def unflagged() -> dict[str, Run]:
        runs = read_runs(call.session.note_cache, call.settings, call.audience, call.now)
        stale = (it for it in runs if it.stale)
        return {it.path: it for it in stale if not is_set(last_read(call, it.path), "stale", owner)}

    def flag(path: str) -> bool:
        run = unflagged().get(path)
        return run is not None and _set(call, path, {"stale": True}, f"run: {run.uid} is stale")

    owner = call.audience
    for path in unflagged():
        yield JobChange("flag", path, "stale run"), partial(flag, path)


def _requests(call: Call, asking: list[Node]) -> Iterator[_Step]:
    def clear(path: str) -> bool:
        nodes = read_nodes(call.session.note_cache, call.settings, call.audience)
        if not any(node.path == path and node.refresh for node in nodes):
            return False
        once = (
            {"brief": None}
            if word_of(last_read(call, path), "brief", call.audience) == "now"
            else {}
        )
        return _set(call, path, {"refresh": None, **once}, "mirror: brief written")

    for node in asking:
        yield JobChange("clear", node.path, "request for a brief"), partial(clear, node.path)


def _set(call: Call, path: str, fields: Fields, subject: str) -> bool:
    save_note(call, last_read(call, path), lambda text: with_fields(text, fields), subject)
    return True


def today(call: Call, dry_run: bool) -> list[JobChange]:
    with board_locked(call, dry_run):
        views = Views(call, dry_run)
        views.plan_today(new=True)
        return views.write(f"today: {call.now.date()}")
