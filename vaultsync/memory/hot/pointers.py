"""The line that tells a reader of hot memory where older entries went."""

import re

from vaultsync.notes.links import link_to, name_of

_POINTER = re.compile(r"(?:[-*+] )?[*_]More in \[\[([^|\n]++)\|[^\n]*?\]\](?: #private)?[*_]")


def pointer_to(path: str, private: bool) -> str:
    """In italics it is an aside, which needs no date, so every device writes the same line."""
    return f"- *More in {link_to(path, name_of(path))}{' #private' * private}*"


def pointed_at(text: str) -> str | None:
    """The note that an entry points to, without its ending. None for any other entry."""
    found = _POINTER.fullmatch(text.strip())
    return found[1] if found else None
