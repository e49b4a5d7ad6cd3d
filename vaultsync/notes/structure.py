"""mistune's block parser, held to linear time and bounded depth on any input."""

import re
from typing import Any

import mistune

from vaultsync import limits

Token = dict[str, Any]

# HTML and link definitions stay paragraphs, so that their words can be found.
_RULES = [r for r in mistune.BlockParser.DEFAULT_RULES if r not in ("raw_html", "ref_link")]
# How a line starts decides what it is, and mistune would copy all of it at every depth.
_LINE_HEAD = 300
_ONE_LINE_ITEM = re.compile(r"[-*+] ((?:[^\W\d_]|\d{4}-|\[).*\n)(?=[-*+] )")


class TooIntricateError(Exception):
    """The text is past limits.NOTE_LINES."""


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
        super().__init__(_RULES, _RULES, max_nested_level=limits.NESTING)
        self.rules = _RULES
        # A list or quote asks for this rule by name to see where it ends. A quote does not ask
        # for headings, though one ends it in every editor.
        self.specification["block_html"] = r"^ {0,3}#{1,6}(?:[ \t]|$)"

    def parse(self, state: mistune.BlockState, rules: list[str] | None = None) -> None:
        state.env["lines"] = state.env.get("lines", 0) + (state.src.count("\n") or 1)
        if state.env["lines"] > limits.NOTE_LINES:
            raise TooIntricateError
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


def read_structure(lines: list[str]) -> list[Token]:
    """mistune's tokens. They hold only the start of a long line."""
    state = _State()
    state.process("".join(f"{line[:_LINE_HEAD]}\n" for line in lines))
    _PARSER.parse(state)
    return state.tokens
