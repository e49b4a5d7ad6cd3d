"""The morning brief: the day, as the task board has it."""

from collections.abc import Callable
from datetime import date, timedelta

from vaultsync.notes.inert import display_text
from vaultsync.work.tasks import Task
from vaultsync.work.views.lines import Lines, tally
from vaultsync.work.views.picture import Picture

_PER_GROUP = 5
_SOON = timedelta(3)
_CHARACTERS = 160


def morning_brief(
    picture: Picture, day: date, link: Callable[[str, str], str], escaped: Callable[[str], str]
) -> str:
    """Empty if nothing is under way. Each task is named once."""

    def cut(text: str) -> str:
        words = display_text(text)
        return escaped(words if len(words) <= _CHARACTERS else f"{words[: _CHARACTERS - 1]}…")

    lines = Lines(picture, day, lambda path, it: link(path, cut(it)), cut)
    groups: dict[str, list[str]] = {
        **{it: [] for it in ("Overdue", "Due today", "Waiting on you", "In progress", "Due soon")},
        "To decide": [*map(lines.decision, picture.open_decisions)],
        "To read": [*map(lines.draft, picture.drafts)],
        "Stale workers": [lines.run(it) for it in picture.runs if it.stale],
    }
    for task in picture.live_tasks:
        if name := _group_of(task, day):
            groups[name].append(lines.task(task))
    if not any(groups.values()):
        groups["Next up"] = [lines.task(it) for it in picture.live_tasks if it.state == "open"]
    if not (picture.live_tasks or any(groups.values())):
        return ""
    text = [f"Brief for {day}. {tally(picture, day)}"]
    for name, found in groups.items():
        rest = [f"- and {len(found) - _PER_GROUP:,} more"] * (len(found) > _PER_GROUP)
        text += [f"{name}:", *found[:_PER_GROUP], *rest] if found else []
    return "\n".join(text)


def _group_of(task: Task, day: date) -> str | None:
    if task.due and task.due <= day:
        return "Due today" if task.due == day else "Overdue"
    if task.waits_on_person or task.state == "doing":
        return "Waiting on you" if task.waits_on_person else "In progress"
    return "Due soon" if task.due and task.due - day <= _SOON else None
