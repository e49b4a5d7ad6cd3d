"""What a room's note keeps of the conversation: its markers, and its last digests."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from zlib import crc32

from vaultsync.disk.full_disk import is_unrecorded
from vaultsync.errors import Problem
from vaultsync.memory.scope import project_in, project_scope, scope_mark, scope_of, without_scope
from vaultsync.notes.edit import append_item
from vaultsync.notes.generated import with_generated_marker
from vaultsync.notes.inert import display_text, escaped_text, note_link
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import link_to
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.outbox.message_text import MARKER_KINDS
from vaultsync.privacy.audience import Audience
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call, as_owner
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import with_fields
from vaultsync.session.room_audience import Room, find_room, room_for, rooms_of
from vaultsync.settings.config import Settings
from vaultsync.store.database import lock_of

DIGEST = "digest"
_DIGESTS_KEPT = 50
_KIND = re.compile(rf"\[({'|'.join(MARKER_KINDS)})\]:? *", re.I)
_DATA = re.compile(r" *\[(?:id|by|about|news):[^\[\]]*\]| *#private\b")
_EPISODES = re.compile(r" *\(from (?:\[\[[^\[\]]+\]\](?:, )?)+\)")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T](\d\d:\d\d)")


@dataclass(frozen=True)
class RoomLine:
    """`kind` is a marker's, or `digest`. `about` has the uids of what a marker opened or closed.
    A digest that would only repeat markers, or quotes nothing, is not `news`. A digest may be of
    one `project`, and is written with links to its `episodes`."""

    id: str
    kind: str
    words: str
    day: date | None
    time: str
    private: bool
    by: str = ""
    about: tuple[str, ...] = ()
    news: bool = True
    project: str = ""
    episodes: tuple[str, ...] = ()

    @property
    def is_by_guest(self) -> bool:
        return self.by.lower() not in ("", "assistant")

    @property
    def is_for_other_guests(self) -> bool:
        """Only the owner's and the assistant's markers are. A digest may quote any speaker."""
        return not (self.private or self.kind == DIGEST or self.is_by_guest)

    @classmethod
    def of(cls, id: str, kind: str, words: str, at: datetime, private: bool) -> "RoomLine":
        return cls(id, kind, words, at.date(), f"{at:%H:%M}", private)


def read_room_lines(call: Call, but: Room | None = None) -> dict[Room, list[RoomLine]]:
    """Returns each room, except `but`, with those of its lines that the call may see."""
    files = {file.path: file for file in call.notes.under(call.settings.layout.rooms)}
    rooms = (room for room in rooms_of(call) if not but or room.key != but.key)
    return {room: _lines_of(files.get(room.path), room, call.audience) for room in rooms}


def _lines_of(file: NoteFile | None, room: Room, audience: Audience) -> list[RoomLine]:
    """Oldest first, in whatever order a merge left them."""
    is_shared = file and room.audience == "shared" and file.is_for(replace(audience, room=room.key))
    if not file or not (audience.is_owner or is_shared):
        return []
    every = filter(None, map(_line_of, file.note.entries))
    lines = (line for line in every if audience.is_owner or line.is_for_other_guests)
    return sorted(lines, key=lambda line: (line.day or date.min, line.time))


def _line_of(entry: Entry) -> RoomLine | None:
    marked = _KIND.match(entry.sentence)
    if entry.kind != "item" or not (marked or _is_digest(entry)):
        return None
    data, time = dict(entry.attributes), _TIME.match(entry.text)
    text = without_scope(_DATA.sub("", entry.sentence[marked.end() if marked else 0 :]))
    words, links = display_text(_EPISODES.sub("", text)), "".join(_EPISODES.findall(text))
    return RoomLine(
        id=data.get("id") or f"h{crc32(f'{entry.date} {words}'.encode()):08x}",
        kind=marked[1].lower() if marked else DIGEST,
        words=words,
        day=entry.date,
        time=time[1] if time else "",
        private=entry.private,
        by=display_text(data.get("by", "")),
        about=tuple(data.get("about", "").split()),
        news=data.get("news") != "no",
        project=project_in(scope_of(entry.text)),
        episodes=tuple(f"{link.target}.md" for link in read_inline(links).links),
    )


def _is_digest(entry: Entry) -> bool:
    return bool(entry.headings) and entry.headings[-1].strip("*: ").lower() == "digests"


def _with_audience(text: str, audience: str) -> str:
    """Lines that were written while it was the owner's keep their own #private."""
    return with_fields(text, {"type": "room", "audience": audience, "private": audience == "owner"})


def _with_line(text: str, room: Room, line: RoomLine, admitted: str) -> str:
    """A line that is there already is not added again."""
    if f"[id: {line.id}]" in text:
        return text
    is_digest = line.kind == DIGEST
    parts = [
        f"- {line.day} {line.time}:",
        "" if is_digest else f"[{line.kind}]",
        admitted + _links(line),
        scope_mark(project_scope(line.project)).strip() if line.project else "",
        f"[by: {escaped_text(line.by)}]" * bool(line.by),
        f"[about: {' '.join(line.about)}]" * bool(line.about),
        "[news: no]" * (not line.news),
        f"[id: {line.id}]",
        "#private" * line.private,
    ]
    text = text or _with_audience("", room.audience)
    text = append_item(text, " ".join(filter(None, parts)), "Digests" if is_digest else "Markers")
    return _without_old_digests(text) if is_digest else text


def _links(line: RoomLine) -> str:
    numbered = enumerate(line.episodes, 1)
    links = (link_to(path, f"episode {at}" if at > 1 else "episode") for at, path in numbered)
    return f" (from {', '.join(links)})" * bool(line.episodes)


def _without_old_digests(text: str) -> str:
    """git keeps them. Lines that a person added are left."""
    entries = parse_note("", text).entries
    own = [entry for entry in entries if _is_digest(entry) and "id" in dict(entry.attributes)]
    old = {entry.line for entry in sorted(own, key=lambda entry: entry.text[:16])[:-_DIGESTS_KEPT]}
    return "\n".join(line for at, line in enumerate(text.split("\n"), 1) if at not in old)


@contextmanager
def room_locked(call: Call, name: str, make: bool = True) -> Iterator[Room]:
    """One process at a time in a room. On first use it gets its note, with the call's audience."""
    if is_unrecorded():
        yield room_for(call, name)
        return
    with lock_of(call.session.repo, "room", room_for(call, name).key).acquire(poll_interval=0.01):
        room = room_for(call, name)
        if make and not find_room(rooms_of(call), name):
            write_audience(call, room, "room: add")
        yield room


def write_audience(call: Call, room: Room, subject: str) -> None:
    edits = {room.path: lambda text: _with_audience(text, room.audience)}
    as_owner(call).write(edits, f"{subject} {room.name}", room=room.name)


def write_line(call: Call, room: Room, line: RoomLine) -> Problem | None:
    """A room keeps its record even where the settings hide the rooms' folder from its audience."""
    admitted = Screener(call).quote(line.words, escaped_text)
    edits = {room.path: lambda text: _with_line(text, room, line, admitted)}
    return as_owner(call).write(edits, f"room: {line.kind} in {room.name}", room=room.name).held


def recorded_lines(call: Call, room: Room) -> dict[str, RoomLine]:
    lines = _lines_of(call.notes.at(room.path), room, as_owner(call).audience)
    return {line.id: line for line in lines}


def activity_path(settings: Settings) -> str:
    return f"{settings.layout.views}/Room activity.md"


def activity(call: Call) -> list[str]:
    """Returns a line with the last digest of each room and project, the most recent first."""
    rows = []
    for room, lines in read_room_lines(as_owner(call)).items():
        latest = {line.project: line for line in lines if line.kind == DIGEST and line.day}
        for project, last in latest.items():
            when, link = f"{last.day} {last.time}".strip(), note_link(room.path, room.name)
            place = f"{link}, {escaped_text(project)}" if project else link
            words = escaped_text(last.words) + _links(last)
            rows.append(f"- {when}: {place}: {words}{' #private' * last.private}")
    return sorted(rows, reverse=True)


def activity_text(lines: list[str]) -> str:
    return with_generated_marker(
        "\n".join(["# Room activity", "", *(lines or ["No room has been active."])])
    )
