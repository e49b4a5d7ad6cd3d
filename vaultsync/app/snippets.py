"""An entry as a line of plain words, with those of a query marked."""

import datetime
import re
from functools import lru_cache

from markupsafe import Markup

from vaultsync.app.note_syntax import BLOCK_ID
from vaultsync.index.query import (
    Query,
    matching_spans,
    parse_query,
    shown_excerpt,
    split_at_matches,
)
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.notes.frontmatter import read_frontmatter, scalars
from vaultsync.notes.links import readable

_MARKUP = re.compile(
    r"!?\[(?P<label>[^\[\]]+)\]\([^()]*\)|\*\*(?P<strong>[^*]+)\*\*| #pinned\b"
    r"|(?<!`)`(?P<code>[^`]+)`(?!`)|<(kbd|u|mark|su[bp])>(?P<formatted>[^<]*)</\4>"
    r"|^```\S*|```$|<!--[#/]lua|<!--|(?<!\S)-->|(?<=lua)-->|%%|\[\^[^\s\[\]]+\]:?"
    rf"|{BLOCK_ID}| ?\[from: said-[\w-]+\]"
    r"| ?\[(?:id|category|personal|confidence|source|verified|by|about|news): [^\[\]]*\]"
)
# A field whose value is a list, quoted or folded. Any other reads well as it stands.
_YAML_FIELD = re.compile(r"""[\w -]+:(?: *\n\s*(?:- |\S+:)| +(?:["'>|{]|\[(?!\[)))""")
_BOX = re.compile(r"^\[([ xX])\]")
_CHARACTERS = 320


def plain(text: str) -> str:
    if _YAML_FIELD.match(text) and (fields := read_frontmatter(f"---\n{text}\n---\n").fields):
        text = "; ".join(f"{field.key}: {', '.join(scalars(field.value))}" for field in fields)
    words = plain_words(text) or plain_words(text.replace("![[", "[[")) or readable(text)
    line = _MARKUP.sub(lambda match: match[match.lastgroup] if match.lastgroup else "", words)
    if line.startswith("|"):
        return " · ".join(cell.strip() for cell in line.strip("|").split("|"))
    return _BOX.sub(lambda box: "☐" if box[1] == " " else "☑", line.strip() or words)


@lru_cache(maxsize=4)
def _parsed(query: str) -> Query:
    """The day makes no difference to which words are marked."""
    return parse_query(query, datetime.date.today())


def has_match(text: str, query: str) -> bool:
    return bool(matching_spans(text, _parsed(query)))


def marked(text: str, query: str) -> Markup:
    pieces, mark = split_at_matches(text, _parsed(query)), Markup("<mark>{}</mark>").format
    return Markup().join(mark(piece) if at % 2 else piece for at, piece in enumerate(pieces))


def snippet(text: str, query: str = "") -> Markup:
    """Returns an entry as plain text, cut around the query's words, which are marked."""
    return marked(shown_excerpt(plain(text), _parsed(query), _CHARACTERS), query)
