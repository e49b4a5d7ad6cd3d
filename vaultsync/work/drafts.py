"""Drafts: what the assistant wrote for the person to read."""

from collections.abc import Iterator
from dataclasses import dataclass

from vaultsync.audience import Audience
from vaultsync.config import Settings
from vaultsync.errors import Problem
from vaultsync.notes.collected import digest
from vaultsync.statements.secrets import mask
from vaultsync.work import items
from vaultsync.work.cards import Card, Cards
from vaultsync.work.fields import line_of
from vaultsync.work.inert_body import as_written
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


def read_drafts(cards: Cards, settings: Settings, audience: Audience) -> list[Draft]:
    return [
        Draft(**vars(item), comment=comment, body=body, revision=revision_of(body))
        for item, card in read_items(DRAFT, cards, settings, audience)
        for comment, body in [(line_of(card, "comment", audience), body_of(card, audience))]
    ]


def revision_of(body: str) -> str:
    return digest(body, size=8)


def body_of(card: Card, audience: Audience) -> str:
    hidden = (it for it in card.note.entries if it.private and not audience.is_owner)
    skipped = {line for it in hidden for line in range(it.line, it.end_line + 1)}
    lines = list(enumerate(mask(card.text).split("\n"), 1))[card.note.frontmatter.end :]
    return as_written("\n".join(line for at, line in lines if at not in skipped).strip("\n"))


def problems(cards: Cards, settings: Settings, audience: Audience) -> Iterator[Problem]:
    return items.problems(DRAFT, cards, settings, audience, read_drafts(cards, settings, audience))
