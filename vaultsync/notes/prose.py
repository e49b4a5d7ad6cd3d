"""Other people's words on their way into a note or a message, where they must stay words."""

import re
from urllib.parse import quote

from vaultsync.errors import VaultError
from vaultsync.notes.inert import inert, one_line
from vaultsync.notes.links import link_to, readable, without_ending
from vaultsync.notes.parse import parse_note

_LONGEST = 1000
_MARKUP = re.compile(r"[\\`\[\]<|]|#(?=\S)|#$|(?<=:):|\$(?=[{A-Za-z_])|%(?=%)")
_NO_WIKILINK = re.compile(r"[\[\]|#^@$`<>\\]|%%|\.\w+$|^\s|\s$|[\x00-\x1f]")
_PRIVATE_TAG = re.compile(r" ?#private(?![\w/-])", re.I)
_LEADING = re.compile(r"^(?:[-+*>#~_=]|\d+[.)](?= ))")


def given(what: str, text: str, *, needed: bool = False) -> str:
    """A caller's text as one inert line."""
    if len(text) > _LONGEST:
        raise VaultError(
            f"The {what} has {len(text):,} characters, and holds {_LONGEST:,}. Shorten it."
        )
    if not (line := inert(one_line(text))) and needed:
        raise VaultError(f"The {what} is empty, so nothing was written. Give a few words.")
    return line


def is_marked_private(*texts: str | None) -> bool:
    entries = (it for text in texts if text for it in parse_note("", f"- x {text}").entries)
    return any(entry.private for entry in entries)


def untagged(text: str) -> str:
    return _PRIVATE_TAG.sub("", text).strip()


def shown(text: str) -> str:
    """As an editor shows it: labels for links, and no escapes."""
    return one_line(re.sub(r"(?<=\$)\\(?=\{)|(?<=<)\\(?=!--)|(?<=%)\\(?=%)", "", readable(text)))


def as_words(text: str) -> str:
    """No link, tag, attribute or expression in it takes effect, also inside a link's label."""
    return as_typed(shown(text))


def as_typed(line: str) -> str:
    """`as_words`, for a line that is no Markdown: every character of it is shown."""
    return _MARKUP.sub(_reference, line)


def as_item(text: str) -> str:
    """`as_words`, for the start of a list item."""
    return _LEADING.sub(_reference, as_words(text))


def _reference(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}&#{ord(found[0][-1])};"


def note_link(path: str, label: str) -> str:
    """A wikilink, or a Markdown link where a wikilink cannot hold the path or the label."""
    words = as_words(label) or "note"
    if _NO_WIKILINK.search(without_ending(path)) or "&#" in words:
        return f"[{words}](/{quote(path)})"
    return link_to(path, words)
