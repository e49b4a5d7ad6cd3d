"""The next task number. None is used twice: not after a deletion, nor in another clone."""

import re
from contextlib import closing, suppress
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.index.scan import scan
from vaultsync.notes.links import name_of
from vaultsync.notes.task_format import number_in
from vaultsync.session.call import Call
from vaultsync.store.repository import Repository

_SUBJECT = re.compile(r"task: (?:add )?(T-\d+)")
_LISTING = "-z --name-only --no-renames --full-history -c --root --no-show-signature".split()


def highest_committed(repo: Repository, folder: str, *revisions: str) -> int:
    """Subjects count too: a hand-made task keeps its file name when it gains a number."""
    command = ("log", *_LISTING, "--format=%s", "--ignore-missing", *revisions, "--", folder)
    with closing(repo.git.stream(*command)) as fields:
        names = (m[1] if (m := _SUBJECT.match(f.lstrip("\n"))) else name_of(f) for f in fields)
        return max(filter(None, map(number_in, names)), default=0)


def next_number(call: Call) -> int:
    """The caller holds the tasks lock, and calls `mark_used` once the number is written."""
    repo, folder = call.session.repo, call.settings.layout.tasks
    (seen, highest), head = _load(repo), repo.head()
    if head and head != seen:
        since = [f"^{seen}"] if seen else []
        highest = max(highest, highest_committed(repo, folder, head, *since))
    for name in scan(repo.root / folder, ()).stamps:
        number = number_in(name_of(name))
        if number is None and (file := call.notes.at(f"{folder}/{name}")):
            number = number_in(file.note.frontmatter.first("id"))
        highest = max(highest, number or 0)
    _store(repo, head, highest)
    return highest + 1


def mark_used(repo: Repository, number: int) -> None:
    """git never sees a task that is local-only, or deleted while its commit is held."""
    seen, highest = _load(repo)
    _store(repo, seen, max(highest, number))


def _load(repo: Repository) -> tuple[str | None, int]:
    """Returns the commit up to which history has been read, and the highest number so far."""

    def parse(stored: list[Any]) -> tuple[str | None, int]:
        seen, highest = stored
        return seen if str(seen).isalnum() else None, int(highest)

    return read_state(repo.state_dir / "tasks.json", parse, None, unreadable_ok=True) or (None, 0)


def _store(repo: Repository, seen: str | None, highest: int) -> None:
    with suppress(OSError):
        write_state(repo.state_dir / "tasks.json", [seen, highest])
