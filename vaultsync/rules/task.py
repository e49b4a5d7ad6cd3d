"""A task keeps a valid state, date and ids, and one that waits on the person says what for."""

from collections.abc import Iterator

from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.frontmatter import Frontmatter, read_frontmatter
from vaultsync.notes.task_format import first_value, is_task, task_faults
from vaultsync.privacy.audience import is_under
from vaultsync.rules.change import Change, Finding

_NEW_UID = (
    "A task's `uid` never changes, since buttons and other devices know it by that. "
    "Put the old one back, unless this note began as a copy."
)


def judge(change: Change) -> Iterator[Finding]:
    layout = change.settings.layout
    for path, text in change.notes.items():
        if not is_under(path, layout.tasks) or original_of(path):
            continue
        front = read_frontmatter(text)
        if front.error or not is_task(path, front, layout):
            continue
        old = read_frontmatter(change.old(path))
        known = set(task_faults(change.origin(path), old))
        for key, message in task_faults(path, front):
            if (key, message) not in known or front.texts(key) != old.texts(key):
                yield Finding("task", path, line_of(front, key), message)
        was_own = first_value(old, "uid") and not {"id", "uid"} & {key for key, _ in known}
        if was_own and first_value(front, "uid") != first_value(old, "uid"):
            yield Finding("task", path, line_of(front, "uid"), _NEW_UID, "warning")


def line_of(front: Frontmatter, key: str) -> int:
    lines = {field.key.lower(): field.line for field in front.fields}
    return lines.get(key) or lines.get("state", 1)
