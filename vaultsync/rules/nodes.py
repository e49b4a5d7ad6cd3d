"""No area or project lies above itself."""

import posixpath
from collections.abc import Iterator
from functools import cache

from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.links import Link, without_ending
from vaultsync.notes.node_links import PARENT_KEYS, links_in, shortest_path
from vaultsync.privacy.audience import is_under
from vaultsync.rules.change import Change, Finding

_MESSAGE = "This link puts the node above itself. Take out one of the links that form the cycle."


def judge(change: Change) -> Iterator[Finding]:
    """A rule cannot list the vault, so a link by alias or in another case is left to `status`."""
    folders = (change.settings.layout.areas, change.settings.layout.projects)

    def is_node(path: str) -> bool:
        return any(is_under(path, folder) for folder in folders) and "/." not in path

    def target(link: Link, source: str) -> str | None:
        name = f"{without_ending(link.target).lstrip('/')}.md"
        places = ("", posixpath.dirname(source), *folders)
        paths = (posixpath.normpath(posixpath.join(place, name)) for place in places)
        return next((path for path in paths if is_node(path) and change.after(path)), None)

    def named(path: str, text: str) -> list[str]:
        links = (it for v in read_frontmatter(text).texts(*PARENT_KEYS) for it in links_in(v))
        return [found for link in links if (found := target(link, path))]

    parents = cache(lambda path: named(path, change.after(path)))
    for path, text in change.notes.items():
        if is_node(path) and not original_of(path):
            added = set(parents(path)) - set(named(path, change.old(path)))
            if any(parent == path or shortest_path(parent, path, parents) for parent in added):
                fields = read_frontmatter(text).fields
                line = next(it.line for it in fields if it.key.lower() in PARENT_KEYS)
                yield Finding("nodes", path, line, _MESSAGE)
