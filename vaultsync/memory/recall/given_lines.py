"""A line that a block gave, with its source, and how a list of those is kept on this device."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from vaultsync.memory.recall.context import Item
from vaultsync.memory.recall.selection import Memory
from vaultsync.notes.forgotten import wording_of
from vaultsync.notes.links import readable
from vaultsync.notes.stored_sentences import sentences_in
from vaultsync.privacy.device_secrets import seal, unseal
from vaultsync.privacy.encryption import load_keys
from vaultsync.store.files import readable_text
from vaultsync.store.repository import Repository

_PLACE = re.compile(r"(.+\.md)(?::(\d{1,9}))?", re.I)


@dataclass(frozen=True)
class GivenLine:
    """`section` is its part of the block, and `source` what the block said of where it is from.

    `quotes` are the words in it that stand in the note at `path`. `text` is empty if it is not
    kept, or no longer.
    """

    section: str
    text: str
    source: str
    path: str = ""
    line: int = 0
    quotes: Sequence[str] = ()


def given_line(item: Item, phrases: Sequence[str], memory: Memory | None) -> GivenLine:
    """A line of hot memory has no `memory`, and names its place. A fact may name its id instead."""
    path, line = (memory.path, memory.line) if memory else ("", 0)
    # A line that is given after what replaced it has the place of the earlier one.
    if place := _PLACE.fullmatch(item.source):
        path, line = place[1], int(place[2] or 0)
    quotes = memory.sentences if memory and memory.sentences else phrases[:1]
    return GivenLine(item.section, item.text, item.source, path or "", line or 0, quotes)


def without_text(line: GivenLine) -> GivenLine:
    return replace(line, text="", quotes=())


def sealed_lines(repo: Repository, lines: Iterable[GivenLine]) -> str:
    return seal(repo.state_dir, json.dumps([list(vars(line).values()) for line in lines]))


def unsealed_lines(repo: Repository, stored: str) -> list[GivenLine]:
    return [GivenLine(*fields) for fields in json.loads(unseal(repo.state_dir, stored) or "[]")]


def plain_wording(text: str) -> str:
    """The same for a stored sentence and for its quote. One is in another only by whole words."""
    return f" {wording_of(readable(text))} "


def without_lost_lines(
    repo: Repository, values: Iterable[str], change: Callable[[str], str]
) -> Iterator[tuple[str, str]]:
    """Runs when something is forgotten, which `change` takes out of a note. Yields each stored
    list that changes, and its new form. A line keeps its text only if its note still has it all."""
    keys = load_keys()

    def wording(text: str, may_wrap: bool = True) -> str:
        sentences = sentences_in(text, keys, may_wrap=may_wrap)
        return plain_wording(" ".join(sentence.words for _, sentence in sentences))

    @cache
    def in_note(path: str) -> str:
        return wording(change(readable_text(repo.root, path) or ""))

    @cache
    def is_kept(path: str, quote: str) -> bool:
        return wording(quote, may_wrap=False) in in_note(path)

    for value in values:
        lines = unsealed_lines(repo, value)
        kept = [
            line
            if line.path and line.quotes and all(is_kept(line.path, one) for one in line.quotes)
            else without_text(line)
            for line in lines
        ]
        if any(old.text != new.text for old, new in zip(lines, kept, strict=True)):
            yield value, sealed_lines(repo, kept)
