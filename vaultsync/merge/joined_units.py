"""Joins the three versions of each unit into a node, and decides what the node says afterwards."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from vaultsync.merge.conflict_tags import (
    CONFLICT,
    is_conflict,
    split_block_id,
    with_tag,
    without_conflict_tag,
)
from vaultsync.merge.outline import Outline, Unit
from vaultsync.merge.three_way import both_changed, has_words, merge_by_lines, pick_changed
from vaultsync.merge.unit_matching import (
    Pair,
    Versions,
    content,
    equal_pairs,
    explicit_id,
    may_be_rewritten,
    may_be_same,
    paragraph_stems,
    similar_pairs,
    timestamp,
    trace_to_base,
    unmatched_runs,
)
from vaultsync.merge.version_groups import group_versions
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE

# How many paragraphs that hold a line are compared, so that repeated lines stay cheap.
_PARAGRAPHS_TRIED = 8
# With fewer words than this, a rewording may well keep none of them: "five" becomes "six".
_ENOUGH_WORDS = 3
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
        """The version that stands for the node: a side that changed its kind, else the first."""
        if self.base and self.first and self.second and self.first.kind == self.base.kind:
            return self.first if self.second.kind == self.base.kind else self.second
        unit = self.first or self.second or self.base
        assert unit
        return unit


Nodes = dict[Unit, Node]


def join_outlines(
    base: Outline, first: Outline, second: Outline, private: set[Unit], *, unknown_base: bool
) -> Nodes:
    """The node of every unit. With `unknown_base`, similar additions count as two rewordings."""
    nodes = {unit: Node(base=unit) for unit in base.units}
    groups = (group for side in (first, second) for group in group_versions(side.units))
    versions = {unit: group for group in groups for unit in group}
    for name, side in (("first", first), ("second", second)):
        origin = trace_to_base(base, side, versions)
        for unit in side.units:
            nodes[unit] = nodes[origin[unit]] if unit in origin else Node()
            setattr(nodes[unit], name, unit)
    _split_replaced(nodes, base, private)
    _join_rewritten(nodes, base, first, second, versions)
    _CommonAdditions(nodes, first, second, len(base.units) > 1, unknown_base).join()
    return nodes


def _split_replaced(nodes: Nodes, base: Outline, private: set[Unit]) -> None:
    """Makes a deletion and an addition of a unit that only took another's place."""
    stems = cache(paragraph_stems)

    def is_replacement(new: Unit, old: Unit, other: Unit) -> bool:
        has_same_id = (id := explicit_id(new)) and id == explicit_id(old)
        has_old_children = any(nodes[child].base for child in new.children)
        if new.key == old.key or has_same_id or has_old_children or is_conflict(new.text):
            return False
        # Its writer could not know that the line is private now, so it may well be a rewording.
        if other in private and private.isdisjoint((old, new)):
            return False
        if ENCRYPTED_SENTENCE.search(new.text):
            return False
        was, now, theirs = (stems(unit.lead or unit) for unit in (old, new, other))
        if old in private and new not in private:
            # It was written as a shared line. Any words will do to show that it is another one.
            has_enough = bool(now and (was or ENCRYPTED_SENTENCE.search(old.text)))
        else:
            has_enough = min(len(was), len(now)) >= _ENOUGH_WORDS
        return has_enough and now.isdisjoint(was | theirs)

    # Children come first, since those that stay show that their parent is the same.
    for old in reversed(base.units[1:]):
        node = nodes[old]
        if (first := node.first) and (second := node.second):
            for name, new, other in (("first", first, second), ("second", second, first)):
                if is_replacement(new, old, other):
                    setattr(node, name, None)
                    nodes[new] = Node(**{name: new})


def _join_rewritten(
    nodes: Nodes, base: Outline, first: Outline, second: Outline, versions: Versions
) -> None:
    """Joins a line that one side reformatted, or moved and reworded, to the other side's edit.

    Where the other side left it alone, a deletion and an addition give the right text already.
    """
    contested = [old for old in base.units if all(u.key != old.key for u in nodes[old].sides)]
    for name, side in (("first", first), ("second", second)):
        removed = [old for old in contested if not getattr(nodes[old], name)]
        added = [
            new for new in side.units if not any(nodes[u].base for u in versions.get(new, [new]))
        ]
        for old, new in similar_pairs(removed, added, 0.5, may_be_rewritten):
            nodes[new] = nodes[old]
            setattr(nodes[new], name, new)


def _unticked_key(unit: Unit) -> str:
    return _CHECKBOX.sub("item [ ]", unit.key)


def _title(outline: Outline) -> Unit | None:
    """The opening heading, if it is the only one of level 1."""
    tops = [unit for unit in outline.root.children if unit.level == 1]
    return tops[0] if len(tops) == 1 and tops[0] is outline.root.after else None


class _CommonAdditions:
    """Finds the units that both sides added, and joins each pair so that it is kept once.

    A `left` unit is of the first side, and a `right` unit of the second.
    """

    def __init__(
        self, nodes: Nodes, first: Outline, second: Outline, has_base: bool, unknown_base: bool
    ) -> None:
        self._nodes = nodes
        self._outlines = (first, second)
        self._has_base = has_base
        self._unknown_base = unknown_base
        self._titles = (_title(first), _title(second))
        self._tops = {first.root, second.root, *filter(None, self._titles)}
        self._new = {unit for side in self._outlines for unit in side.units if self._is_new(unit)}
        self._paragraphs: dict[Unit | None, list[Unit]] = defaultdict(list)
        for unit in (*first.units, *second.units):
            self._paragraphs[unit.lead].append(unit)
        self._paragraph_keys = {(u.lead, u.key) for u in (*first.units, *second.units) if u.lead}
        self._same_paragraph: dict[Pair, bool] = {}

    def join(self) -> None:
        first, second = (side.units for side in self._outlines)
        self._pair(first, second, lambda unit: explicit_id(unit) and unit.key)
        self._pair(first, second, explicit_id)
        # An earlier merge tagged these, so equal ones are the same wherever they stand.
        marked = {unit.key for unit in self._new if is_conflict(unit.text)}
        self._pair(first, second, lambda u: u.key if u.key in marked and not u.level else None)
        self._join_titles()
        self._pair_children(first)
        self._pair_at_top()
        # One side reworded a line in place; the other reworded it alike and moved it too.
        new_nodes = (self._nodes[unit] for unit in self._new)
        edits = {node.unit.key for node in new_nodes if node.base and len(node.sides) == 1}
        self._pair(first, second, lambda u: self._entry_key(u) if u.key in edits else None)
        self._pair_children(first)

    def _is_new(self, unit: Unit) -> bool:
        """Whether a side added or reworded the unit, and the other side's version differs."""
        node = self._nodes[unit]
        keys = [version.key for version in (node.base, node.first, node.second) if version]
        return keys.count(unit.key) == 1

    def _unpaired(self, units: Iterable[Unit]) -> list[Unit]:
        return [unit for unit in units if unit in self._new]

    def _pair(
        self, lefts: list[Unit], rights: list[Unit], key: Callable[[Unit], Hashable | None]
    ) -> None:
        for left, right in equal_pairs(self._unpaired(lefts), self._unpaired(rights), key):
            is_added = not (self._nodes[left].base or self._nodes[right].base)
            if is_added or left.key == right.key:
                self._unite(left, right)

    def _unite(self, left: Unit, right: Unit) -> None:
        """Whatever either was a rewording of now counts as deleted by that side."""
        self._nodes[left].first = self._nodes[right].second = None
        self._nodes[left] = self._nodes[right] = Node(None, left, right)
        self._new -= {left, right}

    def _join_titles(self) -> None:
        """Two titles over the same sections are two names for one note."""
        left, right = self._titles
        if left and right and {left, right} <= self._new and not self._has_base:
            lefts, rights = ({u.key for u in title.children if u.level} for title in (left, right))
            if lefts & rights:
                self._unite(left, right)

    def _pair_children(self, units: list[Unit]) -> None:
        for left in units:
            if left.children and (right := self._nodes[left].second) and right.children:
                self._pair_siblings(left.children, right.children)

    def _pair_siblings(self, lefts: list[Unit], rights: list[Unit]) -> None:
        if not (self._unpaired(lefts) and self._unpaired(rights)):
            return
        self._pair(lefts, rights, self._entry_key)
        self._pair(lefts, rights, lambda u: self._entry_key(u) and _unticked_key(u))
        self._pair_paragraphs(self._unpaired(lefts), self._unpaired(rights))
        self._pair_wordless(lefts, rights)
        if self._unknown_base:
            self._pair_rewordings(lefts, rights)

    def _entry_key(self, unit: Unit) -> str | None:
        """The unit's key if it is an entry with words by itself, not one line of a paragraph."""
        if not has_words(content(unit)):
            return None
        if not unit.lead or unit.in_list:
            return unit.key if _unticked_key(unit) != "item [ ]" else None
        return unit.key if len(self._paragraphs[unit.lead]) == 1 else None

    def _pair_paragraphs(self, lefts: list[Unit], rights: list[Unit]) -> None:
        """Equal lines are the same only within one paragraph. Two paragraphs may each have one."""
        waiting: dict[str, list[Unit]] = defaultdict(list)
        for right in reversed(rights):
            if right.lead:
                waiting[right.key].append(right)
        for left in lefts:
            queue = waiting[left.key] if left.lead else []
            for at in range(len(queue))[::-1][:_PARAGRAPHS_TRIED]:
                if self._is_same_paragraph(left, queue[at]):
                    self._unite(left, queue.pop(at))
                    break

    def _is_same_paragraph(self, left: Unit, right: Unit) -> bool:
        assert left.lead and right.lead
        if (leads := (left.lead, right.lead)) not in self._same_paragraph:
            shorter, longer = sorted(leads, key=lambda lead: len(self._paragraphs[lead]))
            lines = self._paragraphs[shorter]
            shared = sum((longer, line.key) in self._paragraph_keys for line in lines)
            opens_alike = shorter.key == longer.key and not content(shorter).startswith("> [!")
            self._same_paragraph[leads] = (
                (opens_alike and has_words(content(shorter)))
                or 2 * shared > len(lines)
                or any(unit.lead is longer for line in lines for unit in self._nodes[line].sides)
            )
        return self._same_paragraph[leads]

    def _pair_wordless(self, lefts: list[Unit], rights: list[Unit]) -> None:
        """A rule or an empty item is the same only if it stands before the same thing.

        With no base it may come from a template, so standing after the same thing will do.
        """
        for step in (-1,) if self._has_base else (-1, 1):
            beside = dict(pairwise([None, *rights[::step]]))
            for neighbour, left in pairwise([None, *lefts[::step]]):
                partner = neighbour and self._nodes[neighbour].second
                right = beside.get(partner) if partner or not neighbour else None
                if left and right and not left.lead and left.key == right.key:
                    self._pair([left], [right], lambda unit: unit.key)

    def _pair_rewordings(self, lefts: list[Unit], rights: list[Unit]) -> None:
        """Pairs additions at the same place that look like two rewordings of one line."""
        taken = {left for left in lefts if self._nodes[left].second or self._nodes[left].base}
        runs = unmatched_runs(lefts, rights, lambda right: self._nodes[right].first, taken)
        for ours, theirs in runs:
            theirs = [right for right in theirs if not self._nodes[right].base]
            pairs = list(similar_pairs(ours, theirs, 0.5))
            if len(ours) == len(theirs) == 1 and not (pairs or timestamp(ours[0]) or ours[0].level):
                pairs = [(ours[0], theirs[0])] * may_be_same(ours[0], theirs[0])
            for left, right in pairs:
                if timestamp(left) == timestamp(right):
                    self._unite(left, right)

    def _pair_at_top(self) -> None:
        """What one side put directly under the title, the other may have put under a heading."""
        lefts, rights = (
            [u for u in side.units if u.parent and u.parent.kind in ("root", "heading")]
            for side in self._outlines
        )
        top_lefts = [unit for unit in lefts if unit.parent in self._tops]
        top_rights = [unit for unit in rights if unit.parent in self._tops]
        self._pair(top_lefts, top_rights, self._entry_key)
        self._pair(top_lefts, rights, self._entry_key)
        self._pair(lefts, top_rights, self._entry_key)


def survives(node: Node) -> bool:
    """An edit wins over a deletion. Settling a conflict counts as an edit; a move does not."""
    if not node.base or len(node.sides) != 1:
        return bool(node.sides)
    unit = node.unit
    is_settled = is_conflict(node.base.text) and not is_conflict(unit.text)
    has_new_id = split_block_id(unit.text)[1] not in ("", split_block_id(node.base.text)[1])
    return unit.key != node.base.key or is_settled or has_new_id


def merged_texts(node: Node) -> list[str]:
    """The node's text after the merge, or both texts, tagged, if the sides disagree."""
    base, first, second = node.base, node.first, node.second
    if not (first and second):
        return [node.unit.text]
    if not both_changed(base and base.text, first.text, second.text):
        return [pick_changed(base and base.text, first.text, second.text)]
    text = _combined_text(base, first, second)
    if text is None:
        return _both_tagged(first, second)
    was_conflict = bool(base and is_conflict(base.text))
    if pick_changed(was_conflict, is_conflict(first.text), is_conflict(second.text)):
        text = with_tag(first.kind, text, CONFLICT)
    elif is_conflict(text):
        text = without_conflict_tag(first.kind, text)
    old_id, *ids = (split_block_id(unit.text)[1] if unit else "" for unit in (base, first, second))
    if both_changed(old_id, *ids) and all(ids):
        # Links may already point at each of the two ids.
        return _both_tagged(first, second)
    return [split_block_id(text)[0].rstrip() + pick_changed(old_id, *ids) if any(ids) else text]


def _combined_text(base: Unit | None, first: Unit, second: Unit) -> str | None:
    """One text that has the changes of both sides, or None if they conflict."""
    if base and first.key == base.key:
        return second.text
    if not both_changed(base and base.key, first.key, second.key) or first.kind == "rule":
        return first.text
    if not base and _unticked_key(first) == _unticked_key(second):
        ticked = [unit for unit in (first, second) if unit.key != _unticked_key(unit)]
        return ticked[0].text if len(ticked) == 1 else None
    if base and "\n" in base.key:
        texts = (without_conflict_tag(unit.kind, unit.text) for unit in (base, first, second))
        lines = merge_by_lines(*(text.split("\n") for text in texts))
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


def _both_tagged(first: Unit, second: Unit) -> list[str]:
    units = sorted((first, second), key=lambda unit: (unit.key, unit.text))
    if first.kind != "table":
        return [with_tag(unit.kind, unit.text, CONFLICT) for unit in units]
    # A table has one header. The wider stays, so that no cell is cut off; the other is a row.
    wide, narrow = sorted(units, key=lambda unit: -unit.text.split("\n")[-1].count("|"))
    return [with_tag("table", text, CONFLICT) for text in (wide.text, narrow.text.split("\n")[0])]
