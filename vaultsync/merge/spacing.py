"""The blank lines between two units that may never have stood together."""

from vaultsync.merge.choice import changed
from vaultsync.merge.entries import Node, Nodes
from vaultsync.merge.units import Unit
from vaultsync.notes.blocks import HERMES_SEPARATOR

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
    return changed(base, first, second)


def _is_like(one: Unit, other: Unit) -> bool:
    return one.kind == other.kind and (one.kind == "item" or one.in_list == other.in_list)
