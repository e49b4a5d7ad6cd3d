"""Drafts: what the assistant wrote for the person to read."""

from collections.abc import Iterator
from dataclasses import dataclass

from vaultsync.errors import Problem
from vaultsync.notes.daily import digest
from vaultsync.notes.inert import original_body
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import mask
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.session.note_fields import line_of
from vaultsync.settings.config import Settings
from vaultsync.work import items
from vaultsync.work.items import Item, Kind, read_items

DRAFT = Kind(
    "draft",
    "draft",
    ("open", "accepted", "returned", "withdrawn"),
    {"ready": "open", "draft": "open", "approved": "accepted", "done": "accepted"}
    | {"sent": "accepted", "sent back": "returned", "rejected": "returned"}
    | {"archived": "withdrawn", "cancelled": "withdrawn"},
)


@dataclass(frozen=True)
class Draft(Item):
    """`room` is the room that wrote it, and `comment` what the person last said of it.
    `revision` changes with the body."""

    comment: str | None = None
    body: str = ""
    revision: str = ""


def read_drafts(cache: NoteCache, settings: Settings, audience: Audience) -> list[Draft]:
    return [
        Draft(**vars(item), comment=comment, body=body, revision=revision_of(body))
        for item, file in read_items(DRAFT, cache, settings, audience)
        for comment, body in [(line_of(file, "comment", audience), body_of(file, audience))]
    ]


def revision_of(body: str) -> str:
    return digest(body, size=8)


def body_of(file: NoteFile, audience: Audience) -> str:
    hidden = (it for it in file.note.entries if it.private and not audience.is_owner)
    skipped = {line for it in hidden for line in range(it.line, it.end_line + 1)}
    lines = list(enumerate(mask(file.text).split("\n"), 1))[file.note.frontmatter.end :]
    return original_body("\n".join(line for at, line in lines if at not in skipped).strip("\n"))


def problems(cache: NoteCache, settings: Settings, audience: Audience) -> Iterator[Problem]:
    return items.problems(DRAFT, cache, settings, audience, read_drafts(cache, settings, audience))
