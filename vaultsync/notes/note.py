"""A note and its entries, the unit of memory."""

import datetime
from dataclasses import dataclass
from typing import Literal

from vaultsync.notes.blocks import BlockKind
from vaultsync.notes.frontmatter import Frontmatter
from vaultsync.notes.links import Link

EntryKind = BlockKind | Literal["field"]


@dataclass(frozen=True, slots=True)
class Entry:
    """A list item, paragraph, table row, code block, heading or frontmatter field.

    `text` is verbatim; `sentence` is that text without its checkbox and leading date. `date` is
    the entry's own, else its parent's, heading's or note's. `task` is what the checkbox holds.
    """

    kind: EntryKind
    line: int
    end_line: int
    text: str
    sentence: str
    date: datetime.date | None = None
    headings: tuple[str, ...] = ()
    level: int = 0
    speaker: str | None = None
    task: str | None = None
    tags: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()
    links: tuple[Link, ...] = ()
    anchors: tuple[str, ...] = ()
    private: bool = False
    is_event: bool = False

    @property
    def is_done(self) -> bool:
        """One character is a tick, as in Obsidian; of SilverBullet's worded states only DONE."""
        state = (self.task or "").strip()
        return len(state) == 1 or state.upper() == "DONE"


@dataclass(frozen=True, slots=True)
class Note:
    """`private` is what the note says of itself; where it lies is the audience's concern."""

    path: str
    title: str
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    date: datetime.date | None
    private: bool
    frontmatter: Frontmatter
    entries: tuple[Entry, ...]
