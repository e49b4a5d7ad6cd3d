"""The map of the nodes, as a tree and as Mermaid."""

from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync.index import graph_export
from vaultsync.notes.inert import display_text
from vaultsync.work.nodes.node import Hierarchy, Node


@dataclass(frozen=True)
class Map:
    nodes: list[Node]
    tree: str
    mermaid: str


def draw(nodes: Sequence[Node]) -> Map:
    hierarchy = Hierarchy(nodes)
    boxes = [graph_export.Node(node.path, _label(node), node.type, node.path) for node in nodes]
    pairs = ((parent, path) for path, parents in hierarchy.parents.items() for parent in parents)
    arrows = [graph_export.Edge(parent, path, "links to") for parent, path in pairs]
    return Map([*nodes], _tree(hierarchy), graph_export.GraphData(boxes, arrows).mermaid())


def _label(node: Node) -> str:
    marks = [f"room {node.room}"] * bool(node.room) + ["archived"] * node.archived
    return f"{node.name} ({', '.join(marks)})" if marks else node.name


def _tree(hierarchy: Hierarchy) -> str:
    """A node with two parents is drawn out under the first, so the tree has a line per link."""
    lines, drawn = [], set()
    todo = [(path, "", "") for path in reversed(hierarchy.tops())]
    while todo:
        path, branch, indent = todo.pop()
        node = hierarchy.nodes[path]
        if path in drawn:
            lines.append(f"{branch}{node.name} (see above)")
            continue
        drawn.add(path)
        lines.append(
            f"{branch}{_label(node)}{f': {display_text(node.stands)}' if node.stands else ''}"
        )
        for later, child in enumerate(reversed(hierarchy.children[path])):
            marks = ("├── ", "│   ") if later else ("└── ", "    ")
            todo.append((child, indent + marks[0], indent + marks[1]))
    return "\n".join(lines)
