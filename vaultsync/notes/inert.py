"""Stores text from outside so that it does nothing, and shows stored text as an editor would.

Inert text has nothing that an editor runs or hides, but its links and tags work. Escaped text goes
further, for other people's words: no link, tag or attribute in it takes effect either.

Inline code is no exception. Editors differ on which backticks pair, as in "[k: `] ${1+1} `".

The tests read such text with @lezer/markdown, which SilverBullet extends, since SilverBullet's npm
package lacks its whole parser.
"""

import re
from collections.abc import Callable
from urllib.parse import quote

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import link_to, readable, without_ending

_LINE_CHARACTERS = 1000
# For SilverBullet "< b>" is a tag too, even over two lines of a quote.
_TAG_START = r"(?=[\s>]*+(?:[A-Za-z/?]|\Z)|![A-Za-z\[])"
# HTML gets a character reference, since a link before it could swallow a backslash. An address in
# angle brackets and SilverBullet's `#<two words>` are no HTML.
_HTML = (
    rf"<{_TAG_START}(?!https?://[\w./#~-]++>|[\w.+-]++@[\w.-]++>)"
    r"(?!(?<=#<)(?:(?<!\S#<)[\w /-]++|(?i:private)[\w/]*+)>)"
)
_ACTIVE = re.compile(rf"\$(?=\{{)|<(?=!--)|%(?=%)|(?P<html>{_HTML})")
_MARKUP = re.compile(r"[\\`\[\]<|]|#(?=\S)|#$|(?<=:):|\$(?=[{A-Za-z_])|%(?=%)")
_BREAKS_WIKILINK = re.compile(r"[\[\]|#^@$`<>\\]|%%|\.\w+$|^\s|\s$|[\x00-\x1f]")
_LEADING = re.compile(r"^(?:[-+*>#~_=]|\d+[.)](?= ))")
# These two also match the escapes that are there already, so that adding one can be undone.
_OPENER = re.compile(
    rf"\$\\*+(?=\{{)|<\\*+(?=!--)|%\\*+(?=%)|(?P<html>{_HTML})|&#(?P<number>0*+60);{_TAG_START}"
)
_EXECUTABLE_FENCE = re.compile(
    r"(?P<fence>(?:(?<!`)`{3,}+|(?<!~)~{3,}+)[ \t]*+)(?P<guards>(?:text )*+)"
    r"(?=(?:space-(?:lua|style|script|config)|query|template|include|dataviewjs)\b)",
    re.I,
)
# What every parser takes for a block of code: fences on lines of their own, indented alike by at
# most three spaces, around lines that are indented no less and of which none could close it.
_SURE_CODE = re.compile(
    r"(?P<indent> {0,3})(?P<fence>`{3,}+|~{3,}+)[^`\r\n]*+\r?\n"
    r"(?:(?:(?P=indent)(?![ \t]*+(?P=fence))[^\r\n]*+)?\r?\n)*+"
    r"(?P=indent)(?P=fence)(?=\r?$)",
    re.M,
)
# A line that may open a block of code or of HTML.
_OPENS_BLOCK = re.compile(
    r"(?<![^\r\n])[ \t>*+\d.)-]*+(?:```|~~~|(?:<|&#0*+60;)\\*+ *+[A-Za-z/?!])"
)
_FRONTMATTER = re.compile(r"\s*+---.*?(?:^---\r?$|\Z)", re.M | re.S)


def inert(text: str) -> str:
    """Escapes what an editor would run or hide: `${...}`, HTML, `<!--` and `%%`.

    Links, tags and attributes stay as they are: writing those is the point of a note.
    """
    return _ACTIVE.sub(lambda match: "&#60;" if match["html"] else f"{match[0]}\\", text)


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
    """`inert` for many lines. A plainly fenced script stays as it is: its `${HOME}` is not run."""
    text = _sub_outside_code(text, _with_escape)
    # A block such as space-lua is run unless another language is named first.
    return _EXECUTABLE_FENCE.sub(lambda match: f"{match[0]}text ", text)


def original_body(text: str) -> str:
    """Undoes `inert_body`."""
    text = _EXECUTABLE_FENCE.sub(lambda m: m["fence"] + m["guards"][len("text ") :], text)
    return _sub_outside_code(text, _without_escape)


def _with_escape(opener: re.Match[str]) -> str:
    if opener["number"]:
        return f"&#0{opener['number']};"
    return "&#60;" if opener["html"] else f"{opener[0]}\\"


def _without_escape(opener: re.Match[str]) -> str:
    if number := opener["number"]:
        return "<" if number == "60" else f"&#{number[1:]};"
    return opener[0].removesuffix("\\")


def _sub_outside_code(text: str, change: Callable[[re.Match[str]], str]) -> str:
    """After the first block that parsers could read differently, nothing counts as code."""
    frontmatter = _FRONTMATTER.match(text)
    parts, at = [], 0
    while opening := _OPENS_BLOCK.search(text, at):
        code = _SURE_CODE.match(text, opening.start())
        if not code or (frontmatter and code.start() < frontmatter.end()):
            break
        parts += [_OPENER.sub(change, text[at : code.start()]), code[0]]
        at = code.end()
    return "".join([*parts, _OPENER.sub(change, text[at:])])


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
