"""The blank lines between two units that may never have stood together."""

from collections.abc import Iterator
from dataclasses import dataclass

from vaultsync.merge.arrangement import arrange, placed_by
from vaultsync.merge.conflict_tags import (
    CONFLICT,
    PRIVATE,
    is_conflict,
    split_block_id,
    with_tag,
    without_conflict_tag,
)
from vaultsync.merge.joined_units import Node, Nodes, join_outlines, merged_texts
from vaultsync.merge.outline import Outline, Unit, indent, key_of, read_outline
from vaultsync.merge.three_way import both_changed, pick_changed
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.parse import parse_note

Gap = tuple[str, ...]


def gap_between(above: Node, below: Node, nodes: Nodes) -> Gap:
    """As it was where the two met; else as beside a like neighbour; else what Markdown needs."""
    versions = (below.base, below.first, below.second)
    met = [u.gap if u and u.before and nodes[u.before] is above else None for u in versions]
    if (gap := _merged(*met)) is not None:
        return gap
    upper, lower = above.unit, below.unit
    like = [u.gap if u and u.before and _is_like(u.before, upper) else None for u in versions]
    if (gap := _merged(*like)) is not None:
        return gap
    if HERMES_SEPARATOR in lower.gap:
        return lower.gap
    if upper.kind == "root" or lower.kind == "row":
        return lower.gap if lower.before and lower.before.kind == "root" else ()
    for after in (unit.after for unit in above.sides):
        if after and _is_like(after, lower) and (after.gap or not lower.lead or lower.in_list):
            return after.gap
    if upper.kind == "item" or upper.in_list:
        return () if lower.kind == "item" else lower.gap if lower.in_list else ("",)
    return ("",)


def gap_between_versions(unit: Unit) -> Gap:
    if HERMES_SEPARATOR in unit.gap or (unit.after and HERMES_SEPARATOR in unit.after.gap):
        return (HERMES_SEPARATOR,) if unit.kind != "table" else ()
    runs_on = unit.lead is not unit or (unit.after is not None and unit.after.lead is unit)
    is_tight = unit.kind in ("item", "row", "table") or (unit.lead is not None and runs_on)
    return () if is_tight else ("",)


def _merged(base: Gap | None, first: Gap | None, second: Gap | None) -> Gap | None:
    if first is None or second is None:
        return next((gap for gap in (first, second, base) if gap is not None), None)
    return pick_changed(base, first, second)


def _is_like(one: Unit, other: Unit) -> bool:
    return one.kind == other.kind and (one.kind == "item" or one.in_list == other.in_list)


@dataclass(slots=True)
class _Piece:
    node: Node
    parent: Node
    gap: Gap
    text: str


def merge_body(base: list[str], first: list[str], second: list[str], *, rivals: bool) -> list[str]:
    if not both_changed(base, first, second):
        return pick_changed(base, first, second)
    old, one, other = map(read_outline, (base, first, second))
    nodes = join_outlines(old, one, other, rivals=rivals)
    pieces = list(_pieces(nodes, nodes[old.root]))
    _close_fences(pieces)
    _drop_repeated_block_ids(pieces)
    private = _private_units(first, one) | _private_units(second, other)
    _keep_private(pieces, private)
    return [*_lines(pieces), *pick_changed(old.tail, one.tail, other.tail)]


def _lines(pieces: list[_Piece]) -> list[str]:
    return [line for piece in pieces for line in (*piece.gap, *piece.text.split("\n"))]


def _pieces(nodes: Nodes, root: Node) -> Iterator[_Piece]:
    prefixes = {root: ""}
    above = root
    for node, parent in arrange(nodes, root):
        gap = gap_between(above, node, nodes)
        source = placed_by(node, nodes)
        prefix = _prefix(node, source, nodes)
        was, now = _margins(source, parent, prefixes[parent])
        if source.kind == "item" and not node.base and source.parent:
            was, now = _sibling_margins(source, nodes, prefixes) or (was, now)
        prefixes[node] = _shifted(prefix, was, now)
        for text in _without_known_row(node, merged_texts(node)):
            spaced = " " if prefix[-1:].strip() and text[:1].strip() else ""
            yield _Piece(node, parent, gap, _shifted(prefix + spaced + text, was, now))
            gap = gap_between_versions(source)
        above = node


def _without_known_row(node: Node, versions: list[str]) -> list[str]:
    """An earlier merge may have made a row of the header that loses again."""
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
    placed = placed_by(nodes[above], nodes).parent
    if not (placed and nodes[placed] is nodes[above.parent]):
        return None
    return indent(above.prefix), indent(prefixes[nodes[above]])


def _shifted(text: str, was: str, now: str) -> str:
    if was == now:
        return text
    lines = text.split("\n")
    return "\n".join(now + x[len(was) :] if x and x.startswith(was) else x for x in lines)


def _close_fences(pieces: list[_Piece]) -> None:
    """A fence that one side left open must not swallow what follows from the other."""
    for piece in pieces[:-1]:
        if any(unit.unclosed for unit in piece.node.sides):
            code = read_outline(without_conflict_tag("block", piece.text).split("\n")).units[-1]
            piece.text += f"\n{code.unclosed}" if code.unclosed else ""


def _drop_repeated_block_ids(pieces: list[_Piece]) -> None:
    seen = set()
    for piece in pieces:
        text, block_id = split_block_id(piece.text)
        if block_id and is_conflict(text):
            piece.text = text if block_id in seen else piece.text
            seen.add(block_id)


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
    """Tags what either side hid and the merged text would show: parents first, as that may do."""
    for parents_only in (True, False) if private else ():
        hidden = _private_lines(_lines(pieces))
        shown: set[Node] = set()
        end = 0
        for piece in pieces:
            start = end + len(piece.gap) + 1
            end = start + piece.text.count("\n")
            node = piece.node
            if private.isdisjoint(node.sides) or not hidden.isdisjoint(range(start, end + 1)):
                continue
            shown.add(node)
            if not (parents_only and piece.parent in shown):
                piece.text = with_tag(node.unit.kind, piece.text, PRIVATE)
                if _was_made_public(node, private):
                    piece.text = with_tag(node.unit.kind, piece.text, CONFLICT)
        if not shown:
            return


def _was_made_public(node: Node, private: set[Unit]) -> bool:
    """Undoing what a person did on purpose has to show in status."""
    return bool(node.base) and any(
        unit not in private and unit.key != (node.base and node.base.key) for unit in node.sides
    )
