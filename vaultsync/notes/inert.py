"""Stores text from outside so that it does nothing, and shows stored text as an editor would.

Inert text has nothing that an editor runs or hides, but its links and tags work. Escaped text goes
further, for other people's words: no link, tag or attribute in it takes effect either.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from urllib.parse import quote

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notes.blocks import read_blocks
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import link_to, readable, without_ending

_LINE_CHARACTERS = 1000
# Escapes and code spans come first, so that what they hold is passed over.
_ACTIVE = re.compile(
    r"\\[\\`]|(?P<ticks>`++)(?:[^`]++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks)(?!`)|`++"
    r"|(?P<opener>\$(?=\{)|<(?=!--)|%(?=%))"
)
_MARKUP = re.compile(r"[\\`\[\]<|]|#(?=\S)|#$|(?<=:):|\$(?=[{A-Za-z_])|%(?=%)")
_BREAKS_WIKILINK = re.compile(r"[\[\]|#^@$`<>\\]|%%|\.\w+$|^\s|\s$|[\x00-\x1f]")
_LEADING = re.compile(r"^(?:[-+*>#~_=]|\d+[.)](?= ))")
# These two also match the escapes that are there already, so that adding one can be undone.
_OPENER = re.compile(r"\$\\*+(?=\{)|<\\*+(?=!--)|%\\*+(?=%)")
_EXECUTABLE_FENCE = re.compile(
    r"(?P<fence>(?:(?<!`)`{3,}+|(?<!~)~{3,}+)[ \t]*+)(?P<guards>(?:text )*+)"
    r"(?=(?:space-(?:lua|style|script|config)|query|template|include|dataviewjs)\b)",
    re.I,
)
# Parsers differ on a span that crosses a line or a table's cell, so those count as prose.
_SPAN = re.compile(r"(?<![`\\])(`++)[^`|]++\1(?!`)")
_HTML = re.compile(r"^[ \t>*+\d.)-]*+<(?:[A-Za-z/?]|![A-Za-z\[])", re.M)


def inert(text: str) -> str:
    """Escapes what an editor would run or hide: `${...}`, `<!--` and `%%`.

    Links, tags and attributes stay as they are: writing those is the point of a note.
    """
    return _ACTIVE.sub(lambda match: match.group() + ("\\" if match["opener"] else ""), text)


def inert_sentence(text: str) -> str:
    """`text` ready to follow a date. Empty and oversized text is refused."""
    if len(text) > limits.ENTRY_CHARACTERS:
        raise VaultError(
            f"The text has {len(text):,} characters, and an entry holds "
            f"{limits.ENTRY_CHARACTERS:,}. Save it as a note of its own, or send it in parts."
        )
    if not (line := one_line(text)):
        raise VaultError("The text is empty, so nothing was written. Give a sentence to keep.")
    return inert(line)


def inert_line(what: str, text: str, *, needed: bool = False) -> str:
    """A short text, such as a title, as one inert line. `what` names it in an error."""
    if len(text) > _LINE_CHARACTERS:
        raise VaultError(
            f"The {what} has {len(text):,} characters, and holds {_LINE_CHARACTERS:,}. Shorten it."
        )
    if not (line := inert(one_line(text))) and needed:
        raise VaultError(f"The {what} is empty, so nothing was written. Give a few words.")
    return line


def inert_body(text: str) -> str:
    """`inert` for many lines. Code stays as it is, since `${HOME}` in a script is not run."""
    text = _sub_outside_code(text, lambda match: f"{match[0]}\\")
    # A block such as space-lua is run unless another language is named first.
    return _EXECUTABLE_FENCE.sub(lambda match: f"{match[0]}text ", text)


def original_body(text: str) -> str:
    """Undoes `inert_body`."""
    text = _EXECUTABLE_FENCE.sub(lambda m: m["fence"] + m["guards"][len("text ") :], text)
    return _sub_outside_code(text, lambda match: match[0].removesuffix("\\"))


def _sub_outside_code(text: str, change: Callable[[re.Match[str]], str]) -> str:
    if not _OPENER.search(text):
        return text
    lines = text.split("\n")
    blocks = read_blocks(lines)
    fences = (b for b in blocks if b.kind == "code" and b.text.startswith(("```", "~~~")))
    code = {number for block in fences for number in block.span}
    prose = {number: line for number, line in enumerate(lines, 1) if number not in code}
    # Inside a block of HTML a fence starts no code, so with any HTML nothing counts as code.
    if any(map(_HTML.match, prose.values())):
        return _OPENER.sub(change, text)
    # A stray backtick makes it uncertain where the code spans of its whole block lie.
    stray = {number for number, line in prose.items() if "`" in _SPAN.sub("", line)}
    uncertain = stray.union(*(block.span for block in blocks if not stray.isdisjoint(block.span)))
    for number, line in prose.items():
        spans = [] if number in uncertain else [match.span() for match in _SPAN.finditer(line)]
        edges = [0, *(edge for span in spans for edge in span), len(line)]
        parts = [line[start:end] for start, end in pairwise(edges)]
        parts[::2] = [_OPENER.sub(change, part) for part in parts[::2]]
        lines[number - 1] = "".join(parts)
    return "\n".join(lines)


def display_text(text: str) -> str:
    """Stored text on one line, as an editor shows it: labels for links, and no escapes."""
    return one_line(re.sub(r"(?<=\$)\\(?=\{)|(?<=<)\\(?=!--)|(?<=%)\\(?=%)", "", readable(text)))


def escaped_text(text: str) -> str:
    """Markdown as an editor shows it, escaped so that it stays plain even in a link's label."""
    return escape_markup(display_text(text))


def escape_markup(line: str) -> str:
    """Escapes a line that is not Markdown, so that an editor shows every character of it."""
    return _MARKUP.sub(_character_reference, line)


def escaped_item(text: str) -> str:
    """`escaped_text` for the start of a list item, where a leading bullet or # is escaped too."""
    return _LEADING.sub(_character_reference, escaped_text(text))


def _character_reference(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}&#{ord(match[0][-1])};"


def note_link(path: str, label: str) -> str:
    """A wikilink, or a Markdown link where a wikilink cannot hold the path or the label."""
    words = escaped_text(label) or "note"
    if _BREAKS_WIKILINK.search(without_ending(path)) or "&#" in words:
        return f"[{words}](/{quote(path)})"
    return link_to(path, words)
