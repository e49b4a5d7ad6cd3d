"""Many lines of Markdown, stored so that no editor runs or hides any, and read back as written."""

import re
from collections.abc import Callable
from itertools import pairwise

from vaultsync.notes.blocks import read_blocks

# Each takes in the escapes that are there already, so that adding one can be undone.
_OPENER = re.compile(r"\$\\*+(?=\{)|<\\*+(?=!--)|%\\*+(?=%)")
_RUN_FENCE = re.compile(
    r"(?P<fence>(?:(?<!`)`{3,}+|(?<!~)~{3,}+)[ \t]*+)(?P<guards>(?:text )*+)"
    r"(?=(?:space-(?:lua|style|script|config)|query|template|include|dataviewjs)\b)",
    re.I,
)
# Parsers differ on a span that crosses a line or a table's cell, so those count as prose.
_SPAN = re.compile(r"(?<![`\\])(`++)[^`|]++\1(?!`)")
_HTML = re.compile(r"^[ \t>*+\d.)-]*+<(?:[A-Za-z/?]|![A-Za-z\[])", re.M)


def inert_body(text: str) -> str:
    """Code stays as it is, since `${HOME}` in a script is not run."""
    text = _outside_code(text, lambda found: f"{found[0]}\\")
    return _RUN_FENCE.sub(lambda found: f"{found[0]}text ", text)


def as_written(text: str) -> str:
    text = _RUN_FENCE.sub(lambda found: found["fence"] + found["guards"][len("text ") :], text)
    return _outside_code(text, lambda found: found[0].removesuffix("\\"))


def _outside_code(text: str, change: Callable[[re.Match[str]], str]) -> str:
    if not _OPENER.search(text):
        return text
    lines = text.split("\n")
    blocks = read_blocks(lines)
    fences = [it for it in blocks if it.kind == "code" and it.text.startswith(("```", "~~~"))]
    code = {at for it in fences for at in range(it.line - 1, it.end_line)}
    # Inside a block of HTML, a fence is no fence.
    if any(_HTML.match(line) for at, line in enumerate(lines) if at not in code):
        return _OPENER.sub(change, text)
    odd = {at for at, line in enumerate(lines) if at not in code and "`" in _SPAN.sub("", line)}
    spans = [range(it.line - 1, it.end_line) for it in blocks]
    unsure = {at for span in spans if not odd.isdisjoint(span) for at in span} | odd

    def changed(at: int, line: str) -> str:
        kept = [] if at in unsure else [found.span() for found in _SPAN.finditer(line)]
        edges = [0, *(edge for span in kept for edge in span), len(line)]
        parts = (line[start:end] for start, end in pairwise(edges))
        return "".join(it if n % 2 else _OPENER.sub(change, it) for n, it in enumerate(parts))

    return "\n".join(line if at in code else changed(at, line) for at, line in enumerate(lines))
