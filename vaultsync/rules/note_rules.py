"""The rules that keep a note sound: frontmatter, conflicts, views, hot memory, nodes, tasks."""

import posixpath
from collections.abc import Iterator
from functools import cache

from vaultsync.notes.conflict_markers import conflict_markers, original_of
from vaultsync.notes.frontmatter import Frontmatter, read_frontmatter
from vaultsync.notes.generated import is_generated, is_hand_edited
from vaultsync.notes.links import Link, without_ending
from vaultsync.notes.node_links import PARENT_KEYS, links_in, shortest_path
from vaultsync.notes.task_format import is_task, task_faults
from vaultsync.privacy.audience import is_under
from vaultsync.rules.change import Change, Finding
from vaultsync.settings.config import Layout

WARN_FROM_PERCENT = 67
_CYCLE = "This link puts the node above itself. Take out one of the links that form the cycle."
_NEW_UID = (
    "A task's `uid` never changes, since buttons and other devices know it by that. "
    "Put the old one back, unless this note began as a copy."
)


def frontmatter_rule(change: Change) -> Iterator[Finding]:
    """A change may not break frontmatter that was sound."""
    for path, text in change.notes.items():
        error = read_frontmatter(text).error
        if error and not read_frontmatter(change.old(path)).error:
            line, cause = error
            message = (
                f"The frontmatter would not parse: {cause}. "
                "Mend that line; `vaultsync check --fix` quotes a value that needs it."
            )
            yield Finding("frontmatter", path, line, message)


def markers_rule(change: Change) -> Iterator[Finding]:
    """No conflict is left in the vault, as markers in a note or as an editor's copy of one."""
    for path, text in change.notes.items():
        old = change.old(path)
        if original_of(path) and not (old and original_of(change.origin(path))):
            message = (
                "This is a conflict copy that an editor left. "
                "`vaultsync check --fix` folds it into its note and keeps both versions."
            )
            yield Finding("markers", path, 1, message)
        if blocks := _blocks(text):
            known = {opening for _, opening in _blocks(old)}
            message = (
                "These are conflict markers. "
                "Choose a version, or run `vaultsync check --fix` to keep both."
            )
            yield from (Finding("markers", path, n, message) for n, x in blocks if x not in known)


def _blocks(text: str) -> list[tuple[int, tuple[str, ...]]]:
    """Returns each conflict's line, and enough of its opening to recognise it."""
    starts = conflict_markers(text)
    lines = text.split("\n") if starts else []
    return [(start, tuple(lines[start - 1 : start + 2])) for start in starts]


def generated_rule(change: Change) -> Iterator[Finding]:
    """A generated note is not edited by hand, since regenerating it would lose the edit."""
    for path, text in change.notes.items():
        old = change.old(path)
        if text != old and is_edited(path, text, old, change.settings.layout):
            known = set(old.split("\n"))
            line = next((n for n, x in enumerate(text.split("\n"), 1) if x not in known), 1)
            message = (
                "This note is generated, so an edit would be lost. Edit the notes that it is made "
                "from; `vaultsync check --fix` moves this edit to the Inbox."
            )
            yield Finding("generated", path, line, message)


def is_edited(path: str, text: str, old: str, layout: Layout) -> bool:
    """Was a generated note edited? Outside the views, deleting its marker makes it one's own."""
    if is_generated(text):
        return is_hand_edited(text)
    return is_under(path, layout.views) and is_generated(old)


def hot_cap_rule(change: Change) -> Iterator[Finding]:
    """Hot memory may not grow past its cap, and warns well before. It may always shrink."""
    hot, cap = change.settings.layout.hot, change.settings.hot.cap
    growth = {p: len(change.texts[p]) - len(change.before(p)) for p in hot if p in change.texts}
    if not growth:
        return
    size = sum(len(change.after(path)) for path in hot)
    if size * 100 < cap * WARN_FROM_PERCENT or size <= sum(len(change.before(p)) for p in hot):
        return
    path = max(growth, key=growth.__getitem__)
    line = change.texts[path].rstrip("\n").count("\n") + 1
    remedy = f"Move older lines from {', '.join(hot)} to another note, or raise hot.cap."
    if size > cap:
        cause = (
            f"Hot memory would hold {size:,} characters, {size - cap:,} over its cap of {cap:,}."
        )
    else:
        cause = f"Hot memory is {size * 100 // cap}% full: {size:,} of {cap:,} characters."
    yield Finding("hot-cap", path, line, f"{cause} {remedy}", "error" if size > cap else "warning")


def nodes_rule(change: Change) -> Iterator[Finding]:
    """No area or project lies above itself.

    A rule cannot list the vault, so a link by alias or in another case is left to `status`.
    """
    folders = (change.settings.layout.areas, change.settings.layout.projects)

    def is_node(path: str) -> bool:
        return any(is_under(path, folder) for folder in folders) and "/." not in path

    def target(link: Link, source: str) -> str | None:
        name = f"{without_ending(link.target).lstrip('/')}.md"
        places = ("", posixpath.dirname(source), *folders)
        paths = (posixpath.normpath(posixpath.join(place, name)) for place in places)
        return next((path for path in paths if is_node(path) and change.after(path)), None)

    def named(path: str, text: str) -> list[str]:
        links = (link for v in read_frontmatter(text).texts(*PARENT_KEYS) for link in links_in(v))
        return [node for link in links if (node := target(link, path))]

    parents = cache(lambda path: named(path, change.after(path)))
    for path, text in change.notes.items():
        if is_node(path) and not original_of(path):
            added = set(parents(path)) - set(named(path, change.old(path)))
            if any(parent == path or shortest_path(parent, path, parents) for parent in added):
                fields = read_frontmatter(text).fields
                line = next(field.line for field in fields if field.key.lower() in PARENT_KEYS)
                yield Finding("nodes", path, line, _CYCLE)


def task_rule(change: Change) -> Iterator[Finding]:
    """A task keeps a valid state, date and ids, and one that waits on the person says why."""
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
        was_own = old.first("uid") and not {"id", "uid"} & {key for key, _ in known}
        if was_own and front.first("uid") != old.first("uid"):
            yield Finding("task", path, line_of(front, "uid"), _NEW_UID, "warning")


def line_of(front: Frontmatter, key: str) -> int:
    lines = {field.key.lower(): field.line for field in front.fields}
    return lines.get(key) or lines.get("state", 1)
