"""Cuts a note's body into a tree of the smallest parts that merge on their own.

A unit is one line, except where lines mean nothing apart: a code block, a table's header with its
rule, a heading with its underline. Blank lines are no units, but the gap before the next one.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from vaultsync.merge.conflict_tags import LABEL_LINE, split_block_id, without_conflict_tag
from vaultsync.notes.blocks import TABLE_RULE, Block, is_blank_or_separator, read_blocks

Kind = Literal["root", "heading", "item", "line", "quote", "table", "row", "block", "rule"]

_BULLET = re.compile(r"[ \t]*+(?:[-*+]|\d{1,9}[.)])(?:[ \t]++|$)")
_OUTPUT_LINES = 500
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*+\1){2,}+[ \t]*")
_LINK_DEFINITION = re.compile(r" {0,3}\[(?!\^)[^\[\]]++\]: ++\S++(?: ++[\"'(].*)?")


@dataclass(eq=False, slots=True)
class Unit:
    """`prefix` is the indentation and bullet, and `text` the rest. Units are compared by `key`:
    the kind and the text, without a #conflict tag or a block id.

    `gap` is the blank lines above it. `lead` is the first line of its paragraph or quote.
    `before` and `after` are its neighbours in the text.
    """

    kind: Kind
    prefix: str = ""
    text: str = ""
    key: str = ""
    line: int = 0
    gap: tuple[str, ...] = ()
    level: int = 0
    unclosed: str = ""
    parent: "Unit | None" = None
    lead: "Unit | None" = None
    before: "Unit | None" = None
    after: "Unit | None" = None
    children: list["Unit"] = field(default_factory=list)

    @property
    def in_list(self) -> bool:
        return self.parent is not None and self.parent.kind == "item"


@dataclass(frozen=True)
class Outline:
    """`units` are in the order of the text, the root first. `tail` is the gap after the last."""

    units: list[Unit]
    tail: tuple[str, ...]

    @property
    def root(self) -> Unit:
        return self.units[0]


def key_of(kind: Kind, text: str) -> str:
    words = split_block_id(without_conflict_tag(kind, text))[0].rstrip()
    return unicodedata.normalize("NFC", f"{kind} {words}")


def read_outline(lines: list[str]) -> Outline:
    root = Unit("root")
    units, sections = [root], [root]
    containers: dict[int, Unit] = {}
    read_to = 0
    for kind, start, stop, block in _spans(lines):
        last = units[-1]
        unit = _unit(kind, lines[start:stop])
        unit.line, unit.gap, read_to = start + 1, tuple(lines[read_to:start]), stop
        if block and kind == "heading":
            unit.level = block.level
            while sections[-1].level >= unit.level:
                sections.pop()
        unit.unclosed = block.unclosed if block else ""
        unit.parent = _container_of(unit, block, last, containers) or sections[-1]
        if kind == "heading":
            sections.append(unit)
        elif kind in ("item", "table"):
            containers[block.line if block else unit.line] = unit
        elif kind in ("line", "quote"):
            continues_last = last.kind == kind and not unit.gap and last.parent is unit.parent
            unit.lead = last.lead if continues_last else unit
        unit.parent.children.append(unit)
        unit.before, last.after = last, unit
        units.append(unit)
    return Outline(units, tuple(lines[read_to:]))


def _container_of(
    unit: Unit, block: Block | None, last: Unit, containers: dict[int, Unit]
) -> Unit | None:
    """The list item or table that holds the unit, among those that are still open at `last`."""
    if unit.kind == "heading":
        return None
    wanted = None
    if block:
        own = containers.get(block.lead if unit.kind == "row" else block.line)
        wanted = own or containers.get(block.parent)
    is_own_block = block is not None and (block.line == unit.line or unit.kind != "item")
    depth = len(indent(unit.prefix))
    container: Unit | None = last
    while container and container.kind not in ("heading", "root"):
        is_deeper = container.kind == "item" and depth > len(indent(container.prefix))
        if container is wanted or (is_deeper and not is_own_block):
            return container
        container = container.parent
    return None


def indent(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def _unit(kind: Kind, lines: list[str]) -> Unit:
    text = "\n".join(lines)
    bullet = _BULLET.match(text) if kind == "item" else None
    prefix = bullet[0] if bullet else indent(text) if kind in ("line", "quote", "row") else ""
    if bullet and len(prefix) == len(text):
        # A space after an empty item's bullet is not yet part of anything.
        prefix = prefix.rstrip()
    text = text[len(prefix) :]
    return Unit(kind, prefix, text, key_of(kind, text))


def _spans(lines: list[str]) -> Iterator[tuple[Kind, int, int, Block | None]]:
    """Each unit's kind, its slice of `lines` and its block. Only gaps are left out."""
    blocks = {
        block.line - 1: block
        for block in read_blocks(lines)
        # Indented items parse as code once their parent is gone, yet are the same items.
        if not (block.kind == "code" and _BULLET.match(block.text) and "```" not in block.text)
    }
    block = None
    at = 0
    while at < len(lines):
        if is_blank_or_separator(lines[at]):
            at += 1
            continue
        first = _below_label(lines, at, blocks)
        block = blocks.get(first) or (block if block and at < block.end_line else None)
        kind, stop = _span(lines, first, block)
        yield kind, at, stop, block
        at = stop


def _below_label(lines: list[str], at: int, blocks: dict[int, Block]) -> int:
    """A merge's label is part of the block below it. Gives that block's first line, or `at`."""
    if LABEL_LINE.fullmatch(lines[at]):
        below = at + 1 + (lines[at + 1 : at + 2] == [""])
        if below in blocks and _span(lines, below, blocks[below])[0] == "block":
            return below
    return at


def _span(lines: list[str], at: int, block: Block | None) -> tuple[Kind, int]:
    """The kind of the unit that starts at `lines[at]`, and where it stops."""
    line = lines[at]
    if block and block.line == at + 1:
        if stop := _expression_end(lines, at, block):
            return "block", stop
        if block.kind == "heading":
            return "heading", block.end_line
        if block.kind == "code":
            return "block", block.end_line
        if block.kind == "row":
            has_rule = at + 1 < len(lines) and TABLE_RULE.fullmatch(lines[at + 1])
            return ("table", at + 2) if has_rule else ("row", at + 1)
    if _RULE.fullmatch(line):
        return "rule", at + 1
    if _BULLET.match(line):
        return "item", at + 1
    if line.lstrip().startswith("|"):
        return "row", at + 1
    if _LINK_DEFINITION.fullmatch(line):
        return "block", at + 1
    return "quote" if line.lstrip().startswith(">") else "line", at + 1


def _expression_end(lines: list[str], at: int, block: Block) -> int:
    """The end of a formula, or of a SilverBullet expression or its output, which stays whole."""
    if block.kind != "paragraph":
        return 0
    if lines[at].startswith("<!--#lua"):
        near = range(at, min(at + _OUTPUT_LINES, len(lines)))
        return next((n + 1 for n in near if "<!--/lua-->" in lines[n]), 0)
    first, last = lines[at].strip(), lines[block.end_line - 1].strip()
    is_expression = first.startswith("${") and first.count("{") > first.count("}")
    return block.end_line if first == "$$" == last or (is_expression and last.endswith("}")) else 0
