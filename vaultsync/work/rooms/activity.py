"""The view `Room activity`: the last digest of each room, made from the rooms' notes alone."""

from vaultsync.audience import Audience
from vaultsync.config import Settings
from vaultsync.notes.generated import stamped
from vaultsync.work.cards import Cards
from vaultsync.work.fields import shared_audience
from vaultsync.work.prose import as_words, note_link
from vaultsync.work.rooms.record import DIGEST, lines_of
from vaultsync.work.rooms.room import read_rooms


def activity_path(settings: Settings) -> str:
    return f"{settings.layout.views}/Room activity.md"


def activity(cards: Cards, settings: Settings) -> list[str]:
    """Its lines, the most recently active room first."""
    notes = {card.path: card for card in cards.under(settings.layout.rooms)}
    owner, shared, found = Audience.named("owner", settings), shared_audience(settings), []
    for room in read_rooms(cards, settings):
        card = notes.get(room.path)
        digests = [it for it in lines_of(card, room, owner) if it.kind == DIGEST and it.day]
        if digests:
            last = digests[-1]
            tag = " #private" * (last not in lines_of(card, room, shared))
            when, link = f"{last.day} {last.time}".strip(), note_link(room.path, room.name)
            found.append(f"- {when}: {link}: {as_words(last.words)}{tag}")
    return sorted(found, reverse=True)


def activity_text(lines: list[str]) -> str:
    return stamped("\n".join(["# Room activity", "", *(lines or ["No room has been active."])]))
