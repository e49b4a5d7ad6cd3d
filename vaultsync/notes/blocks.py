"""Splits Markdown into blocks with exact line numbers.

mistune decides the structure but keeps no positions. Its leaves come in source order and keep
their lines apart, so one cursor moving down the source finds each of them again.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

import mistune

from vaultsync import limits

BlockKind = Literal["heading", "item", "paragraph", "row", "code"]

# HTML and link definitions stay paragraphs, so that their words can be found.
_RULES = [r for r in mistune.BlockParser.DEFAULT_RULES if r not in ("raw_html", "ref_link")]
_PARSER = mistune.BlockParser(_RULES, _RULES, max_nested_level=limits.NESTING)
_PARSER.rules = _RULES
# A list or quote asks for this rule by name to see where it ends.
_PARSER.specification["block_html"] = "(?!)"

_MARKERS = re.compile(r"(?:[ \t]*(?:>|(?:[-*+]|\d{1,9}[.)])(?=[ \t]|$)))*[ \t]*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t>|:-]+")
_WORD = re.compile(r"\w")
HERMES_SEPARATOR = "§"


@dataclass(frozen=True, slots=True)
class Block:
    """`parent` is the line of the list item that holds it; `unclosed` the fence it lacks."""

    kind: BlockKind
    line: int
    end_line: int
    text: str
    parent: int = 0
    level: int = 0
    unclosed: str = ""


def read_blocks(lines: list[str], first: int = 0) -> list[Block]:
    """The blocks of `lines[first:]`. Text is verbatim from after the list or quote marker."""
    state = mistune.BlockState()
    body = ("" if x.strip() == HERMES_SEPARATOR else x for x in lines[first:])
    state.process("\n".join(body) + "\n")
    _PARSER.parse(state)
    walker = _Walker(lines, first)
    walker.walk(state.tokens, parent=0, opens_item=False)
    walker.skip_to(len(lines))
    return walker.blocks


class _Walker:
    def __init__(self, lines: list[str], at: int) -> None:
        self.blocks: list[Block] = []
        self._lines = lines
        self._at = at

    def walk(self, tokens: list[dict[str, Any]], parent: int, opens_item: bool) -> None:
        for token in tokens:
            kind = token["type"]
            before = len(self.blocks)
            if "children" in token:
                self.walk(token["children"], parent, kind == "list_item")
            elif kind == "heading":
                self._heading(token, parent)
            elif kind == "block_code":
                self._code(token, parent)
            elif kind in ("paragraph", "block_text"):
                self._prose(token["text"], "item" if opens_item else "paragraph", parent)
            if opens_item and len(self.blocks) > before:
                parent, opens_item = self.blocks[before].line, False

    def skip_to(self, stop: int) -> None:
        """Whatever words the parser passed over still become a block: nothing goes missing."""
        for at in range(self._at, stop):
            if _WORD.search(_MARKERS.sub("", self._lines[at], count=1)):
                self._add("paragraph", at, at, 0)
        self._at = stop

    def _take(self, text: str) -> tuple[int, int] | None:
        """Moves past the source lines of `text`, and gives the first and last of them."""
        start = None
        at = self._at
        for wanted in filter(None, map(str.strip, text.split("\n"))):
            piece = wanted.split(maxsplit=1)[0]
            while at < len(self._lines) and piece not in self._lines[at]:
                at += 1
            if at == len(self._lines):
                return None
            start = at if start is None else start
            at += 1
        if start is None:
            return None
        self.skip_to(start)
        self._at = at
        return start, at - 1

    def _add(self, kind: BlockKind, start: int, end: int, parent: int, unclosed: str = "") -> None:
        first = self._lines[start]
        first = first if kind == "code" else _MARKERS.sub("", first, count=1)
        text = "\n".join([first, *self._lines[start + 1 : end + 1]]).strip()
        self.blocks.append(Block(kind, start + 1, end + 1, text, parent, unclosed=unclosed))

    def _heading(self, token: dict[str, Any], parent: int) -> None:
        underlined = token["style"] == "setext"
        if span := self._take(token["text"] if underlined else "#"):
            self._at = min(self._at + underlined, len(self._lines))
            text, level = token["text"].strip(), token["attrs"]["level"]
            self.blocks.append(Block("heading", span[0] + 1, self._at, text, parent, level))

    def _code(self, token: dict[str, Any], parent: int) -> None:
        fence = token.get("marker", "")
        if not (span := self._take(f"{fence}\n{token['raw']}")):
            return
        start, end = span
        if fence:
            rest = range(self._at, len(self._lines))
            closing = next((at for at in rest if self._lines[at].strip(" \t>")), None)
            last = "" if closing is None else self._lines[closing].strip(" \t>")
            if closing is not None and last.startswith(fence) and not last.strip(fence[0]):
                end, self._at, fence = closing, closing + 1, ""
        is_top_level = not parent and self._lines[start].lstrip().startswith(fence)
        self._add("code", start, end, parent, fence if is_top_level else "")

    def _prose(self, text: str, kind: BlockKind, parent: int) -> None:
        if not (span := self._take(text)):
            return
        start, end = span
        rules = (at for at in range(start + 1, end + 1) if _TABLE_RULE.fullmatch(self._lines[at]))
        rule = next(rules, None)
        if rule is None:
            self._add(kind, start, end, parent)
            return
        if rule - 1 > start:
            self._add(kind, start, rule - 2, parent)
        self._add("row", rule - 1, rule - 1, parent)
        for at in range(rule + 1, end + 1):
            self._add("row", at, at, parent)
