"""Which units stay, under which parent and in which order."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from vaultsync.merge.conflict_tags import is_conflict
from vaultsync.merge.joined_units import Node, Nodes, survives
from vaultsync.merge.outline import Unit
from vaultsync.merge.three_way import merge_order, unmoved
from vaultsync.merge.unit_matching import timestamp


def arrange(nodes: Nodes, root: Node) -> Iterator[tuple[Node, Node]]:
    """Each node that stays with its parent, in the order of the merged text."""
    parents = _parents(nodes, root)
    children: dict[Node, list[Node]] = defaultdict(list)
    for node, parent in parents.items():
        children[parent].append(node)
    stack = [root]
    while stack:
        node = stack.pop()
        if node is not root:
            yield node, parents[node]
        if node in children:
            stack += reversed(_ordered(node, children[node], nodes))


def placed_by(node: Node, nodes: Nodes) -> Unit:
    """The version whose parent counts: the one that moved, or of two the one further down."""
    if not (node.first and node.second and node.first.parent and node.second.parent):
        return node.unit
    one, other = nodes[node.first.parent], nodes[node.second.parent]
    if node.base and node.base.parent:
        tagged = [unit for unit in node.sides if unit.parent and is_conflict(unit.parent.text)]
        are_rivals = all(any(is_conflict(u.text) for u in x.sides) for x in (one, other))
        if len(tagged) == 1 and are_rivals and not is_conflict(node.base.parent.text):
            # An earlier merge chose which version of the parent has the children.
            return tagged[0]
        return node.second if one is nodes[node.base.parent] is not other else node.first
    return node.second if node.second.parent.level > node.first.parent.level else node.first


def _parents(nodes: Nodes, root: Node) -> dict[Node, Node]:
    """A deleted heading or item comes back if something that stays is under it."""
    parents: dict[Node, Node] = {}
    followers = _resectioned(nodes) | _followers(nodes)
    for start in filter(survives, dict.fromkeys(nodes.values())):
        path: dict[Node, Node] = {}
        node = start
        while node is not root and node not in parents:
            if node in path:
                # Each side put one under the other.
                path[node] = _section_outside(node, path, parents, nodes) or root
                break
            parent = placed_by(node, nodes).parent
            assert parent
            path[node] = followers.get(node) or nodes[parent]
            node = path[node]
        parents |= path
    return parents


def _section_outside(
    node: Node, path: dict[Node, Node], parents: dict[Node, Node], nodes: Nodes
) -> Node | None:
    above = node.unit.parent
    while above and (nodes[above] in path or nodes[above] not in parents):
        above = above.parent
    return nodes[above] if above else None


def _resectioned(nodes: Nodes) -> dict[Node, Node]:
    """A new unit stays after its neighbour, if the other side put those around it elsewhere.

    That happens when a heading is typed into a section, or deleted from above its text.
    """
    followers: dict[Node, Node] = {}
    for section, node in nodes.items():
        if section is node.base or not node.base or section.kind not in ("root", "heading"):
            continue
        other = attrgetter("second" if section is node.first else "first")
        runs = [list(run) for _, run in groupby(_children(section, nodes), _is_one_sided)]
        for above, run, below in zip(runs, runs[1:], [*runs[2:], []], strict=False):
            lead, after = other(above[-1]), other(below[0]) if below else None
            if not lead or nodes[lead.parent] is node or not above[-1].base:
                continue
            if not other(node) or (after and after.parent is lead.parent):
                fitting = (x for x in run if bool(x.unit.level) == bool(lead.level))
                followers |= dict.fromkeys(fitting, above[-1])
    return followers


def _is_one_sided(node: Node) -> bool:
    return not node.base and len(node.sides) == 1


def _followers(nodes: Nodes) -> dict[Node, Node]:
    """A line added to a paragraph goes with it, if the other side moved the paragraph."""
    followers: dict[Node, Node] = {}
    moved: dict[tuple[Unit, bool], set[Node]] = {}
    for unit, node in nodes.items():
        if not (unit.lead and unit.lead is not unit and unit.before and _is_one_sided(node)):
            continue
        above = nodes[unit.before]
        if above in followers:
            followers[node] = followers[above]
        elif above.base and len(above.sides) > 1 and (old_parent := above.base.parent):
            is_first = node.first is unit
            if (key := (old_parent, is_first)) not in moved:
                other = nodes[old_parent].second if is_first else nodes[old_parent].first
                old, new = (_children(version, nodes) for version in (old_parent, other))
                moved[key] = set(old) - unmoved(old, new)
            if {above, nodes[unit.lead]} <= moved[key]:
                followers[node] = above
    return followers


def _children(unit: Unit | None, nodes: Nodes) -> list[Node]:
    return [nodes[child] for child in unit.children] if unit else []


def _ordered(parent: Node, members: list[Node], nodes: Nodes) -> list[Node]:
    if len(members) == 1:
        return members
    versions = (_children(unit, nodes) for unit in (parent.base, parent.first, parent.second))
    base, first, second = versions
    wanted = set(members)
    order = dict.fromkeys([*merge_order(base, first, second, _joined), *members])
    # Whatever came after a heading would fall into its section.
    return sorted((node for node in order if node in wanted), key=lambda n: -(n.unit.level or 7))


def _joined(first: list[Node], second: list[Node]) -> list[Node]:
    """Dated items interleave by time. Other runs stay whole, next to what they carry on."""
    if all(node.unit.kind == "item" and timestamp(node.unit) for node in first + second):
        one, other = sorted((first, second), key=lambda run: run[0].unit.key)
        return list(heapq.merge(one, other, key=lambda node: timestamp(node.unit)))
    one, other = sorted((first, second), key=_rank)
    return one + other


def _rank(run: list[Node]) -> tuple[int, str]:
    head, tail = run[0].unit, run[-1].unit
    above, below = head.before, tail.after
    carries_on = bool(above and not head.gap) and (
        head.kind == (above and above.kind) or (head.in_list and head.kind == "line")
    )
    leads_in = bool(below and not below.gap and below.kind == tail.kind)
    is_rival = bool(above and is_conflict(above.text) and is_conflict(head.text))
    return leads_in - carries_on - (carries_on and head.kind == "line") - 3 * is_rival, head.key
