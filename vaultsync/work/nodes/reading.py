"""Notes to nodes. Whatever a hand has typed gives a node, and at worst a line in `status`."""

from collections.abc import Iterator
from dataclasses import replace

from vaultsync.errors import Problem
from vaultsync.index.entity_names import ENTITY_TYPES, FOLDER_PAGES
from vaultsync.index.scan import is_excluded
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import Link, name_of, readable
from vaultsync.notes.node_links import PARENT_KEYS
from vaultsync.privacy.audience import Audience, path_key, shared_audience
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.session.note_fields import is_set, line_of, place_of, word_of
from vaultsync.settings.config import Settings
from vaultsync.work.nodes.node import BRIEF_DAYS, TYPES, Node, NodeFinder
from vaultsync.work.nodes.web import cycles

_OTHER_KINDS = (*ENTITY_TYPES, "meeting", "guide", "task", "run", "draft", "decision", "room")


def read_nodes(cache: NoteCache, settings: Settings, audience: Audience) -> list[Node]:
    """Areas, then projects, by name, with the archived ones."""
    found = _read(cache, settings, audience)
    finder = NodeFinder([node for node, _ in found])

    def parents(file: NoteFile) -> tuple[str, ...]:
        named = (node for _, node in _above(file, finder, audience) if node)
        return tuple(dict.fromkeys(it.path for it in named if audience.is_owner or not it.private))

    nodes = (replace(node, parents=parents(file)) for node, file in found)
    seen = (node for node in nodes if audience.is_owner or not node.private)
    return sorted(seen, key=lambda node: (node.type, path_key(node.name), node.path))


def _read(cache: NoteCache, settings: Settings, audience: Audience) -> list[tuple[Node, NoteFile]]:
    """With the private ones, so that a link to one is never taken for a link to its namesake."""
    layout, shared = settings.layout, shared_audience(settings)
    found: dict[str, tuple[Node, NoteFile]] = {}
    for usual, folder in (("area", layout.areas), ("project", layout.projects)):
        for file in cache.under(folder):
            kind = _type_of(file, file.path[len(folder) + 1 :], usual)
            if kind and not is_excluded(file.path, settings.exclude):
                found.setdefault(file.path, (_node_of(file, kind, audience, shared), file))
    return list(found.values())


def _type_of(file: NoteFile, inside: str, usual: str) -> str | None:
    """Projects/Atlas/ holds notes on Atlas, of which only its front page is the node."""
    for stated in file.note.frontmatter.texts("type"):
        if (kind := stated.strip().lower().removesuffix("s")) in (*TYPES, *_OTHER_KINDS):
            return kind if kind in TYPES else None
    *folders, _ = path_key(inside).split("/")
    name = path_key(name_of(inside))
    if not folders:
        return None if name in FOLDER_PAGES else usual
    return usual if len(folders) == 1 and name in (folders[0], *FOLDER_PAGES) else None


def _node_of(file: NoteFile, kind: str, audience: Audience, shared: Audience) -> Node:
    note, stem = file.note, name_of(file.path)
    if stem.lower() in FOLDER_PAGES:
        stem = file.path.split("/")[-2]
    hidden = {k.lower() for it in note.entries if it.private for k, _ in it.attributes}
    is_untitled = note.title.lower() in FOLDER_PAGES or (
        not audience.is_owner and hidden & {"title", "displayname"}
    )
    name = stem if is_untitled else one_line(note.title)
    aliases = note.aliases if audience.is_owner or not hidden & {"alias", "aliases"} else ()
    brief = word_of(file, "brief", audience)
    states = {word_of(file, key, audience) for key in ("state", "status")}
    return Node(
        name=name,
        type=kind,
        path=file.path,
        room=room_of(file, "room", audience),
        stands=line_of(file, "stands", audience),
        archived=is_set(file, "archived", audience) or "archived" in states,
        private=not file.is_for(shared),
        brief="daily" if brief in ("true", "yes", "on") else brief if brief in BRIEF_DAYS else None,
        refresh=is_set(file, "refresh", audience) or brief == "now",
        aliases=tuple(dict.fromkeys(it for it in (stem, *aliases) if it != name)),
    )


def room_of(file: NoteFile, key: str, audience: Audience) -> str | None:
    """`garden`, `#garden` and `[[Rooms/garden]]` are one room."""
    return readable(one_line(file.value(key, audience))).lstrip("#").strip() or None


def _above(
    file: NoteFile, finder: NodeFinder, audience: Audience
) -> list[tuple[Link, Node | None]]:
    values = (value for key in PARENT_KEYS for value in file.values(key, audience))
    return [pair for value in values for pair in finder.named_in(value, file.path)]


def problems(cache: NoteCache, settings: Settings, audience: Audience) -> Iterator[Problem]:
    found = _read(cache, settings, audience)
    finder, card_of = NodeFinder([it for it, _ in found]), {it.path: file for it, file in found}
    nodes = read_nodes(cache, settings, audience)
    for way in cycles(nodes) if settings.rules.nodes != "off" else ():
        names = " > ".join(node.name for node in reversed(way))
        remedy = "Take one link out with `vaultsync node unlink`."
        path, line = way[0].path, place_of(card_of[way[0].path], "areas")
        yield Problem("nodes", f"These nodes form a cycle: {names}.", remedy, path, line, "warning")
    for file in (card_of[node.path] for node in nodes):
        # `area: work` is also how many people label a note, with no node in mind.
        named = (it for v in file.values("areas", audience) for it in finder.named_in(v, file.path))
        if audience.is_owner and any(node is None for _, node in named):
            message, remedy = "`areas` names a note that is no node.", "Mend or remove that link."
            yield Problem("nodes", message, remedy, file.path, place_of(file, "areas"), "warning")
        known = (*BRIEF_DAYS, "now", "true", "yes", "on")
        if is_set(file, "brief", audience) and word_of(file, "brief", audience) not in known:
            message, remedy = "`brief` is not understood.", "Use daily, weekly, monthly or off."
            yield Problem("nodes", message, remedy, file.path, place_of(file, "brief"), "warning")
