"""Merges the text below the frontmatter, and writes it out with its indentation and gaps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from vaultsync.merge.arrangement import arrange, placing_version
from vaultsync.merge.conflict_tags import (
    CONFLICT,
    PRIVATE,
    is_conflict,
    split_block_id,
    with_number,
    with_tag,
    without_conflict_tag,
)
from vaultsync.merge.joined_units import Node, Nodes, join_outlines, merged_texts
from vaultsync.merge.outline import Outline, Unit, indent, key_of, read_outline
from vaultsync.merge.three_way import both_changed, pick_changed
from vaultsync.merge.version_groups import group_versions, grouped_by_words, tagged_runs
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.parse import parse_note

Gap = tuple[str, ...]


@dataclass(slots=True)
class _Piece:
    """One unit of the merged text, with the blank lines above it."""

    node: Node
    parent: Node
    gap: Gap
    text: str


def merge_body(
    base: list[str], first: list[str], second: list[str], *, unknown_base: bool
) -> list[str]:
    if not both_changed(base, first, second):
        return pick_changed(base, first, second)
    old, left, right = map(read_outline, (base, first, second))
    private = _private_units(first, left) | _private_units(second, right)
    ever_private = private | _private_units(base, old)
    nodes = join_outlines(old, left, right, ever_private, unknown_base=unknown_base)
    pieces = list(_pieces(nodes, nodes[old.root]))
    _close_fences(pieces)
    _drop_repeated_block_ids(pieces)
    _keep_private(pieces, private)
    _number_conflicts(pieces, nodes, (left, right))
    return [*_lines(pieces), *pick_changed(old.tail, left.tail, right.tail)]


def _lines(pieces: list[_Piece]) -> list[str]:
    return [line for piece in pieces for line in (*piece.gap, *piece.text.split("\n"))]


def _pieces(nodes: Nodes, root: Node) -> Iterator[_Piece]:
    prefixes = {root: ""}
    above = root
    for node, parent in arrange(nodes, root):
        gap = _gap_between(above, node, nodes)
        source = placing_version(node, nodes)
        prefix = _prefix(node, source, nodes)
        was, now = _margins(source, parent, prefixes[parent])
        if source.kind == "item" and not node.base and source.parent:
            was, now = _sibling_margins(source, nodes, prefixes) or (was, now)
        prefixes[node] = _shifted(prefix, was, now)
        for text in _without_known_row(node, merged_texts(node)):
            space = " " if prefix[-1:].strip() and text[:1].strip() else ""
            yield _Piece(node, parent, gap, _shifted(prefix + space + text, was, now))
            gap = _gap_between_versions(source)
        above = node


def _without_known_row(node: Node, versions: list[str]) -> list[str]:
    """A table header that lost becomes a row, unless an earlier merge has added that row."""
    if node.unit.kind != "table" or len(versions) == 1:
        return versions
    rows = {row.key for unit in node.sides for row in unit.children}
    return versions[:1] if key_of("row", versions[1].lstrip()) in rows else versions


def _prefix(node: Node, source: Unit, nodes: Nodes) -> str:
    """Indentation belongs to the side that placed the unit; the bullet merges on its own."""
    if not (node.base and node.first and node.second):
        return source.prefix
    versions = (node.base, node.first, node.second)
    bullet = pick_changed(*(unit.prefix.lstrip(" \t") for unit in versions))
    if len({unit.parent and (nodes[unit.parent], unit.parent.prefix) for unit in versions}) > 1:
        return indent(source.prefix) + bullet
    return pick_changed(*(indent(unit.prefix) for unit in versions)) + bullet


def _margins(source: Unit, parent: Node, parent_prefix: str) -> tuple[str, str]:
    """Where the parent item's text began on the unit's own side, and where it begins now."""
    if not (source.parent and source.in_list):
        return "", ""
    if parent.unit.kind != "item":
        return "" if parent.unit.lead else indent(source.prefix), ""
    was, now = source.parent.prefix, parent_prefix
    wider = len(now.lstrip()) - len(was.lstrip())
    return indent(was), indent(now) + " " * wider


def _sibling_margins(
    source: Unit, nodes: Nodes, prefixes: dict[Node, str]
) -> tuple[str, str] | None:
    """A new item lines up with the one above it, which the other side may have indented anew."""
    above = source.before
    while above and above.parent is not source.parent:
        above = above.parent
    if not (above and above.kind == "item" and above.parent and nodes[above] in prefixes):
        return None
    placed = placing_version(nodes[above], nodes).parent
    if not (placed and nodes[placed] is nodes[above.parent]):
        return None
    return indent(above.prefix), indent(prefixes[nodes[above]])


def _shifted(text: str, was: str, now: str) -> str:
    """Changes the margin of each line from `was` to `now`."""
    if was == now:
        return text
    lines = text.split("\n")
    return "\n".join(now + x[len(was) :] if x and x.startswith(was) else x for x in lines)


def _gap_between(above: Node, below: Node, nodes: Nodes) -> Gap:
    """The blank lines between two nodes: as in a version where they were neighbours, else as
    beside a neighbour of the same kind, else what Markdown needs."""
    upper, lower = above.unit, below.unit
    tests: list[Callable[[Unit], bool]] = [
        lambda before: nodes[before] is above,
        lambda before: _is_same_kind(before, upper),
    ]
    for fits in tests:
        base, first, second = (
            u.gap if u and u.before and fits(u.before) else None
            for u in (below.base, below.first, below.second)
        )
        if first is not None and second is not None:
            return pick_changed(base, first, second)
        if known := [gap for gap in (first, second, base) if gap is not None]:
            return known[0]
    if HERMES_SEPARATOR in lower.gap:
        return lower.gap
    if upper.kind == "root" or lower.kind == "row":
        return lower.gap if lower.before and lower.before.kind == "root" else ()
    for after in (unit.after for unit in above.sides):
        if after and _is_same_kind(after, lower) and (after.gap or not lower.lead or lower.in_list):
            return after.gap
    if upper.kind == "item" or upper.in_list:
        return () if lower.kind == "item" else lower.gap if lower.in_list else ("",)
    return ("",)


def _gap_between_versions(unit: Unit) -> Gap:
    """The blank lines between the two conflicting texts of one unit."""
    if HERMES_SEPARATOR in unit.gap or (unit.after and HERMES_SEPARATOR in unit.after.gap):
        return (HERMES_SEPARATOR,) if unit.kind != "table" else ()
    has_more_lines = unit.lead is not unit or (unit.after is not None and unit.after.lead is unit)
    is_tight = unit.kind in ("item", "row", "table") or (unit.lead is not None and has_more_lines)
    return () if is_tight else ("",)


def _is_same_kind(left: Unit, right: Unit) -> bool:
    return left.kind == right.kind and (left.kind == "item" or left.in_list == right.in_list)


def _close_fences(pieces: list[_Piece]) -> None:
    """A fence that one side left open must not swallow what follows from the other."""
    for piece in pieces[:-1]:
        if any(unit.unclosed for unit in piece.node.sides):
            code = read_outline(without_conflict_tag("block", piece.text).split("\n")).units[-1]
            piece.text += f"\n{code.unclosed}" if code.unclosed else ""


def _drop_repeated_block_ids(pieces: list[_Piece]) -> None:
    """Of conflicting versions only the first keeps the block id, which must be unique."""
    seen = set()
    for piece in pieces:
        text, block_id = split_block_id(piece.text)
        if block_id and is_conflict(text):
            piece.text = text if block_id in seen else piece.text
            seen.add(block_id)


def _number_conflicts(pieces: list[_Piece], nodes: Nodes, sides: tuple[Outline, ...]) -> None:
    """Numbers the tags wherever a reader could not tell which lines are versions of one."""
    if not any(is_conflict(piece.text) for piece in pieces):
        return
    # The versions that an earlier merge left are nodes of their own by now.
    rivals: dict[Node, frozenset[Node]] = {}
    for group in (group for side in sides for group in group_versions(side.units)):
        joined = frozenset[Node]().union(*(rivals.get(nodes[u], {nodes[u]}) for u in group))
        rivals |= dict.fromkeys(joined, joined)
    piece_at, line = {}, 1
    for piece in pieces:
        piece_at[line + len(piece.gap)] = piece
        line += len(piece.gap) + piece.text.count("\n") + 1

    def dispute(unit: Unit) -> object:
        piece = piece_at.get(unit.line)
        return rivals.get(piece.node, piece.node) if piece else unit

    for run in tagged_runs(read_outline(_lines(pieces)).units):
        groups = [list(group) for _, group in groupby(run, dispute)]
        is_plain = len(run) <= 2 and groups == [run] == grouped_by_words(run)
        for number, group in enumerate(groups, 1):
            for piece in filter(None, (piece_at.get(unit.line) for unit in group)):
                piece.text = with_number(piece.text, 0 if is_plain else number)


def _private_lines(lines: list[str]) -> set[int]:
    text = "\n".join(lines)
    if "private" not in text.lower():
        return set()
    # The first line keeps a leading rule from being read as frontmatter.
    entries = parse_note("", f"#\n{text}").entries
    return {n for entry in entries if entry.private for n in range(entry.line - 1, entry.end_line)}


def _private_units(lines: list[str], outline: Outline) -> set[Unit]:
    private = _private_lines(lines)
    return {u for u in outline.units if u.line + u.text.count("\n") in private or u.line in private}


def _keep_private(pieces: list[_Piece], private: set[Unit]) -> None:
    """Tags what either side hid and the merged text would show. Parents are tagged first, since
    that may hide their children too."""
    for parents_only in (True, False) if private else ():
        hidden = _private_lines(_lines(pieces))
        exposed: set[Node] = set()
        end = 0
        for piece in pieces:
            start = end + len(piece.gap) + 1
            end = start + piece.text.count("\n")
            node = piece.node
            if private.isdisjoint(node.sides) or not hidden.isdisjoint(range(start, end + 1)):
                continue
            exposed.add(node)
            if not (parents_only and piece.parent in exposed):
                piece.text = with_tag(node.unit.kind, piece.text, PRIVATE)
                # If a side made it public on purpose, undoing that has to show up as a conflict.
                if node.base and any(
                    u not in private and u.key != node.base.key for u in node.sides
                ):
                    piece.text = with_tag(node.unit.kind, piece.text, CONFLICT)
        if not exposed:
            return
