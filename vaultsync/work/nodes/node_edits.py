"""What a change does to a node's note. Nothing is written here."""

import re
import unicodedata
from collections.abc import Sequence

from vaultsync import limits
from vaultsync.errors import VaultError, suggestion
from vaultsync.index.entity_names import FOLDER_PAGES
from vaultsync.notes.encoding import one_line
from vaultsync.notes.frontmatter import read_frontmatter, scalars
from vaultsync.notes.inert import note_link
from vaultsync.notes.node_links import PARENT_KEYS
from vaultsync.privacy.audience import Audience, shared_audience
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.note_fields import Fields, with_fields
from vaultsync.settings.config import Layout, Settings
from vaultsync.work.decisions import DECISION
from vaultsync.work.drafts import DRAFT
from vaultsync.work.items import read_items
from vaultsync.work.nodes.node import BRIEF_DAYS, TYPES, Hierarchy, Node, NodeFinder, read_nodes
from vaultsync.work.tasks.task import read_with_files
from vaultsync.work.workers import RUN

_UNFIT = re.compile(r'[/\\@#$<>^:|\[\]{}*?"`%]|\.(?=\w+$)')
_LONGEST_NAME = 200


def checked_type(kind: str) -> str:
    if (word := kind.strip().lower()) not in TYPES:
        hint = suggestion(word, TYPES)
        raise VaultError(f"A node cannot be of type {kind[:40]!r}. {hint}Use area or project.")
    return word


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", one_line(name))
    if not re.search(r"[^\W_]", name) or len(name) > _LONGEST_NAME:
        raise VaultError(f"{name[:80]!r} cannot name a node. Give a word or a few, such as Home.")
    return name


def path_for(name: str, kind: str, layout: Layout, number: int) -> str:
    stem = " ".join(_UNFIT.sub(" ", name).split()).strip(". ")
    stem = stem.encode()[: limits.NAME_BYTES].decode(errors="ignore").strip()
    number += stem.lower() in FOLDER_PAGES
    folder = layout.areas if kind == "area" else layout.projects
    return f"{folder}/{stem}{f' {number}' if number > 1 else ''}.md"


def brief_fields(brief: str) -> Fields:
    """`now` asks for one brief, and leaves how often they come as it is."""
    word, choices = brief.strip().lower(), ("now", *BRIEF_DAYS, "off")
    if word and word not in choices:
        hint = suggestion(word, choices)
        raise VaultError(f"A brief cannot be {brief[:40]!r}. {hint}Use {', '.join(choices)}.")
    return {"refresh": True} if word == "now" else {"brief": word if word in BRIEF_DAYS else None}


def require_no_cycle(nodes: Sequence[Node], node: Node, parent: Node, is_owner: bool) -> None:
    """`nodes` are all of them, since a cycle may run through one that the caller cannot see."""
    if node.path == parent.path:
        raise VaultError(f"{node.name} cannot lie under itself. Name another area.")
    if way := Hierarchy(nodes).way_up(parent.path, node.path):
        names = " > ".join(it.name for it in reversed(way) if is_owner or not it.private)
        raise VaultError(
            f"{parent.name} lies under {node.name} ({names}), so that would form a cycle. "
            "Take a link out first, with `vaultsync node unlink`."
        )


def without_parent(text: str, node: Node, parent: Node, finder: NodeFinder) -> str:
    """Other values stay as they were typed, and in a list of lines so do their comments."""
    for key in PARENT_KEYS:
        fields = [it for it in read_frontmatter(text).fields if it.key.lower() == key]
        values = [value for field in fields for value in scalars(field.value)]
        kept = [it for value in values for it in _kept(value, node, parent, finder)]
        if kept != values:
            lines = text.split("\n")
            span = range(fields[0].line, fields[0].end_line)
            fewer = ("\n".join([*lines[:at], *lines[at + 1 :]]) for at in span)
            fitting = (it for it in fewer if kept and read_frontmatter(it).texts(key) == kept)
            text = next(fitting, "") or with_fields(text, {key: kept})
    return text


def _kept(value: str, node: Node, parent: Node, finder: NodeFinder) -> list[str]:
    named = finder.named_in(value, node.path)
    if all(not found or found.path != parent.path for _, found in named):
        return [value]
    others = ((link, found) for link, found in named if not found or found.path != parent.path)
    return [note_link(it.path, it.name) if it else f"[[{link.target}]]" for link, it in others]


def unmarked_under(node: Node, cache: NoteCache, settings: Settings) -> list[str]:
    """The notes under it that `shared` can read: nodes with no other way up, and their work."""
    owner, shared = Audience.named("owner", settings), shared_audience(settings)
    nodes, hidden = read_nodes(cache, settings, owner), {node.path}
    private = {it.path for it in nodes if it.private}
    while more := {
        it.path
        for it in nodes
        if it.path not in hidden
        and hidden & set(it.parents)
        and set(it.parents) <= hidden | private
    }:
        hidden |= more
    items = (
        it for kind in (RUN, DRAFT, DECISION) for it in read_items(kind, cache, settings, owner)
    )
    work = [(task.node, file) for task, file in read_with_files(cache, settings, owner)]
    work += [(item.node, file) for item, file in items]
    notes = [file.path for above, file in work if above in hidden and file.is_for(shared)]
    return [*sorted(hidden - private - {node.path}), *notes]
