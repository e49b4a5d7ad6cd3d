"""The next task number. None is used twice: not after a deletion, nor in another clone."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.index.scan import scan
from vaultsync.notes.links import name_of
from vaultsync.notes.task_format import first_value, number_in, number_of
from vaultsync.session.note_cache import NoteCache
from vaultsync.settings.config import Settings
from vaultsync.store.repository import Repository

_SUBJECT = re.compile(r"task: (?:add )?(T-\d+)")
_LISTING = "-z --name-only --no-renames --full-history -c --root --no-show-signature".split()


@contextmanager
def tasks_locked(repo: Repository) -> Iterator[None]:
    with FileLock(repo.state_dir / "tasks.lock").acquire(poll_interval=0.01):
        yield


def highest_committed(repo: Repository, folder: str, *revisions: str) -> int:
    """Subjects count too: a hand-made task keeps its file name when it gains a number."""
    command = ("log", *_LISTING, "--format=%s", "--ignore-missing", *revisions, "--", folder)
    with closing(repo.git.stream(*command)) as fields:
        names = (it[1] if (it := _SUBJECT.match(f.lstrip("\n"))) else name_of(f) for f in fields)
        return _highest(map(number_in, names))


def _highest(numbers: Iterable[int | None]) -> int:
    return max(filter(None, numbers), default=0)


def next_number(repo: Repository, cache: NoteCache, settings: Settings) -> int:
    """The caller holds the tasks lock, and calls `note_used` once the number is written."""
    folder, (seen, highest), head = settings.layout.tasks, _memo(repo), repo.head()
    if head and head != seen:
        since = [f"^{seen}"] if seen else []
        highest = max(highest, highest_committed(repo, folder, head, *since))
    for name in scan(repo.root / folder, ()).stamps:
        number = number_in(name_of(name))
        if number is None and (file := cache.at(f"{folder}/{name}")):
            number = number_of(name, first_value(file.note.frontmatter, "id"))
        highest = max(highest, number or 0)
    _remember(repo, head, highest)
    return highest + 1


def note_used(repo: Repository, number: int) -> None:
    """git never sees a task that is local-only, or deleted while its commit is held."""
    seen, highest = _memo(repo)
    _remember(repo, seen, max(highest, number))


def _memo(repo: Repository) -> tuple[str | None, int]:
    """The commit up to which history has been read, and the highest number so far."""
    return read_state(repo.state_dir / "tasks.json", _parse, None, unreadable_ok=True) or (None, 0)


def _parse(stored: list[Any]) -> tuple[str | None, int]:
    seen, highest = stored
    return seen if str(seen).isalnum() else None, int(highest)


def _remember(repo: Repository, seen: str | None, highest: int) -> None:
    with suppress(OSError):
        write_state(repo.state_dir / "tasks.json", [seen, highest])
