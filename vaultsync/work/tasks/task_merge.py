"""The merge of three trees that sync is given: each task by its uid, then all other files."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from vaultsync.errors import VaultError
from vaultsync.merge.conflict_tags import CONFLICT
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import NotTextError, encode_like
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.parse import parse_note
from vaultsync.notes.task_format import id_of, is_task, task_faults
from vaultsync.notes.task_states import LIVE, STATES
from vaultsync.privacy.audience import is_under
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.git.objects import Blob
from vaultsync.store.repository import Repository
from vaultsync.sync.tree_merge import Files, merge_files
from vaultsync.work.tasks import task_log
from vaultsync.work.tasks.task_edits import edit_task_note, has_private_tag
from vaultsync.work.tasks.task_identity import (
    MergedTask,
    Renumbered,
    Version,
    by_uid,
    merged_tasks,
    renumber_side,
)
from vaultsync.work.tasks.task_numbers import highest_committed

_STATE_KEYS = ("state", "action", "needs", "back_to")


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
        found = merged_tasks(known, lambda: highest_committed(repo, folder, *tips))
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
    """Those that are not the same in all three trees."""

    def versions(tree: Files, inside: bool) -> Iterator[Version]:
        for path in differing:
            is_wanted = is_under(path, settings.layout.tasks) == inside and not original_of(path)
            if is_wanted and (text := texts.of(path, tree.get(path))):
                yield Version(path, text)

    known: list[dict[str, Version]] = []
    for tree in trees:
        listed = versions(tree, inside=True)
        tasks = [v for v in listed if is_task(v.path, v.note.frontmatter, settings.layout)]
        known.append(by_uid(tasks, known[0] if known else {}))
    for tree, found in zip(trees[1:], known[1:], strict=True):
        if gone := known[0].keys() - found.keys():
            # Filed away in another folder, it is still that task.
            added = {path: blob for path, blob in tree.items() if path not in trees[0]}
            found.update({v.uid: v for v in versions(added, inside=False) if v.uid in gone})
    return known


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
            text, old = renumber_side(text, old, texts.of(path, opposite.get(path)), moved)
            own[path] = texts.stored(path, own[path], text)
            if path in base:
                base[path] = texts.stored(path, base[path], old)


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
            now[side], now[0] = renumber_side(now[side], now[0], now[3 - side], moves[side - 1])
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
        return texts.stored(path, blob, with_action(path, texts.of(path, blob), *now[1:]))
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
    """The sides with one state: a finished one if there is one, else the later. The other is noted.

    The action goes with its state, so the keys are not left to merge one by one.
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


def with_action(path: str, text: str, ours: str, theirs: str) -> str:
    """One side made it wait, and the other gave it to the person or took the action out."""
    lacks = [
        "action" in dict(task_faults(path, read_frontmatter(side))) for side in (text, ours, theirs)
    ]
    if lacks != [True, False, False]:
        return text
    if action := max(_value(ours, "action"), _value(theirs, "action")):
        return edit_task_note(text, {"action": action})
    line = f"- It was made to wait on the person with no action, so it is open {CONFLICT}"
    return edit_task_note(text, {"state": "open"}, line)
