"""The step that opens `mirror` and the morning's jobs: ticks in the daily notes take effect."""

import logging
from collections.abc import Iterator

from vaultsync.errors import VaultError
from vaultsync.jobs.morning.collect import write_back
from vaultsync.jobs.morning.ticks import ticked_tasks
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.work.tasks import StateError
from vaultsync.work.tasks.operations import finish_task

_log = logging.getLogger("vaultsync")


def close_ticked(call: Call, dry_run: bool) -> list[JobChange]:
    return list(_closed(call, dry_run))


def close_ticked_everywhere(call: Call, dry_run: bool) -> list[JobChange]:
    return [*_closed(call, dry_run), *write_back(call, dry_run)]


def _closed(call: Call, dry_run: bool) -> Iterator[JobChange]:
    """A task that cannot be closed stops no job, and is tried again in the next turn."""
    session = call.session
    for task in ticked_tasks(session.repo.root, session.note_cache, call.settings, call.now.date()):
        try:
            if not dry_run:
                finish_task(call, task.uid, expect=task.state)
        except StateError:
            continue
        except VaultError as error:
            _log.warning("%s is ticked in a daily note, but was not closed: %s", task.id, error)
            continue
        verb = "hand back" if task.goes_back_to else "close"
        yield JobChange(verb, task.path, f"{task.id}, ticked in a daily note")
