"""Checks a change to a node, and works out what it does to the notes. Nothing is written here."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import count

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.index.scan import scan
from vaultsync.index.view import FOLDER_PAGES
from vaultsync.notes.edit import add_to_field
from vaultsync.notes.encoding import one_line
from vaultsync.notes.frontmatter import read_frontmatter, scalars
from vaultsync.notes.inert import note_link
from vaultsync.notes.node_links import PARENT_KEYS
from vaultsync.notes.parse import is_marked_private
from vaultsync.privacy.audience import path_key, shared_audience
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call, as_owner
from vaultsync.session.note_fields import Fields, with_fields
from vaultsync.work.decisions import DECISION
from vaultsync.work.drafts import DRAFT
from vaultsync.work.items import checked_choice, read_items, require_shareable, room_name
from vaultsync.work.nodes.node import BRIEF_DAYS, Hierarchy, Node, NodeFinder, read_nodes
from vaultsync.work.tasks.task_records import read_task_files
from vaultsync.work.workers import RUN

_UNFIT_FOR_PATHS = re.compile(r'[/\\@#$<>^:|\[\]{}*?"`%]|\.(?=\w+$)')
_LONGEST_NAME = 200


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", one_line(name))
    if not re.search(r"[^\W_]", name) or len(name) > _LONGEST_NAME:
        raise VaultError(f"{name[:80]!r} cannot name a node. Give a word or a few, such as Home.")
    return name


def free_path(call: Call, name: str, type: str) -> str:
    """Returns a path that no note has in any case, since some file systems ignore case."""
    folder = call.settings.layout.areas if type == "area" else call.settings.layout.projects
    stem = " ".join(_UNFIT_FOR_PATHS.sub(" ", name).split()).strip(". ")
    stem = stem.encode()[: limits.NAME_BYTES].decode(errors="ignore").strip()
    taken = set(map(path_key, scan(call.session.repo.root / folder, ()).stamps))
    numbers = count(2 if stem.lower() in FOLDER_PAGES else 1)
    names = (f"{stem} {number}.md" if number > 1 else f"{stem}.md" for number in numbers)
    return next(f"{folder}/{name}" for name in names if path_key(name) not in taken)


def checked_details(call: Call, room: str | None, stands: str | None, brief: str | None) -> Fields:
    """Returns the frontmatter to set. None leaves a value as it is, and "" takes it out."""
    require_shareable(call, is_marked_private(stands))
    fields: dict[str, str | bool | None] = {}
    if room is not None:
        fields["room"] = room_name(call, room)
    if stands is not None:
        screener = Screener(call)
        fields["stands"] = screener.marked(screener.line("line", stands))
    if brief is not None:
        word = brief.strip() and checked_choice("brief setting", brief, ("now", *BRIEF_DAYS, "off"))
        # `now` asks for one brief, and does not change how often they come.
        if word == "now":
            fields["refresh"] = True
        else:
            fields["brief"] = word if word in BRIEF_DAYS else None
    return fields


def require_no_cycle(call: Call, node: Node, parent: Node) -> None:
    if node.path == parent.path:
        raise VaultError(f"{node.name} cannot lie under itself. Name another area.")
    # A cycle may run through a node that the caller cannot see.
    if way := Hierarchy(read_nodes(as_owner(call))).way_up(parent.path, node.path):
        names = (step.name for step in reversed(way) if call.audience.is_owner or not step.private)
        raise VaultError(
            f"{parent.name} lies under {node.name} ({' > '.join(names)}), so that would form a "
            "cycle. Take a link out first, with `vaultsync node unlink`."
        )


def with_parent(text: str, parent: Node) -> str:
    keys = (field.key for field in read_frontmatter(text).fields)
    key = next((key for key in keys if key.lower() == PARENT_KEYS[0]), PARENT_KEYS[0])
    return add_to_field(text, key, note_link(parent.path, parent.name))


def without_parent(text: str, node: Node, parent: Node, all_nodes: Sequence[Node]) -> str:
    """The other values stay as they were typed. In a list of lines, so do their comments."""
    finder = NodeFinder(all_nodes)

    def without_link(value: str) -> list[str]:
        links = list(finder.named_in([value], node.path))
        others = [(link, other) for link, other in links if not other or other.path != parent.path]
        if others == links:
            return [value]
        return [note_link(n.path, n.name) if n else f"[[{link.target}]]" for link, n in others]

    for key in PARENT_KEYS:
        fields = [field for field in read_frontmatter(text).fields if field.key.lower() == key]
        values = [value for field in fields for value in scalars(field.value)]
        kept = [rest for value in values for rest in without_link(value)]
        if kept != values:
            lines = text.split("\n")
            span = range(fields[0].line, fields[0].end_line)
            one_line_less = ("\n".join([*lines[:at], *lines[at + 1 :]]) for at in span)
            exact = (new for new in one_line_less if read_frontmatter(new).texts(key) == kept)
            text = (kept and next(exact, "")) or with_fields(text, {key: kept})
    return text


def unarchived(text: str) -> str:
    fields: dict[str, str | None] = {"archived": None}
    for key in ("state", "status"):
        if any(word.strip().lower() == "archived" for word in read_frontmatter(text).texts(key)):
            fields[key] = "active"
    return with_fields(text, fields)


def paths_to_make_private(call: Call, node: Node) -> list[str]:
    """Returns the shared notes that become private with a node: the nodes below it that have no
    other shared parent, and the tasks, runs, drafts and decisions of all those."""
    call, shared = as_owner(call), shared_audience(call.settings)
    nodes, hidden = read_nodes(call), {node.path}
    private = {other.path for other in nodes if other.private}
    while children := {
        child.path
        for child in nodes
        if child.path not in hidden
        and hidden & set(child.parents)
        and set(child.parents) <= hidden | private
    }:
        hidden |= children
    work = [(task.node, file) for task, file in read_task_files(call).items()]
    for kind in (RUN, DRAFT, DECISION):
        work += ((item.node, file) for item, file in read_items(call, kind))
    notes = [file.path for above, file in work if above in hidden and file.is_for(shared)]
    return [*sorted(hidden - private - {node.path}), *notes]
