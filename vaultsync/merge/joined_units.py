"""Joins the three versions of each unit, and finds what both sides added."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from vaultsync.merge.conflict_tags import (
    CONFLICT,
    is_conflict,
    split_block_id,
    with_tag,
    without_conflict_tag,
)
from vaultsync.merge.outline import Outline, Unit
from vaultsync.merge.three_way import both_changed, clean_merge, pick_changed
from vaultsync.merge.unit_matching import (
    Pair,
    content,
    equal_pairs,
    gaps,
    has_words,
    identity,
    is_recast,
    may_be_one,
    similar_pairs,
    timestamp,
    trace_to_base,
)

# How many paragraphs that hold a line are compared, so that repeated lines cost no more.
_TRIES = 8
_CHECKBOX = re.compile(r"^item \[.\](?= )")


@dataclass(eq=False, slots=True)
class Node:
    """One unit as the base and each side have it."""

    base: Unit | None = None
    first: Unit | None = None
    second: Unit | None = None

    @property
    def sides(self) -> list[Unit]:
        return [unit for unit in (self.first, self.second) if unit]

    @property
    def unit(self) -> Unit:
        """The version whose kind counts."""
        if self.base and self.first and self.second and self.first.kind == self.base.kind:
            return self.first if self.second.kind == self.base.kind else self.second
        found = self.first or self.second or self.base
        assert found
        return found


Nodes = dict[Unit, Node]


def join_outlines(base: Outline, first: Outline, second: Outline, *, rivals: bool) -> Nodes:
    """With `rivals`, two additions that look like rewordings of each other are one node too."""
    nodes = {unit: Node(base=unit) for unit in base.units}
    for name, side in (("first", first), ("second", second)):
        origin = trace_to_base(base, side)
        for unit in side.units:
            nodes[unit] = nodes[origin[unit]] if unit in origin else Node()
            setattr(nodes[unit], name, unit)
    _trace_recast(nodes, base, first, second)
    _Twins(nodes, first, second, has_base=len(base.units) > 1, rivals=rivals).find()
    return nodes


def _trace_recast(nodes: Nodes, base: Outline, first: Outline, second: Outline) -> None:
    """A line that became an item, quote or heading is the one that the other side changed.

    Where the other side left it alone, a deletion and an addition give the right text already.
    """
    contested = [old for old in base.units if all(u.key != old.key for u in nodes[old].sides)]
    for name, side in (("first", first), ("second", second)):
        gone = [old for old in contested if not getattr(nodes[old], name)]
        come = [new for new in side.units if not nodes[new].base]
        for old, new in similar_pairs(gone, come, 0.5, is_recast):
            nodes[new] = nodes[old]
            setattr(nodes[new], name, new)


def unticked(unit: Unit) -> str:
    return _CHECKBOX.sub("item [ ]", unit.key)


def _title(outline: Outline) -> Unit | None:
    tops = [unit for unit in outline.root.children if unit.level == 1]
    return tops[0] if len(tops) == 1 and tops[0] is outline.root.after else None


class _Twins:
    """Finds the units that are new on both sides and count once."""

    def __init__(
        self, nodes: Nodes, first: Outline, second: Outline, *, has_base: bool, rivals: bool
    ) -> None:
        self._nodes = nodes
        self._outlines = (first, second)
        self._has_base = has_base
        self._rivals = rivals
        self._titles = (_title(first), _title(second))
        self._tops = {first.root, second.root, *filter(None, self._titles)}
        self._new = {unit for side in self._outlines for unit in side.units if self._is_new(unit)}
        self._paragraphs: dict[Unit | None, list[Unit]] = defaultdict(list)
        for unit in (*first.units, *second.units):
            self._paragraphs[unit.lead].append(unit)
        self._held = {(u.lead, u.key) for u in (*first.units, *second.units) if u.lead}
        self._alike: dict[Pair, bool] = {}

    def find(self) -> None:
        first, second = (side.units for side in self._outlines)
        self._pair(first, second, lambda unit: identity(unit) and unit.key)
        self._pair(first, second, identity)
        # An earlier merge made these, so they are the same wherever they stand.
        marked = {unit.key for unit in self._new if is_conflict(unit.text)}
        self._pair(first, second, lambda u: u.key if u.key in marked and not u.level else None)
        self._join_titles()
        self._descend(first)
        self._pair_at_top()
        # One side reworded a line in place; the other reworded it alike and moved it too.
        lone = (self._nodes[unit] for unit in self._new)
        edits = {node.unit.key for node in lone if node.base and len(node.sides) == 1}
        self._pair(first, second, lambda u: self._whole_entry(u) if u.key in edits else None)
        self._descend(first)

    def _is_new(self, unit: Unit) -> bool:
        """Added or reworded, and not just as the other side has it."""
        node = self._nodes[unit]
        keys = [version.key for version in (node.base, node.first, node.second) if version]
        return keys.count(unit.key) == 1

    def _free(self, units: Iterable[Unit]) -> list[Unit]:
        return [unit for unit in units if unit in self._new]

    def _pair(
        self, ones: list[Unit], others: list[Unit], key: Callable[[Unit], Hashable | None]
    ) -> None:
        for one, other in equal_pairs(self._free(ones), self._free(others), key):
            is_added = not (self._nodes[one].base or self._nodes[other].base)
            if is_added or one.key == other.key:
                self._unite(one, other)

    def _unite(self, one: Unit, other: Unit) -> None:
        """Whatever either was a rewording of now counts as deleted by that side."""
        self._nodes[one].first = self._nodes[other].second = None
        self._nodes[one] = self._nodes[other] = Node(None, one, other)
        self._new -= {one, other}

    def _join_titles(self) -> None:
        """Two titles over the same sections are two names for one note."""
        one, other = self._titles
        if one and other and {one, other} <= self._new and not self._has_base:
            ones, others = ({u.key for u in title.children if u.level} for title in (one, other))
            if ones & others:
                self._unite(one, other)

    def _descend(self, units: list[Unit]) -> None:
        for one in units:
            if one.children and (other := self._nodes[one].second) and other.children:
                self._siblings(one.children, other.children)

    def _siblings(self, ones: list[Unit], others: list[Unit]) -> None:
        if not (self._free(ones) and self._free(others)):
            return
        self._pair(ones, others, self._whole_entry)
        self._pair(ones, others, lambda u: self._whole_entry(u) and unticked(u))
        self._pair_paragraphs(self._free(ones), self._free(others))
        self._pair_wordless(ones, others)
        if self._rivals:
            self._pair_rivals(ones, others)

    def _whole_entry(self, unit: Unit) -> str | None:
        """A key for a unit that says something alone, or with the rest of its paragraph."""
        if not unit.lead or unit.in_list:
            return unit.key if has_words(unit) and unticked(unit) != "item [ ]" else None
        return unit.key if has_words(unit) and len(self._paragraphs[unit.lead]) == 1 else None

    def _pair_paragraphs(self, ones: list[Unit], others: list[Unit]) -> None:
        """A line counts once within one paragraph. Two paragraphs may each hold it."""
        waiting: dict[str, list[Unit]] = defaultdict(list)
        for other in reversed(others):
            if other.lead:
                waiting[other.key].append(other)
        for one in ones:
            queue = waiting[one.key] if one.lead else []
            for at in range(len(queue))[::-1][:_TRIES]:
                if self._is_one_paragraph(one, queue[at]):
                    self._unite(one, queue.pop(at))
                    break

    def _is_one_paragraph(self, one: Unit, other: Unit) -> bool:
        assert one.lead and other.lead
        if (leads := (one.lead, other.lead)) not in self._alike:
            few, many = sorted(leads, key=lambda lead: len(self._paragraphs[lead]))
            lines = self._paragraphs[few]
            shared = sum((many, line.key) in self._held for line in lines)
            opens_alike = few.key == many.key and not content(few).startswith("> [!")
            self._alike[leads] = (
                (opens_alike and has_words(few))
                or 2 * shared > len(lines)
                or any(twin.lead is many for line in lines for twin in self._nodes[line].sides)
            )
        return self._alike[leads]

    def _pair_wordless(self, ones: list[Unit], others: list[Unit]) -> None:
        """A rule or an empty item is the same only if it stands before the same thing.

        With no base it may come from a template, so standing after the same thing will do.
        """
        for step in (-1,) if self._has_base else (-1, 1):
            beside = dict(pairwise([None, *others[::step]]))
            for passed, one in pairwise([None, *ones[::step]]):
                twin = passed and self._nodes[passed].second
                other = beside.get(twin) if twin or not passed else None
                if one and other and not one.lead and one.key == other.key:
                    self._pair([one], [other], lambda unit: unit.key)

    def _pair_rivals(self, ones: list[Unit], others: list[Unit]) -> None:
        taken = {one for one in ones if self._nodes[one].second or self._nodes[one].base}
        for mine, theirs in gaps(ones, others, lambda other: self._nodes[other].first, taken):
            theirs = [other for other in theirs if not self._nodes[other].base]
            pairs = list(similar_pairs(mine, theirs, 0.5))
            if len(mine) == len(theirs) == 1 and not (pairs or timestamp(mine[0]) or mine[0].level):
                pairs = [(mine[0], theirs[0])] * may_be_one(mine[0], theirs[0])
            for one, other in pairs:
                if timestamp(one) == timestamp(other):
                    self._unite(one, other)

    def _pair_at_top(self) -> None:
        """What one side put under no heading but the title, the other may have filed."""
        ones, others = (
            [u for u in self._free(side.units) if u.parent and u.parent.kind in ("root", "heading")]
            for side in self._outlines
        )
        top_ones, top_others = (
            [u for u in run if u.parent in self._tops] for run in (ones, others)
        )
        self._pair(top_ones, top_others, self._whole_entry)
        self._pair(top_ones, others, self._whole_entry)
        self._pair(ones, top_others, self._whole_entry)


def survives(node: Node) -> bool:
    """An edit outlives a deletion, and settling a conflict is an edit. A move is none."""
    if not node.base or len(node.sides) != 1:
        return bool(node.sides)
    unit = node.unit
    is_settled = is_conflict(node.base.text) and not is_conflict(unit.text)
    has_new_id = split_block_id(unit.text)[1] not in ("", split_block_id(node.base.text)[1])
    return unit.key != node.base.key or is_settled or has_new_id


def merged_texts(node: Node) -> list[str]:
    base, first, second = node.base, node.first, node.second
    if not (first and second):
        return [node.unit.text]
    if not both_changed(base and base.text, first.text, second.text):
        return [pick_changed(base and base.text, first.text, second.text)]
    text = _agreed(base, first, second)
    if text is None:
        return _both(first, second)
    if pick_changed(
        bool(base and is_conflict(base.text)), *map(is_conflict, (first.text, second.text))
    ):
        text = with_tag(first.kind, text, CONFLICT)
    elif is_conflict(text):
        text = without_conflict_tag(first.kind, text)
    old_id, *ids = (split_block_id(unit.text)[1] if unit else "" for unit in (base, first, second))
    if both_changed(old_id, *ids) and all(ids):
        # Links may already point at each.
        return _both(first, second)
    return [split_block_id(text)[0].rstrip() + pick_changed(old_id, *ids) if any(ids) else text]


def _agreed(base: Unit | None, first: Unit, second: Unit) -> str | None:
    if base and first.key == base.key:
        return second.text
    if not both_changed(base and base.key, first.key, second.key) or first.kind == "rule":
        return first.text
    if not base and unticked(first) == unticked(second):
        ticked = [unit for unit in (first, second) if unit.key != unticked(unit)]
        return ticked[0].text if len(ticked) == 1 else None
    if base and "\n" in base.key:
        old, one, other = (
            without_conflict_tag(u.kind, u.text).split("\n") for u in (base, first, second)
        )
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
        for version in (lines, content(first).split("\n"), content(second).split("\n"))
    ]
    return fences[0] in fences[1:] and first.unclosed == second.unclosed


def _both(first: Unit, second: Unit) -> list[str]:
    units = sorted((first, second), key=lambda unit: (unit.key, unit.text))
    if first.kind != "table":
        return [with_tag(unit.kind, unit.text, CONFLICT) for unit in units]
    # A table has one header. The wider stays, so that no cell is cut off; the other is a row.
    wide, narrow = sorted(units, key=lambda unit: -unit.text.split("\n")[-1].count("|"))
    return [with_tag("table", text, CONFLICT) for text in (wide.text, narrow.text.split("\n")[0])]
