"""An entry as one line of plain words, for an assistant to read."""

import re
from functools import lru_cache

from vaultsync.index.relations import relation_name
from vaultsync.memory.scope import without_scope
from vaultsync.notes.daily import without_collected_mark
from vaultsync.notes.dates import split_dated
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import readable

# What an editor replaces with a picture, another note or a query's result.
_PLACEHOLDER = re.compile(r"!\[\[[^\[\]\n]*\]\]|!\[\]\([^()\n]*\)|^\$\{.*\}$", re.DOTALL)
_BOOKKEEPING = (
    "title alias aliases type tag tags category categories private created updated modified "
    "cssclasses displayname image cover id uid"
).split()
_LIST_ITEM = re.compile(r"\n\s*- ")
_QUOTED_LINK = re.compile(r"""["'](\[\[[^\[\]\n]*\]\])["']""")


def is_bookkeeping(field: str) -> bool:
    """Does this frontmatter field only file its note, and say nothing about the subject?"""
    return relation_name(field.partition(":")[0]) in _BOOKKEEPING


@lru_cache(1024)
def plain_words(text: str, is_field: bool = False) -> str:
    """Empty for an entry that says nothing by itself."""
    if is_field:
        text = _QUOTED_LINK.sub(r"\1", _LIST_ITEM.sub(", ", text).replace(":, ", ": ", 1))
    text = without_scope(text)
    return one_line(readable(_PLACEHOLDER.sub("", split_dated(without_collected_mark(text))[1])))


def cut(text: str, size: int) -> str:
    """Shortens it between words, or within the first word if that alone is too long."""
    if len(text := " ".join(text.split())) <= size:
        return text
    return (text[:size].rpartition(" ")[0] or text[: size - 1]) + "…"
