"""What becomes private with a node."""

from vaultsync.audience import Audience
from vaultsync.config import Settings
from vaultsync.work.cards import Cards
from vaultsync.work.decisions import DECISION
from vaultsync.work.drafts import DRAFT
from vaultsync.work.fields import shared_audience
from vaultsync.work.items import read_items
from vaultsync.work.nodes import Node, read_nodes
from vaultsync.work.runs import RUN
from vaultsync.work.tasks.reading import read_with_cards


def unmarked_under(node: Node, cards: Cards, settings: Settings) -> list[str]:
    """The notes under it that `shared` can read: nodes with no other way up, and their work."""
    owner, shared = Audience.named("owner", settings), shared_audience(settings)
    nodes, hidden = read_nodes(cards, settings, owner), {node.path}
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
        it for kind in (RUN, DRAFT, DECISION) for it in read_items(kind, cards, settings, owner)
    )
    work = [(task.node, card) for task, card in read_with_cards(cards, settings, owner)]
    work += [(item.node, card) for item, card in items]
    notes = [card.path for above, card in work if above in hidden and card.is_for(shared)]
    return [*sorted(hidden - private - {node.path}), *notes]
