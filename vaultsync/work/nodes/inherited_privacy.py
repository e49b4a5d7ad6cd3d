"""What becomes private with a node."""

from vaultsync.privacy.audience import Audience, shared_audience
from vaultsync.session.note_cache import NoteCache
from vaultsync.settings.config import Settings
from vaultsync.work.decisions.decision_note import DECISION
from vaultsync.work.drafts.model import DRAFT
from vaultsync.work.items import read_items
from vaultsync.work.nodes import Node, read_nodes
from vaultsync.work.tasks.reading import read_with_files
from vaultsync.work.workers.runs import RUN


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
