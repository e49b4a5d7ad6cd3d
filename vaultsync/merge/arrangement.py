"""Decides which units stay after a merge, under which parent and in which order."""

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
    """Yields each node that stays, and its parent, in the order of the merged text."""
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


def placing_version(node: Node, nodes: Nodes) -> Unit:
    """The version that decides the node's parent: the one that moved, or else the deeper one."""
    if not (node.first and node.second and node.first.parent and node.second.parent):
        return node.unit
    left, right = nodes[node.first.parent], nodes[node.second.parent]
    if node.base and node.base.parent:
        tagged = [unit for unit in node.sides if unit.parent and is_conflict(unit.parent.text)]
        both_conflict = all(any(is_conflict(u.text) for u in x.sides) for x in (left, right))
        if len(tagged) == 1 and both_conflict and not is_conflict(node.base.parent.text):
            # An earlier merge chose which version of the parent has the children.
            return tagged[0]
        return node.second if left is nodes[node.base.parent] is not right else node.first
    return node.second if node.second.parent.level > node.first.parent.level else node.first


def _parents(nodes: Nodes, root: Node) -> dict[Node, Node]:
    """Each node's parent. A deleted heading or item comes back if a node under it stays."""
    parents: dict[Node, Node] = {}
    followers = _section_followers(nodes) | _paragraph_followers(nodes)
    for start in filter(survives, dict.fromkeys(nodes.values())):
        path: dict[Node, Node] = {}
        node = start
        while node is not root and node not in parents:
            if node in path:
                # This is a cycle: each side put one of two items under the other.
                path[node] = _section_outside(node, path, parents, nodes) or root
                break
            parent = placing_version(node, nodes).parent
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


def _section_followers(nodes: Nodes) -> dict[Node, Node]:
    """A new unit stays after its neighbour, if the other side put those around it elsewhere.

    That happens when a heading is typed into a section, or deleted from above its text.
    """
    followers: dict[Node, Node] = {}
    for section, node in nodes.items():
        if section is node.base or not node.base or section.kind not in ("root", "heading"):
            continue
        on_other_side = attrgetter("second" if section is node.first else "first")
        runs = [list(run) for _, run in groupby(_children(section, nodes), _is_one_sided)]
        for above, run, below in zip(runs, runs[1:], [*runs[2:], []], strict=False):
            lead, after = on_other_side(above[-1]), on_other_side(below[0]) if below else None
            if not lead or nodes[lead.parent] is node or not above[-1].base:
                continue
            if not on_other_side(node) or (after and after.parent is lead.parent):
                fitting = (x for x in run if bool(x.unit.level) == bool(lead.level))
                followers |= dict.fromkeys(fitting, above[-1])
    return followers


def _is_one_sided(node: Node) -> bool:
    return not node.base and len(node.sides) == 1


def _paragraph_followers(nodes: Nodes) -> dict[Node, Node]:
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
    versions = (parent.base, parent.first, parent.second)
    base, first, second = (_children(unit, nodes) for unit in versions)
    wanted = set(members)
    order = dict.fromkeys([*merge_order(base, first, second, _joined), *members])
    # Headings go last, the deepest first: what came after one would fall into its section.
    return sorted((node for node in order if node in wanted), key=lambda n: -(n.unit.level or 7))


def _joined(first: list[Node], second: list[Node]) -> list[Node]:
    """Orders two runs that the sides added at one place. Dated items interleave by time."""
    if all(node.unit.kind == "item" and timestamp(node.unit) for node in first + second):
        runs = sorted((first, second), key=lambda run: run[0].unit.key)
        return list(heapq.merge(*runs, key=lambda node: timestamp(node.unit)))
    upper, lower = sorted((first, second), key=_rank)
    return upper + lower


def _rank(run: list[Node]) -> tuple[int, str]:
    """A run that continues the text above goes first; one that leads into the text below, last."""
    head, tail = run[0].unit, run[-1].unit
    above, below = head.before, tail.after
    continues = bool(above and not head.gap) and (
        head.kind == (above and above.kind) or (head.in_list and head.kind == "line")
    )
    leads_in = bool(below and not below.gap and below.kind == tail.kind)
    joins_conflict = bool(above and is_conflict(above.text) and is_conflict(head.text))
    return leads_in - continues - (continues and head.kind == "line") - 3 * joins_conflict, head.key
