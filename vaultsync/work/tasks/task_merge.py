"""The merge of three trees that sync is given: each task by its uid, then all other files.

Of two tasks that meet under one number, the newer is renumbered, and so is each mention of it.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import unquote

from vaultsync.errors import VaultError
from vaultsync.merge.conflict_tags import CONFLICT
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import NotTextError, encode_like
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.generated import is_as_generated, with_generated_marker
from vaultsync.notes.links import name_of
from vaultsync.notes.parse import Note, parse_note
from vaultsync.notes.task_format import id_of, is_task, number_in, number_of, task_faults
from vaultsync.notes.task_states import LIVE, STATES
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.git.objects import Blob
from vaultsync.store.repository import Repository
from vaultsync.sync.tree_merge import Files, merge_files
from vaultsync.work.tasks import task_log
from vaultsync.work.tasks.task import derived_uid, has_other_id, own_uid
from vaultsync.work.tasks.task_edits import edit_task_note, has_private_tag
from vaultsync.work.tasks.task_numbers import highest_committed

_STATE_KEYS = ("state", "action", "needs", "back_to")
_UID_LINE = re.compile(r"^uid: *(\w+) *$", re.M)
_UNDATED = datetime.max.replace(tzinfo=UTC)
_MENTION = re.compile(
    r"\w{2,20}://\S+|(?<![\w+/-])(?P<folder>(?:[\w.%-]*+/)*+)T-(?P<number>\d{1,9})(?![\w+]|[-.]\d)",
    re.I | re.A,
)

Renumbered = Mapping[int, tuple[int, str]]
"""An old number to the new one, and the path that the task had."""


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


class _Texts:
    """Reads and writes the text of notes as blobs."""

    def __init__(self, repo: Repository, read: objects.ReadBlob) -> None:
        self._repo, self._read = repo, read

    def of(self, path: str, blob: Blob | None) -> str:
        is_text = blob and objects.is_file(blob) and is_note(path)
        return text_or_empty(self._read(path, blob)) if blob and is_text else ""

    def stored(self, path: str, blob: Blob, text: str) -> Blob:
        """`text`, saved the way that `blob` was."""
        if text == self.of(path, blob):
            return blob
        old = objects.read_blob(self._repo, path, blob)
        with suppress(NotTextError):
            return objects.write_blob(self._repo, path, encode_like(old, text), blob, old)
        return blob


def merge_with_tasks(
    repo: Repository, settings: Settings, tips: tuple[str, str], *trees: Files
) -> Files:
    """`trees` are the base and the two sides."""
    folder = settings.layout.tasks
    differing = [p for p in set().union(*trees) if len({tree.get(p) for tree in trees}) > 1]
    if not any(is_under(path, folder) for path in differing):
        return merge_files(repo, settings, *trees)
    with objects.blob_reader(repo, ()) as read:
        texts = _Texts(repo, read)
        known = _tasks(texts, settings, trees, differing)
        found = _merged_tasks(known, lambda: highest_committed(repo, folder, *tips))
        moves = [_renumbered(found, side) for side in (1, 2)]
        # Task notes are much alike, so the search for renamed files must not see them.
        rest = [
            {path: blob for path, blob in tree.items() if path not in taken}
            for tree, taken in zip(
                trees, ({version.path for version in k.values()} for k in known), strict=True
            )
        ]
        for side in (1, 2):
            _renumber_notes(texts, rest, side, moves[side - 1])
        result = merge_files(repo, settings, *rest)
        for task in (task for task in found if task.survives):
            blob = _merged_blob(repo, settings, texts, task, trees, moves)
            if (path := task.path) in result:
                # The other side has some other note there, which no task may overwrite.
                blob = merge_files(repo, settings, {}, {path: blob}, {path: result[path]})[path]
            result[path] = blob
    return result


def _tasks(
    texts: _Texts, settings: Settings, trees: tuple[Files, ...], differing: list[str]
) -> list[dict[str, Version]]:
    """Returns each tree's tasks by uid, leaving out those that are the same in all three."""

    def versions(tree: Files, inside: bool) -> Iterator[Version]:
        for path in differing:
            is_wanted = is_under(path, settings.layout.tasks) == inside and not original_of(path)
            if is_wanted and (text := texts.of(path, tree.get(path))):
                yield Version(path, text)

    known: list[dict[str, Version]] = []
    for tree in trees:
        listed = versions(tree, inside=True)
        tasks = [v for v in listed if is_task(v.path, v.note.frontmatter, settings.layout)]
        known.append(_by_uid(tasks, known[0] if known else {}))
    for tree, found in zip(trees[1:], known[1:], strict=True):
        if gone := known[0].keys() - found.keys():
            # Filed away in another folder, it is still that task.
            added = {path: blob for path, blob in tree.items() if path not in trees[0]}
            found.update({v.uid: v for v in versions(added, inside=False) if v.uid in gone})
    return known


def _by_uid(versions: Iterable[Version], base: Mapping[str, Version]) -> dict[str, Version]:
    """A hand-made task that has no uid, or has just gained one, is matched by its path."""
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


def _merged_tasks(trees: list[dict[str, Version]], highest: Callable[[], int]) -> list[MergedTask]:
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


def _renumbered(tasks: list[MergedTask], side: int) -> Renumbered:
    return {
        old.number: (task.number, old.path)
        for task in tasks
        if task.survives and task.number is not None and (old := task.versions[side])
        if old.number is not None and old.number != task.number
    }


def _renumber_notes(
    texts: _Texts, trees: list[dict[str, Blob]], side: int, moved: Renumbered
) -> None:
    if not moved:
        return
    base, own, opposite = trees[0], trees[side], trees[3 - side]
    # A note that is new on this side may be an old one under a new name.
    gone = "\n".join(texts.of(path, base[path]) for path in sorted(base.keys() - own.keys()))
    for path in [path for path, blob in own.items() if blob != base.get(path)]:
        if text := texts.of(path, own[path]):
            old = texts.of(path, base[path]) if path in base else gone
            text, old = _renumber_side(text, old, texts.of(path, opposite.get(path)), moved)
            own[path] = texts.stored(path, own[path], text)
            if path in base:
                base[path] = texts.stored(path, base[path], old)


def renumber_line(line: str, moved: Renumbered) -> str:
    def renumber(found: re.Match[str]) -> str:
        if not found["number"] or not (new := moved.get(int(found["number"]))):
            return found[0]
        # Other/T-14 is another note, but T-13/T-14 are two tasks.
        folder = path_key(unquote(found["folder"]).rstrip("/").rpartition("/")[2])
        is_own = path_key(posixpath.dirname(new[1])).endswith(folder) or not folder.strip(".")
        return found["folder"] + id_of(new[0]) if is_own else found[0]

    return _MENTION.sub(renumber, re.sub(r"(?<=\d)/(?=[Tt]-\d)", "\0", line)).replace("\0", "/")


def _renumber_side(text: str, base: str, opposite: str, moved: Renumbered) -> tuple[str, str]:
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


def _merged_blob(
    repo: Repository,
    settings: Settings,
    texts: _Texts,
    task: MergedTask,
    trees: tuple[Files, ...],
    moves: list[Renumbered],
) -> Blob:
    path = task.path
    now = [version.text if version else "" for version in task.versions]
    for side in (1, 2):
        if now[side] and moves[side - 1]:
            now[side], now[0] = _renumber_side(now[side], now[0], now[3 - side], moves[side - 1])
    # Last, or a new `id` that is also another task's old number would be renumbered again.
    now = [_with_id(text, version, task) for text, version in zip(now, task.versions, strict=True)]
    is_contested = all(now[1:]) and len(set(now)) == 3
    if is_contested:
        with suppress(VaultError):
            now[1], now[2] = agree_on_state(*now)
    parts = [
        {path: texts.stored(path, tree[version.path], text)} if version else {}
        for version, tree, text in zip(task.versions, trees, now, strict=True)
    ]
    if not is_contested:
        # The side that differs from the base, if only in its line ends.
        sides = (side for side in (1, 2) if now[side])
        ranks = {
            (now[side] == now[0], parts[side] == parts[0], parts[side][path].id): side
            for side in sides
        }
        return parts[ranks[min(ranks)]][path]
    blob = merge_files(repo, settings, *parts)[path]
    with suppress(VaultError):
        return texts.stored(path, blob, _with_action(path, texts.of(path, blob), *now[1:]))
    return blob


def _with_id(text: str, version: Version | None, task: MergedTask) -> str:
    if not version or task.number is None or version.number == task.number:
        return text
    fields = {"id": id_of(task.number), "uid": version.uid}
    if version.number is not None and not version.note.frontmatter.first("was"):
        fields["was"] = f"number {version.number}"
    with suppress(VaultError):
        return edit_task_note(text, fields)
    return text


def _value(text: str, key: str) -> str:
    return read_frontmatter(text).first(key)


def agree_on_state(base: str, ours: str, theirs: str) -> tuple[str, str]:
    """Gives both sides one state: a finished one if there is one, else the later.

    The other is noted in the log. The action goes with its state, so the keys are not left to
    merge one by one.
    """
    states = [_value(text, "state").lower() for text in (base, ours, theirs)]
    if len(set(states)) < 3 or not {*states[1:]} <= {*STATES}:
        return ours, theirs
    loser, winner = sorted((ours, theirs), key=_rank)
    action = _value(loser, "action")
    line = f"- Another device made it {_value(loser, 'state').lower()} meanwhile {CONFLICT}"
    if action and action != _value(winner, "action"):
        line += (
            f"\n  - {task_log.quoted('Its action', action, has_private_tag({'action': action}))}"
        )
    fields = {key: "; ".join(read_frontmatter(winner).texts(key)) for key in _STATE_KEYS}
    changed = append_item(edit_task_note(loser, fields), line, task_log.SECTION)
    return (changed, theirs) if loser is ours else (ours, changed)


def _rank(text: str) -> tuple[bool, datetime, str]:
    moves = (
        line.at
        for line in task_log.read_log(parse_note("", text).entries)
        if line.after and line.at
    )
    state = _value(text, "state").lower()
    return state not in LIVE, max(moves, default=datetime.min.replace(tzinfo=UTC)), state


def _with_action(path: str, text: str, ours: str, theirs: str) -> str:
    """Mends a merged task that waits on the person with no action. That happens when one side made
    it wait, and the other gave it to the person or took the action out."""
    lacks = [
        "action" in dict(task_faults(path, read_frontmatter(side))) for side in (text, ours, theirs)
    ]
    if lacks != [True, False, False]:
        return text
    if action := max(_value(ours, "action"), _value(theirs, "action")):
        return edit_task_note(text, {"action": action})
    line = f"- It was made to wait on the person with no action, so it is open {CONFLICT}"
    return edit_task_note(text, {"state": "open"}, line)
