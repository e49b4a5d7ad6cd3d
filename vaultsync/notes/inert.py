"""Makes given text safe to put on one line of a note."""

import re
from collections.abc import Callable
from itertools import pairwise
from urllib.parse import quote

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notes.blocks import read_blocks
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import link_to, readable, without_ending

# Escapes and code spans come first, so that what they hold is passed over.
_ACTIVE = re.compile(
    r"\\[\\`]|(?P<ticks>`++)(?:[^`]++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks)(?!`)|`++"
    r"|(?P<opener>\$(?=\{)|<(?=!--)|%(?=%))"
)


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


_LONGEST = 1000
_MARKUP = re.compile(r"[\\`\[\]<|]|#(?=\S)|#$|(?<=:):|\$(?=[{A-Za-z_])|%(?=%)")
_NO_WIKILINK = re.compile(r"[\[\]|#^@$`<>\\]|%%|\.\w+$|^\s|\s$|[\x00-\x1f]")
_LEADING = re.compile(r"^(?:[-+*>#~_=]|\d+[.)](?= ))")


def inert_line(what: str, text: str, *, needed: bool = False) -> str:
    """A caller's text as one inert line."""
    if len(text) > _LONGEST:
        raise VaultError(
            f"The {what} has {len(text):,} characters, and holds {_LONGEST:,}. Shorten it."
        )
    if not (line := inert(one_line(text))) and needed:
        raise VaultError(f"The {what} is empty, so nothing was written. Give a few words.")
    return line


def display_text(text: str) -> str:
    """As an editor shows it: labels for links, and no escapes."""
    return one_line(re.sub(r"(?<=\$)\\(?=\{)|(?<=<)\\(?=!--)|(?<=%)\\(?=%)", "", readable(text)))


def escaped_text(text: str) -> str:
    """No link, tag, attribute or expression in it takes effect, also inside a link's label."""
    return escape_markup(display_text(text))


def escape_markup(line: str) -> str:
    """`as_words`, for a line that is no Markdown: every character of it is shown."""
    return _MARKUP.sub(_reference, line)


def escaped_item(text: str) -> str:
    """`as_words`, for the start of a list item."""
    return _LEADING.sub(_reference, escaped_text(text))


def _reference(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}&#{ord(found[0][-1])};"


def note_link(path: str, label: str) -> str:
    """A wikilink, or a Markdown link where a wikilink cannot hold the path or the label."""
    words = escaped_text(label) or "note"
    if _NO_WIKILINK.search(without_ending(path)) or "&#" in words:
        return f"[{words}](/{quote(path)})"
    return link_to(path, words)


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


def original_body(text: str) -> str:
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
