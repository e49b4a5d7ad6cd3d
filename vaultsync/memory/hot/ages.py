"""When each entry was last touched, by git's history.

`git blame` would not do: it takes a change of line endings for an edit, and cannot read UTF-16.
"""

import datetime
from collections.abc import Generator, Sequence
from contextlib import closing

from vaultsync.memory.hot.units import Unit
from vaultsync.store import commits
from vaultsync.store.files import text_or_empty
from vaultsync.store.log import blob_texts
from vaultsync.store.repository import Repository

_LOG = """
    log -z --raw -c --root --no-abbrev --no-renames --no-follow --date-order --no-show-signature
    --no-color --format=%x01%aI
""".split()


class _Version:
    def __init__(self, text: str) -> None:
        lines = _bare(text)
        self._lines = set(lines)
        self._text = "\n".join(["", *lines, ""])

    def has(self, lines: list[str]) -> bool:
        if not self._lines.issuperset(lines):
            return False
        return len(lines) == 1 or "\n".join(["", *lines, ""]) in self._text


def _bare(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split("\n"))))


def last_touched(
    repo: Repository, path: str, units: Sequence[Unit], zone: datetime.tzinfo | None
) -> dict[Unit, datetime.date]:
    """The later of an entry's own date and its last edit. One that is not committed has neither.

    An entry that came with the file goes by its own date, as adopting a vault edits nothing.
    """
    head = repo.head() if units else None
    blob = commits.blobs_in(repo, head, [path]).get(path) if head else None
    if not head or not blob:
        return {}
    text = text_or_empty(commits.checked_out(repo, path, blob))
    committed = _Version(text)
    waiting = {
        unit: lines
        for unit in units
        if committed.has(lines := _bare(unit.text))
        and all(it.is_title or _bare(it.head.text)[0] in text for it in unit.above)
    }
    found: dict[Unit, datetime.date] = {}
    with blob_texts(repo) as read, closing(_edits(repo, head, path)) as edits:
        for when, old, new in edits:
            if not waiting:
                break
            # Without a setting, the author's own zone gives every device the same day.
            day = (when.astimezone(zone) if zone else when).date()
            after, *before = (_Version(read(name) or "") for name in (new, *old))
            for unit, lines in list(waiting.items()):
                if after.has(lines) and not any(version.has(lines) for version in before):
                    found[unit] = max(day, unit.date or day) if old else unit.date or day
                    del waiting[unit]
    # Behind a filter such as git-crypt the history cannot be read.
    return found | {unit: unit.date for unit in waiting if unit.date}


def _edits(
    repo: Repository, head: str, path: str
) -> Generator[tuple[datetime.datetime, list[str], str | None], None, None]:
    """Newest first: the time, the file's blob in each parent that has it, and its new blob."""
    stamp = ""
    with closing(repo.git.stream(*_LOG, head, "--", path)) as fields:
        for field in (field.lstrip("\n") for field in fields):
            if field.startswith("\x01"):
                stamp = field[1:]
            elif field.startswith(":"):
                sides = field.count(":") + 1
                *old, new = (n if n.strip("0") else None for n in field.split()[sides:-1])
                next(fields)
                yield datetime.datetime.fromisoformat(stamp), list(filter(None, old)), new
