"""Hot memory as one audience may see it."""

import datetime
from dataclasses import dataclass

from vaultsync.memory.hot.sorting import is_standing
from vaultsync.memory.hot.units import BULLET, HotFile, Unit, has_pin, read_hot
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.note import Entry
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import mask
from vaultsync.settings.config import Settings
from vaultsync.store.files import readable_text
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class HotEntry:
    """`text` has the entry's children, lacks its bullet, and has its secrets masked. `headings`
    are those above it, without the file's title."""

    path: str
    line: int
    end_line: int
    text: str
    date: datetime.date | None
    pinned: bool
    standing: bool
    pointer: bool
    headings: tuple[str, ...] = ()


class Seen:
    """What an audience sees of one hot file."""

    def __init__(self, file: HotFile, audience: Audience) -> None:
        self.file = file
        self.hidden = frozenset() if audience.is_owner else file.hidden
        self.is_whole = audience.is_owner
        self.lines = mask(file.text).split("\n")
        self.units = [unit for unit in file.units if self.parts(unit)]

    @property
    def size(self) -> int:
        """The lines between entries would tell of private ones, so only the owner counts them."""
        if self.is_whole:
            return len(self.file.text)
        shown = (line for n, line in enumerate(self.lines, 1) if n not in self.hidden)
        return sum(len(line) + 1 for line in shown if line.strip() not in ("", HERMES_SEPARATOR))

    def parts(self, unit: Unit) -> list[Entry]:
        return [part for part in unit.parts if part.line not in self.hidden]

    def text(self, span: range) -> str:
        text = "\n".join(self.lines[n - 1] for n in span if n not in self.hidden).rstrip()
        bullet = BULLET.match(text)
        return text[bullet.end() :] if bullet else text

    def entry(self, unit: Unit) -> HotEntry:
        parts = self.parts(unit)
        headings = tuple(mask(it.head.text) for it in unit.above if not it.is_title)
        shown = [n for n in unit.span if n not in self.hidden and self.lines[n - 1].strip()]
        return HotEntry(
            unit.path,
            shown[0],
            shown[-1],
            self.text(unit.span),
            parts[0].date if parts[0].is_event else None,
            unit.has_pinned_heading or any(map(has_pin, parts)),
            is_standing("\n".join(part.sentence for part in parts), headings),
            unit.points_at is not None,
            headings,
        )


def hot_files(repo: Repository, settings: Settings, audience: Audience) -> list[Seen]:
    """Those that the audience may read. One that is missing or unreadable is empty."""
    paths = filter(audience.sees, dict.fromkeys(settings.layout.hot))
    files = (read_hot(path, readable_text(repo.root, path) or "") for path in paths)
    return [Seen(file, audience) for file in files if audience.sees(file.path, file.private)]


def entries(repo: Repository, settings: Settings, audience: Audience) -> list[HotEntry]:
    """In the order of the files. It reads the working files and does not ask git."""
    return [seen.entry(unit) for seen in hot_files(repo, settings, audience) for unit in seen.units]


def total_size(repo: Repository, settings: Settings) -> int:
    """What the cap is measured against."""
    return sum(len(readable_text(repo.root, path) or "") for path in settings.layout.hot)
