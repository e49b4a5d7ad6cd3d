"""The view `Room activity`: the last digest of each room, made from the rooms' notes alone."""

from vaultsync.notes.generated import with_generated_marker
from vaultsync.notes.inert import escaped_text, note_link
from vaultsync.privacy.audience import Audience, shared_audience
from vaultsync.rooms.record import DIGEST, lines_of
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.room_audience import read_rooms
from vaultsync.settings.config import Settings


def activity_path(settings: Settings) -> str:
    return f"{settings.layout.views}/Room activity.md"


def activity(cache: NoteCache, settings: Settings) -> list[str]:
    """Its lines, the most recently active room first."""
    notes = {file.path: file for file in cache.under(settings.layout.rooms)}
    owner, shared, found = Audience.named("owner", settings), shared_audience(settings), []
    for room in read_rooms(cache, settings):
        file = notes.get(room.path)
        digests = [it for it in lines_of(file, room, owner) if it.kind == DIGEST and it.day]
        if digests:
            last = digests[-1]
            tag = " #private" * (last not in lines_of(file, room, shared))
            when, link = f"{last.day} {last.time}".strip(), note_link(room.path, room.name)
            found.append(f"- {when}: {link}: {escaped_text(last.words)}{tag}")
    return sorted(found, reverse=True)


def activity_text(lines: list[str]) -> str:
    return with_generated_marker(
        "\n".join(["# Room activity", "", *(lines or ["No room has been active."])])
    )
