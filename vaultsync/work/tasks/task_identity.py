"""Works out which notes of three trees are one task, and which number each task ends up with."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import unquote

from vaultsync.notes.generated import is_as_generated, with_generated_marker
from vaultsync.notes.links import name_of
from vaultsync.notes.parse import Note, parse_note
from vaultsync.notes.task_format import id_of, number_in, number_of
from vaultsync.privacy.audience import path_key
from vaultsync.work.tasks import task_log
from vaultsync.work.tasks.task import derived_uid, has_other_id, own_uid

_UID_LINE = re.compile(r"^uid: *(\w+) *$", re.M)
_UNDATED = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Version:
    path: str
    text: str

    @cached_property
    def note(self) -> Note:
        return parse_note(self.path, self.text)

    @property
    def number(self) -> int | None:
        return number_of(self.path, self.note.frontmatter.first("id"))

    @property
    def own_uid(self) -> str | None:
        """Broken frontmatter does not make it another task."""
        typed = self.note.frontmatter.error and _UID_LINE.search(self.text)
        return typed[1] if typed else own_uid(self.note)

    @property
    def uid(self) -> str:
        return self.own_uid or derived_uid(self.note)


@dataclass(frozen=True)
class MergedTask:
    """One task in the base and on the two sides, with the path and number that it is to have."""

    uid: str
    versions: tuple[Version | None, ...]
    path: str
    number: int | None

    @property
    def survives(self) -> bool:
        """An edit on one side wins over a deletion on the other."""
        base, *sides = self.versions
        return all(sides) or any(side and (not base or side.text != base.text) for side in sides)

    @property
    def age(self) -> tuple[datetime, str]:
        logs = (task_log.read_log(version.note.entries) for version in self.versions if version)
        return min(
            (line.at or _UNDATED for log in logs for line in log), default=_UNDATED
        ), self.uid


def by_uid(versions: Iterable[Version], base: Mapping[str, Version]) -> dict[str, Version]:
    """A hand-made task has no uid to go by, or has just gained one. Its path then tells."""
    at_path = {version.path: (uid, version) for uid, version in base.items()}
    listed = sorted(
        versions,
        key=lambda version: (version.path not in at_path, has_other_id(version.note), version.path),
    )
    present = {version.uid for version in listed}
    found: dict[str, Version] = {}
    for version in listed:
        uid, (old_uid, old) = version.uid, at_path.get(version.path, ("", None))
        is_unmarked = old and not (old.own_uid and version.own_uid and not has_other_id(old.note))
        if is_unmarked and uid not in base and (old_uid not in present or old_uid == uid):
            uid = old_uid
        found[f"{uid} {version.path}" if uid in found else uid] = version
    return found


def merged_tasks(trees: list[dict[str, Version]], highest: Callable[[], int]) -> list[MergedTask]:
    """Of tasks that meet under one number or path, the oldest stays, and the rest move up."""
    found = [_merged_task(uid, trees) for uid in sorted({uid for tree in trees for uid in tree})]
    holders: dict[int | str, list[MergedTask]] = defaultdict(list)
    moving = []
    for task in sorted((task for task in found if task.survives), key=lambda task: task.age):
        claims = [holders[key] for key in (task.number, path_key(task.path)) if key is not None]
        if any(not _shared_a_number(task, other) for claim in claims for other in claim):
            moving.append(task)
            continue
        for claim in claims:
            claim.append(task)
    if not moving:
        return found
    start = 1 + max(highest(), *(task.number or 0 for task in found))
    moved = {}
    for number, task in enumerate(sorted(moving, key=lambda t: (t.number or 0, t.age)), start):
        path = _numbered(task.path, number, force=bool(holders[path_key(task.path)]))
        moved[task.uid] = replace(task, path=path, number=number)
    return [moved.get(task.uid, task) for task in found]


def _shared_a_number(one: MergedTask, other: MergedTask) -> bool:
    """Two notes with one number on the same device are a person's doing, which `status` shows."""
    pairs = zip(one.versions[1:], other.versions[1:], strict=True)
    return one.path != other.path and any(
        a and b and a.number == b.number == one.number for a, b in pairs
    )


def _merged_task(uid: str, trees: list[dict[str, Version]]) -> MergedTask:
    base, *sides = versions = tuple(tree.get(uid) for tree in trees)
    kept = [version for version in sides if version] or [version for version in versions if version]
    # Renumbering only goes up, so of two new numbers the higher is no older.
    numbers = [version.number for version in kept if version.number is not None]
    number = max([n for n in numbers if not base or n != base.number] or numbers, default=None)
    paths = {_numbered(version.path, number) for version in kept}
    path = min(paths - ({_numbered(base.path, number)} if base else set()) or paths)
    return MergedTask(uid, versions, path, number)


def _numbered(path: str, number: int | None, force: bool = False) -> str:
    named = number_in(name_of(path))
    if number is None or (named in (None, number) and not force):
        return path
    return posixpath.join(posixpath.dirname(path), f"{id_of(number)}.md")


Renumbered = Mapping[int, tuple[int, str]]
"""An old number to the new one, and the path that the task had."""

_MENTION = re.compile(
    r"\w{2,20}://\S+|(?<![\w+/-])(?P<folder>(?:[\w.%-]*+/)*+)T-(?P<number>\d{1,9})(?![\w+]|[-.]\d)",
    re.I | re.A,
)


def renumber_line(line: str, moved: Renumbered) -> str:
    def renumber(found: re.Match[str]) -> str:
        if not found["number"] or not (new := moved.get(int(found["number"]))):
            return found[0]
        # Other/T-14 is another note, but T-13/T-14 are two tasks.
        folder = path_key(unquote(found["folder"]).rstrip("/").rpartition("/")[2])
        is_own = path_key(posixpath.dirname(new[1])).endswith(folder) or not folder.strip(".")
        return found["folder"] + id_of(new[0]) if is_own else found[0]

    return _MENTION.sub(renumber, re.sub(r"(?<=\d)/(?=[Tt]-\d)", "\0", line)).replace("\0", "/")


def renumber_side(text: str, base: str, opposite: str, moved: Renumbered) -> tuple[str, str]:
    """Returns a side's text with its added lines renumbered, and the base's text to go with it.

    Lines of the base that the opposite side renumbered earlier are renumbered in both, or an edit
    to one of them would clash with that.
    """
    old, others = Counter(base.split("\n")), Counter(opposite.split("\n"))
    done = {
        line for line in old if others[new := renumber_line(line, moved)] > old[new] and new != line
    }
    lines = []
    for line in text.split("\n"):
        old[line] -= 1
        lines.append(renumber_line(line, moved) if old[line] < 0 or line in done else line)
    base_lines = (renumber_line(line, moved) if line in done else line for line in base.split("\n"))
    return _rewritten(text, "\n".join(lines)), _rewritten(base, "\n".join(base_lines))


def _rewritten(old: str, new: str) -> str:
    """A generated note gets a new marker, so that the change does not pass for a hand edit."""
    return with_generated_marker(new) if new != old and is_as_generated(old) else new
