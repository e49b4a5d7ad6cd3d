"""Notes to nodes. Whatever a hand has typed gives a node, and at worst a line in `status`."""

from collections.abc import Iterator
from dataclasses import replace

from vaultsync.audience import Audience, path_key
from vaultsync.config import Settings
from vaultsync.errors import Problem
from vaultsync.index.roster import ENTITY_TYPES, FOLDER_PAGES
from vaultsync.index.scan import is_excluded
from vaultsync.notes.inert import one_line
from vaultsync.notes.links import Link, name_of, readable
from vaultsync.notes.nodes import PARENT_KEYS
from vaultsync.work.cards import Card, Cards
from vaultsync.work.fields import is_set, line_of, place_of, shared_audience, word_of
from vaultsync.work.nodes.node import BRIEF_DAYS, TYPES, Node, NodeFinder
from vaultsync.work.nodes.web import cycles

_OTHER_KINDS = (*ENTITY_TYPES, "meeting", "guide", "task", "run", "draft", "decision", "room")


def read_nodes(cards: Cards, settings: Settings, audience: Audience) -> list[Node]:
    """Areas, then projects, by name, with the archived ones."""
    found = _read(cards, settings, audience)
    finder = NodeFinder([node for node, _ in found])

    def parents(card: Card) -> tuple[str, ...]:
        named = (node for _, node in _above(card, finder, audience) if node)
        return tuple(dict.fromkeys(it.path for it in named if audience.is_owner or not it.private))

    nodes = (replace(node, parents=parents(card)) for node, card in found)
    seen = (node for node in nodes if audience.is_owner or not node.private)
    return sorted(seen, key=lambda node: (node.type, path_key(node.name), node.path))


def _read(cards: Cards, settings: Settings, audience: Audience) -> list[tuple[Node, Card]]:
    """With the private ones, so that a link to one is never taken for a link to its namesake."""
    layout, shared = settings.layout, shared_audience(settings)
    found: dict[str, tuple[Node, Card]] = {}
    for usual, folder in (("area", layout.areas), ("project", layout.projects)):
        for card in cards.under(folder):
            kind = _type_of(card, card.path[len(folder) + 1 :], usual)
            if kind and not is_excluded(card.path, settings.exclude):
                found.setdefault(card.path, (_node_of(card, kind, audience, shared), card))
    return list(found.values())


def _type_of(card: Card, inside: str, usual: str) -> str | None:
    """Projects/Atlas/ holds notes on Atlas, of which only its front page is the node."""
    for stated in card.note.frontmatter.texts("type"):
        if (kind := stated.strip().lower().removesuffix("s")) in (*TYPES, *_OTHER_KINDS):
            return kind if kind in TYPES else None
    *folders, _ = path_key(inside).split("/")
    name = path_key(name_of(inside))
    if not folders:
        return None if name in FOLDER_PAGES else usual
    return usual if len(folders) == 1 and name in (folders[0], *FOLDER_PAGES) else None


def _node_of(card: Card, kind: str, audience: Audience, shared: Audience) -> Node:
    note, stem = card.note, name_of(card.path)
    if stem.lower() in FOLDER_PAGES:
        stem = card.path.split("/")[-2]
    hidden = {k.lower() for it in note.entries if it.private for k, _ in it.attributes}
    is_untitled = note.title.lower() in FOLDER_PAGES or (
        not audience.is_owner and hidden & {"title", "displayname"}
    )
    name = stem if is_untitled else one_line(note.title)
    aliases = note.aliases if audience.is_owner or not hidden & {"alias", "aliases"} else ()
    brief = word_of(card, "brief", audience)
    states = {word_of(card, key, audience) for key in ("state", "status")}
    return Node(
        name=name,
        type=kind,
        path=card.path,
        room=room_of(card, "room", audience),
        stands=line_of(card, "stands", audience),
        archived=is_set(card, "archived", audience) or "archived" in states,
        private=not card.is_for(shared),
        brief="daily" if brief in ("true", "yes", "on") else brief if brief in BRIEF_DAYS else None,
        refresh=is_set(card, "refresh", audience) or brief == "now",
        aliases=tuple(dict.fromkeys(it for it in (stem, *aliases) if it != name)),
    )


def room_of(card: Card, key: str, audience: Audience) -> str | None:
    """`garden`, `#garden` and `[[Rooms/garden]]` are one room."""
    return readable(one_line(card.value(key, audience))).lstrip("#").strip() or None


def _above(card: Card, finder: NodeFinder, audience: Audience) -> list[tuple[Link, Node | None]]:
    values = (value for key in PARENT_KEYS for value in card.values(key, audience))
    return [pair for value in values for pair in finder.named_in(value, card.path)]


def problems(cards: Cards, settings: Settings, audience: Audience) -> Iterator[Problem]:
    found = _read(cards, settings, audience)
    finder, card_of = NodeFinder([it for it, _ in found]), {it.path: card for it, card in found}
    nodes = read_nodes(cards, settings, audience)
    for way in cycles(nodes) if settings.rules.nodes != "off" else ():
        names = " > ".join(node.name for node in reversed(way))
        remedy = "Take one link out with `vaultsync node unlink`."
        path, line = way[0].path, place_of(card_of[way[0].path], "areas")
        yield Problem("nodes", f"These nodes form a cycle: {names}.", remedy, path, line, "warning")
    for card in (card_of[node.path] for node in nodes):
        # `area: work` is also how many people label a note, with no node in mind.
        named = (it for v in card.values("areas", audience) for it in finder.named_in(v, card.path))
        if audience.is_owner and any(node is None for _, node in named):
            message, remedy = "`areas` names a note that is no node.", "Mend or remove that link."
            yield Problem("nodes", message, remedy, card.path, place_of(card, "areas"), "warning")
        known = (*BRIEF_DAYS, "now", "true", "yes", "on")
        if is_set(card, "brief", audience) and word_of(card, "brief", audience) not in known:
            message, remedy = "`brief` is not understood.", "Use daily, weekly, monthly or off."
            yield Problem("nodes", message, remedy, card.path, place_of(card, "brief"), "warning")
