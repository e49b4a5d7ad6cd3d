"""Links that only one editor has: Logseq's other names for a page, and Dendron's order."""

import re
from dataclasses import replace
from urllib.parse import unquote

from vaultsync.disk.editors import Dialect
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import WIKILINK, name_of
from vaultsync.notes.parse import Entry, Note

_WIKILINK = re.compile(WIKILINK)
_DENDRON_VAULT = re.compile(r"^dendron://[^/]*/")


def in_dialect(note: Note, dialect: Dialect) -> Note:
    """The note as its editor reads it. The `text` of each entry stays verbatim."""
    if dialect == "logseq":
        return replace(note, aliases=tuple(dict.fromkeys([*note.aliases, *_logseq_names(note)])))
    if dialect == "dendron":
        return replace(note, entries=tuple(map(_dendron_entry, note.entries)))
    return note


def with_targets_first(text: str, dialect: Dialect) -> str:
    """Dendron writes `[[label|target]]`, and may name its vault before the target."""

    def turned(match: re.Match[str]) -> str:
        label, _, target = match["wiki_target"].rpartition("|")
        target, label = _DENDRON_VAULT.sub("", target.strip()), label.removesuffix("\\").strip()
        pipe = "\\|" if "\\|" in match[0] else "|"
        return f"[[{target}{pipe}{label}]]" if label else f"[[{target}]]"

    return _WIKILINK.sub(turned, text) if dialect == "dendron" else text


def _dendron_entry(entry: Entry) -> Entry:
    if not entry.links:
        return entry
    sentence = with_targets_first(entry.sentence, "dendron")
    values = tuple((key, with_targets_first(value, "dendron")) for key, value in entry.attributes)
    links = read_inline(with_targets_first(entry.text, "dendron")).links
    return replace(entry, sentence=sentence, attributes=values, links=tuple(links))


def _logseq_names(note: Note) -> list[str]:
    """A file's name has `___` or `%2F` for a slash. The first block has the page's properties."""
    name = name_of(note.path)
    names = [unquote(name.replace("___", "/"))]
    first = next((entry for entry in note.entries if entry.kind != "field"), None)
    for key, value in first.attributes if first and not first.private else ():
        if key.lower() == "title":
            names.append(value)
        elif key.lower() in ("alias", "aliases"):
            names += (item.strip("#[]") for item in as_list(value, ",，"))
    return [other for other in names if other and other != name]
