"""mistune plugins for what Obsidian and SilverBullet read, and mistune's own plugins do not."""

import re
from collections.abc import Callable
from typing import Any

from mistune import BlockParser, BlockState, InlineParser, InlineState, Markdown
from mistune.plugins.footnotes import footnotes
from mistune.plugins.table import table

from vaultsync.notes.inline import TAG_WORD
from vaultsync.notes.links import WIKILINK

PIPE = "\ufdd1"
"""A noncharacter, which stands for a pipe within a table's cell until the note is rendered."""
BLOCK_ID = r"(?<!\S)\^[A-Za-z0-9-]++[ \t]*+(?=\n|\Z)"

_ATTRIBUTE = (
    r"\[(?P<attribute_key>[^\W\d][\w -]{0,40}+)::?+(?!//)[ \t]*+"
    r"(?P<attribute_value>(?:[^\[\]\n]++|\[\[[^\[\]\n]*+\]\])++)\](?!\()"
)
_TAG = rf"#(?<![^\s(]#)(?!\d+\b)(?P<tag_name>{TAG_WORD})"
_TABLE = (
    r"^ {0,3}(?=[^\n]*\|)\S[^\n]*+\n"
    r"(?=[^\n]*\|) {0,3}\|?(?:[ \t]*+:?-++:?[ \t]*+\|?)++[ \t]*+\n"
    r"(?:(?=[^\n]*\|)[^\n]++\n)*+"
)
# SilverBullet lets a wikilink's pipe stand unescaped in a table.
_WITHIN_A_CELL = re.compile(rf"{WIKILINK}|\\.")
_MOST_COLUMNS = 100
_COMMENT_OR_CONTAINER = (
    r"^ {0,3}(?:(?P<comment_start><!--|%%)"
    r"|<(?P<container_name>details|div|figure|center|blockquote)(?:\s[^<>]*+)?>)"
)
_INLINE_FOOTNOTE = r"\^\[(?!\[)(?P<footnote_words>(?:[^\[\]]|\[\[?[^\[\]]*+\]\]?)++)\]"
_COMMENT_ENDS = {"<!--": "-->", "%%": "%%"}


def _token_of(kind: str, group: str | int, **attributes: str) -> Callable[..., int]:
    """Returns a rule that makes a token of a group. `attributes` name its other groups."""

    def parse(_: InlineParser, match: re.Match[str], state: InlineState) -> int:
        attrs = {name: match[source] for name, source in attributes.items()}
        state.append_token({"type": kind, "raw": match[group], "attrs": attrs})
        return match.end()

    return parse


def links_and_tags(markdown: Markdown) -> None:
    """`[[Note]]`, `[key: value]` and `#tag`."""
    wiki = _token_of("wiki", "wiki_target", embedded="wiki_embedded")
    attribute = _token_of("attribute", "attribute_value", key="attribute_key")
    markdown.inline.register("wiki", f"(?P<wiki_embedded>!?){WIKILINK}", wiki, before="link")
    markdown.inline.register("attribute", _ATTRIBUTE, attribute, before="link")
    markdown.inline.register("tag", _TAG, _token_of("tag", "tag_name"))


def uneven_tables(markdown: Markdown) -> None:
    """mistune's table needs the same number of cells in each row, so short rows are filled up."""
    table(markdown)
    block = markdown.block
    block.register("uneven_table", _TABLE, _parse_uneven_table, before="table")
    block.block_quote_rules.append("uneven_table")
    block.list_rules.append("uneven_table")


def _parse_uneven_table(block: BlockParser, match: re.Match[str], state: BlockState) -> int | None:
    text = _WITHIN_A_CELL.sub(lambda part: re.sub(r"\\?\|", PIPE, part[0]), match[0])
    lines = (line.strip().removeprefix("|").removesuffix("|") for line in text[:-1].split("\n"))
    rows = [line.split("|") for line in lines]
    if (width := max(map(len, rows))) > _MOST_COLUMNS:
        return None
    even = "".join(f"| {' | '.join(row + [''] * (width - len(row)))} |\n" for row in rows)
    block.parse(child := state.child_state(even), ["table"])
    state.tokens += child.tokens
    return match.end()


def all_footnotes(markdown: Markdown) -> None:
    """mistune's plugin drops a footnote that nothing refers to, and knows no `^[inline]` one."""

    def keep(_: Markdown, result: Any, state: BlockState) -> Any:
        keys = (*state.env.get("footnotes", ()), *state.env.get("ref_footnotes", ()))
        state.env["footnotes"] = [*dict.fromkeys(keys)]
        return result

    markdown.after_render_hooks.append(keep)
    footnotes(markdown)
    markdown.inline.register("aside", _INLINE_FOOTNOTE, _parse_inline_footnote)


def _parse_inline_footnote(inline: InlineParser, match: re.Match[str], state: InlineState) -> int:
    children = inline(match["footnote_words"], state.env)
    state.append_token({"type": "aside", "children": children})
    return match.end()


def comments_and_html(markdown: Markdown) -> None:
    """Comments, `^block` ids, and blocks of HTML, in which both editors go on reading Markdown."""
    block = markdown.block
    # mistune ends a list or a quote at the rule of this name.
    block.register("block_html", _COMMENT_OR_CONTAINER, _parse_block_html)
    for rules in (block.rules, block.block_quote_rules, block.list_rules):
        rules[:] = ["block_html", *(rule for rule in rules if not rule.endswith("_html"))]
    markdown.inline.register("comment", r"%%(?:[^%]|%(?!%))*+%%", _token_of("comment", 0))
    markdown.inline.register("block_id", BLOCK_ID, _token_of("comment", 0))


def _parse_block_html(block: BlockParser, match: re.Match[str], state: BlockState) -> int | None:
    if match["comment_start"]:
        return _parse_block_comment(match, state)
    return _parse_container(block, match, state)


def _parse_block_comment(match: re.Match[str], state: BlockState) -> int | None:
    """One that is never closed stays text, so that a slip does not hide the rest of the note."""
    ending = _COMMENT_ENDS[match["comment_start"]]
    if (at := state.src.find(ending, match.end())) < 0:
        return None
    end = at + len(ending)
    state.append_token({"type": "comment", "raw": state.src[match.start() : end]})
    return end + state.src.startswith("\n", end)


def _parse_container(block: BlockParser, match: re.Match[str], state: BlockState) -> int | None:
    if state.depth() >= block.max_nested_level - 1:
        return None
    name, still_open = match["container_name"], 1
    for tag in re.compile(rf"<(/?){name}(?:\s[^<>]*+)?>").finditer(state.src, match.end()):
        still_open += -1 if tag[1] else 1
        if not still_open:
            inside = state.src[match.end() : tag.start()].strip()
            block.parse(child := state.child_state(f"{inside}\n"))
            attrs = {"name": name}
            state.append_token({"type": "container", "children": child.tokens, "attrs": attrs})
            return tag.end() + state.src.startswith("\n", tag.end())
    return None
