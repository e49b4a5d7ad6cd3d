"""What one unit says after the merge: one text, or both when the sides disagree."""

from vaultsync.merge.choice import changed, clash
from vaultsync.merge.entries import Node, unticked
from vaultsync.merge.likeness import said
from vaultsync.merge.lines import clean_merge
from vaultsync.merge.tagging import CONFLICT, is_conflict, split_block_id, tagged, untagged
from vaultsync.merge.units import Unit


def survives(node: Node) -> bool:
    """An edit outlives a deletion, and settling a conflict is an edit. A move is none."""
    if not node.base or len(node.sides) != 1:
        return bool(node.sides)
    unit = node.unit
    is_settled = is_conflict(node.base.text) and not is_conflict(unit.text)
    has_new_id = split_block_id(unit.text)[1] not in ("", split_block_id(node.base.text)[1])
    return unit.key != node.base.key or is_settled or has_new_id


def texts(node: Node) -> list[str]:
    base, first, second = node.base, node.first, node.second
    if not (first and second):
        return [node.unit.text]
    if not clash(base and base.text, first.text, second.text):
        return [changed(base and base.text, first.text, second.text)]
    text = _agreed(base, first, second)
    if text is None:
        return _both(first, second)
    if changed(bool(base and is_conflict(base.text)), *map(is_conflict, (first.text, second.text))):
        text = tagged(first.kind, text, CONFLICT)
    elif is_conflict(text):
        text = untagged(first.kind, text)
    old_id, *ids = (split_block_id(unit.text)[1] if unit else "" for unit in (base, first, second))
    if clash(old_id, *ids) and all(ids):
        # Links may already point at each.
        return _both(first, second)
    return [split_block_id(text)[0].rstrip() + changed(old_id, *ids) if any(ids) else text]


def _agreed(base: Unit | None, first: Unit, second: Unit) -> str | None:
    if base and first.key == base.key:
        return second.text
    if not clash(base and base.key, first.key, second.key) or first.kind == "rule":
        return first.text
    if not base and unticked(first) == unticked(second):
        ticked = [unit for unit in (first, second) if unit.key != unticked(unit)]
        return ticked[0].text if len(ticked) == 1 else None
    if base and "\n" in base.key:
        old, one, other = (untagged(u.kind, u.text).split("\n") for u in (base, first, second))
        lines = clean_merge(old, one, other)
        if lines and _is_whole(lines, first, second):
            return "\n".join(lines)
    return None


def _is_whole(lines: list[str], first: Unit, second: Unit) -> bool:
    """Whether lines merged one by one still make a single unit, as each side's did."""
    if first.kind == "table":
        return len(lines) == 2 and lines[0].count("|") == lines[1].count("|")
    fences = [
        [line for line in version if line.lstrip(" \t>").startswith(("```", "~~~"))]
        for version in (lines, said(first).split("\n"), said(second).split("\n"))
    ]
    return fences[0] in fences[1:] and first.unclosed == second.unclosed


def _both(first: Unit, second: Unit) -> list[str]:
    units = sorted((first, second), key=lambda unit: (unit.key, unit.text))
    if first.kind != "table":
        return [tagged(unit.kind, unit.text, CONFLICT) for unit in units]
    # A table has one header. The wider stays, so that no cell is cut off; the other is a row.
    wide, narrow = sorted(units, key=lambda unit: -unit.text.split("\n")[-1].count("|"))
    return [tagged("table", text, CONFLICT) for text in (wide.text, narrow.text.split("\n")[0])]
