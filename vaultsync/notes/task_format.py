"""What makes a note a task, and how its keys are read. The git hook imports this."""

import re
from collections.abc import Callable, Iterator

from vaultsync.notes.dates import iso_date
from vaultsync.notes.frontmatter import Frontmatter
from vaultsync.notes.links import name_of
from vaultsync.notes.task_states import STATES
from vaultsync.privacy.audience import is_under
from vaultsync.settings.config import Layout

PERSON, ASSISTANT = "me", "assistant"
UID = re.compile(r"[A-Za-z][A-Za-z0-9_-]{3,39}")
_ID = re.compile(r"T-(\d{1,9})", re.I | re.A)
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d\S*)?")


def id_of(number: int) -> str:
    return f"T-{number:02}"


def number_in(id: str) -> int | None:
    """The 7 in `T-07`."""
    match = _ID.fullmatch(id.strip())
    return int(match[1]) if match else None


def number_of(path: str, id: str) -> int | None:
    """A task's number. The file's name wins over the `id` key, since links lead to the name."""
    named = number_in(name_of(path))
    return number_in(id) if named is None else named


def is_task(path: str, front: Frontmatter, layout: Layout) -> bool:
    """Other notes, such as an index or a checklist, may lie among the tasks."""
    if not is_under(path, layout.tasks):
        return False
    if kinds := [kind.strip().lower() for kind in front.texts("type")]:
        return "task" in kinds
    return number_in(name_of(path)) is not None or bool(front.texts("state"))


def owner_named(text: str) -> str:
    """`me`, `assistant`, or a room's name, also from a link or `#name`."""
    name = name_of(text.strip().strip("[]").partition("|")[0]).lstrip("#@").strip()
    return name.lower() if name.lower() in (PERSON, ASSISTANT) else name or PERSON


def task_faults(path: str, front: Frontmatter) -> Iterator[tuple[str, str]]:
    """Each key that is wrong, with the cause and the remedy. These quote none of the note."""
    checks: dict[str, tuple[Callable[[str], object], str]] = {
        "state": (lambda state: state.lower() in STATES, f"Use one of {', '.join(STATES)}."),
        "due": (lambda due: _DAY.fullmatch(due) and iso_date(due), "Write it like 2026-01-31."),
        "id": (lambda id: number_in(id) is not None, "Write it like T-07, or leave it out."),
        "uid": (
            lambda uid: UID.fullmatch(uid) and number_in(uid) is None,
            "Take it out, and vaultsync gives the task one.",
        ),
    }
    for key, (is_valid, remedy) in checks.items():
        values = {value.strip() for value in front.texts(key)} - {""}
        if len(values) > 1:
            yield key, f"The task has more than one `{key}`. Keep one."
        elif not all(map(is_valid, values)):
            yield key, f"The task's `{key}` is not valid. {remedy}"
    stated = number_in(id := front.first("id"))
    if stated is not None and stated != number_of(path, id):
        yield "id", "The task's `id` is not the one in its file name. Make them the same."
    is_on_person = owner_named(front.first("owner")) == PERSON or front.first("needs")
    if front.first("state").lower() == "waiting" and is_on_person and not front.first("action"):
        remedy = "Say exactly what to do, like `action: Sign page 2 and post it`."
        yield "action", f"The task waits on the person, and has no `action`. {remedy}"
