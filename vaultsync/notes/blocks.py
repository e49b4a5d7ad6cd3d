"""Splits Markdown into blocks with exact line numbers.

mistune's block parser decides the structure, held to linear time and bounded depth on any input.
It keeps no positions, but its leaves come in source order and keep their lines apart, so one
cursor moving down the source finds each of them again.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

import mistune

from vaultsync import limits
from vaultsync.language.sentences import closes_fence

_Token = dict[str, Any]
BlockKind = Literal["heading", "item", "paragraph", "row", "code"]

# HTML and link definitions stay paragraphs, so that their words can be found.
_PARSER_RULES = [r for r in mistune.BlockParser.DEFAULT_RULES if r not in ("raw_html", "ref_link")]
# mistune sees only this much of a line: the start decides what a line is, and mistune would copy
# the whole line at every depth.
_LINE_HEAD = 300
_ONE_LINE_ITEM = re.compile(r"[-*+] ((?:[^\W\d_]|\d{4}-|\[).*\n)(?=[-*+] )")
_LEADING_MARKERS = re.compile(r"^(?:[\s>]|(?:[-*+]|\d{1,9}[.)]|#{1,6})(?=\s))*+")
_MARKERS = re.compile(r"(?:[ \t]*+(?:>|[-*+](?=[ \t]|$)|\d{1,9}[.)](?=[ \t])))*+[ \t]*")
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t>|:-]++")
_MANY_BLANKS = re.compile(r"\n\n\n\n+")
_WORD = re.compile(r"[^\W_]")
# Hermes puts this on a line of its own between the entries of its memory files.
HERMES_SEPARATOR = "§"
_BLANK = re.compile(rf"[\s>]*+|\s*+{HERMES_SEPARATOR}\s*+")


@dataclass(frozen=True, slots=True)
class Block:
    """`parent` is the line of the list item that holds it, and `lead` the first line of the quote
    or table that does; 0 if none. `unclosed` is the closing fence that a code block lacks.

    A heading inside a list or quote opens no section, so it counts as prose.
    """

    kind: BlockKind
    line: int
    end_line: int
    text: str
    parent: int = 0
    level: int = 0
    unclosed: str = ""
    lead: int = 0

    @property
    def span(self) -> range:
        return range(self.line, self.end_line + 1)


def is_blank_or_separator(line: str) -> bool:
    return line.strip() in ("", HERMES_SEPARATOR)


def read_blocks(lines: list[str], first: int = 0) -> list[Block]:
    """The blocks of `lines[first:]`. Text is verbatim from after the list or quote marker."""
    # Text pasted from a page or a word processor has no-break spaces around its markers.
    lines = [
        _LEADING_MARKERS.sub(lambda lead: lead[0].replace("\xa0", " "), x) if "\xa0" in x else x
        for x in lines
    ]
    if len(lines) - first > limits.NOTE_LINES:
        return _one_block(lines, first)
    body = ["" if x.strip() == HERMES_SEPARATOR else x[:_LINE_HEAD] for x in lines[first:]]
    state = _State()
    state.process(_MANY_BLANKS.sub("\n\n\n", "\n".join([*body, ""])))
    try:
        _PARSER.parse(state)
    except _TooLongError:
        return _one_block(lines, first)
    walker = _Walker(lines, first)
    walker.walk(state.tokens, parent=0, opens_item=False)
    walker.skip_to(len(lines))
    return walker.blocks


def _one_block(lines: list[str], first: int) -> list[Block]:
    """A note past the limit is one block: still searchable, and private if any part of it is."""
    body = "\n".join(lines[first:]).rstrip()
    text = body.lstrip()
    end_line = first + 1 + body.count("\n")
    return [Block("paragraph", end_line - text.count("\n"), end_line, text)] if text else []


def without_markers(line: str) -> str:
    return _MARKERS.sub("", line, count=1)


def _heading_text(line: str) -> str:
    text = without_markers(line).lstrip("#").rstrip()
    unclosed = text.rstrip("#")
    return (unclosed if unclosed[-1:].isspace() else text).strip()


class _TooLongError(Exception):
    """The text has more lines than limits.NOTE_LINES."""


class _State(mistune.BlockState):
    """Keeps a paragraph as `parts`, since adding to its text line by line is quadratic."""

    in_container = False

    def add_paragraph(self, text: str) -> None:
        if self.tokens and self.tokens[-1]["type"] == "paragraph":
            self.tokens[-1]["parts"].append(text)
        else:
            self.tokens.append({"type": "paragraph", "parts": [text]})

    def append_paragraph(self) -> int | None:
        if not self.tokens or self.tokens[-1]["type"] != "paragraph":
            return None
        end = self.find_line_end()
        self.add_paragraph(self.get_text(end))
        return end


class _Parser(mistune.BlockParser):
    def __init__(self) -> None:
        super().__init__(_PARSER_RULES, _PARSER_RULES, max_nested_level=limits.NESTING)
        self.rules = _PARSER_RULES
        # A list or quote asks for this rule by name to see where it ends. A quote does not ask
        # for headings, though one ends it in every editor.
        self.specification["block_html"] = r"^ {0,3}#{1,6}(?:[ \t]|$)"

    def parse(self, state: mistune.BlockState, rules: list[str] | None = None) -> None:
        state.env["lines"] = state.env.get("lines", 0) + (state.src.count("\n") or 1)
        if state.env["lines"] > limits.NOTE_LINES:
            raise _TooLongError
        super().parse(state, rules)

    def parse_method(self, m: re.Match[str], state: mistune.BlockState) -> int | None:
        """A list or quote parses whatever ends it, so a run of them would recurse without end.

        Here it only stops, and the main loop goes on from that line.
        """
        assert isinstance(state, _State)
        if state.in_container:
            state.append_token({"type": "blank_line"})
            return state.cursor
        state.in_container = m.lastgroup in ("list", "block_quote")
        end = super().parse_method(m, state)
        state.in_container = False
        return end

    def parse_atx_heading(self, m: re.Match[str], state: mistune.BlockState) -> int:
        """Leaves out the text, which mistune trims in quadratic time."""
        state.append_token({"type": "heading", "attrs": {"level": len(m["atx_1"])}})
        return m.end() + 1

    def parse_list(self, m: re.Match[str], state: mistune.BlockState) -> int:
        """Most of a vault is one-line items, which need no parser of their own each."""
        end = m.start()
        while item := _ONE_LINE_ITEM.match(state.src, end):
            text = {"type": "paragraph", "parts": [item[1]]}
            state.append_token({"type": "list_item", "children": [text]})
            end = item.end()
        return end if end > m.start() else super().parse_list(m, state)


_PARSER = _Parser()


class _Walker:
    """Turns mistune's tokens into blocks, by finding each token's lines in the source."""

    def __init__(self, lines: list[str], at: int) -> None:
        self.blocks: list[Block] = []
        self._lines = lines
        self._at = at
        self._skipped: set[int] = set()
        # Each open list, item or quote: its type, and the number of blocks before it.
        self._open: list[tuple[str, int]] = []

    def walk(self, tokens: list[_Token], parent: int, opens_item: bool) -> None:
        for token in tokens:
            kind = token["type"]
            before = len(self.blocks)
            if "children" in token:
                self._open.append((kind, before))
                self.walk(token["children"], parent, kind == "list_item")
                self._open.pop()
            elif kind == "heading" and not self._open:
                self._heading(token)
            elif kind == "block_code":
                self._code(token, parent)
            elif kind == "heading" or "parts" in token:
                text = "".join(token.get("parts", "#"))
                self._prose(text, "item" if opens_item else "paragraph", parent)
                if token.get("style") == "setext":
                    self._at += 1
            if opens_item and (line := self._first_parsed(before)):
                parent, opens_item = line, False

    def skip_to(self, stop: int) -> None:
        """Moves the cursor to `stop`. Words that the parser passed over still become blocks."""
        for at in range(self._at, stop):
            if self._lines[at] and _WORD.search(text := without_markers(self._lines[at])):
                above = self.blocks[-1].line if self.blocks else 0
                self.blocks.append(Block("paragraph", at + 1, at + 1, text.strip(), lead=above))
                self._skipped.add(at + 1)
        self._at = stop

    def _first_parsed(self, since: int) -> int:
        """The line of the first block from `since` on that the parser itself found, or 0."""
        lines = (self.blocks[at].line for at in range(since, len(self.blocks)))
        return next((line for line in lines if line not in self._skipped), 0)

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

    def _text(self, start: int, end: int) -> str:
        return "\n".join(
            [without_markers(self._lines[start]), *self._lines[start + 1 : end + 1]]
        ).strip()

    def _lead(self, start: int) -> int:
        """The first block of the innermost quote that has one yet, else the block at `start`."""
        quotes = [before for kind, before in reversed(self._open) if kind == "block_quote"]
        return next(filter(None, map(self._first_parsed, quotes)), start + 1) if quotes else 0

    def _add(self, kind: BlockKind, start: int, end: int, parent: int, lead: int = 0) -> None:
        text, lead = self._text(start, end), lead or self._lead(start)
        self.blocks.append(Block(kind, start + 1, end + 1, text, parent, lead=lead))

    def _heading(self, token: _Token) -> None:
        underlined = "parts" in token
        if not (span := self._take("".join(token["parts"]) if underlined else "#")):
            return
        text = self._text(*span) if underlined else _heading_text(self._lines[span[0]])
        self._at = min(self._at + underlined, len(self._lines))
        level = token["attrs"]["level"]
        self.blocks.append(Block("heading", span[0] + 1, self._at, text, level=level))

    def _code(self, token: _Token, parent: int) -> None:
        fence = token.get("marker", "")
        if not (span := self._take(f"{fence}\n{token['raw']}")):
            return
        start, end = span
        if fence:
            rest = range(self._at, len(self._lines))
            closing = next((at for at in rest if not _BLANK.fullmatch(self._lines[at])), None)
            if closing is not None and closes_fence(self._lines[closing], fence):
                end, self._at, fence = closing, closing + 1, ""
        text = "\n".join(self._lines[start : end + 1]).strip()
        unclosed, lead = "" if self._open else fence, self._lead(start)
        self.blocks.append(Block("code", start + 1, end + 1, text, parent, 0, unclosed, lead))

    def _prose(self, text: str, kind: BlockKind, parent: int) -> None:
        if not (span := self._take(text)):
            return
        start, end = span
        rules = (at for at in range(start + 1, end + 1) if TABLE_RULE.fullmatch(self._lines[at]))
        if (rule := next(rules, None)) is None:
            self._add(kind, start, end, parent)
            return
        if rule - 1 > start:
            self._add(kind, start, rule - 2, parent)
        self._add("row", rule - 1, rule - 1, parent, lead=start + 1 if rule - 1 > start else 0)
        for at in range(rule + 1, end + 1):
            self._add("row", at, at, parent, lead=rule)
