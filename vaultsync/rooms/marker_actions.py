"""What a marker sets off. Each step may be done again, so a post that was cut short can be."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from vaultsync.errors import Problem, VaultError
from vaultsync.notes.inert import display_text
from vaultsync.notes.parse import is_marked_private
from vaultsync.notes.task_format import number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.outbox.message_text import escape_markers
from vaultsync.outbox.notify import link_on_device, notify_room, recipient, wake_room
from vaultsync.rooms import news_subjects
from vaultsync.rooms.markers import Marker
from vaultsync.rooms.room_note import RoomLine, recorded_lines, write_line
from vaultsync.rooms.spool import Message
from vaultsync.rooms.summary import content_stems
from vaultsync.session.call import Call
from vaultsync.session.room_audience import Room, room_key
from vaultsync.work.decisions import Decision, add_decision, read_decisions
from vaultsync.work.tasks.task import Task, read_tasks
from vaultsync.work.workers import Run, finish_runs, meant_by, read_runs


@dataclass
class Marked:
    """`keys` are those of the wake-ups."""

    decisions: list[Decision] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    held: Problem | None = None


def act_on(call: Call, room: Room, message: Message, markers: list[Marker]) -> Marked:
    marked = Marked()
    # The tag may stand on another line than the marker.
    is_tagged = is_marked_private(*(it for it in message.text.splitlines() if "#" in it))
    private = message.private or call.audience.is_owner or is_tagged
    for at, marker in enumerate(markers):
        id = "m" + hashlib.sha256(f"{message.id} {at}".encode()).hexdigest()[:11]
        line = RoomLine.of(id, marker.kind, marker.text, message.time(call.now), private)
        line = replace(line, by="" if message.is_by_person else message.speaker)
        if marker.kind == "done":
            _done(call, room, line, marked)
        else:
            _raised(call, room, line, marker, marked)
    return marked


def _raised(call: Call, room: Room, line: RoomLine, marker: Marker, marked: Marked) -> None:
    uid, link = line.id, link_on_device(call, room.path, room.name)
    if marker.options:
        line = replace(line, words=f"{line.words} {' / '.join(marker.options)}")
        if decision := _decision(call, room, line, marker):
            marked.decisions.append(decision)
            uid, link = decision.uid, link_on_device(call, decision.path, "Pick one")
            line = replace(line, about=(uid,))
    if not room.is_hub:
        text = f"{news_subjects.marker_text(room.name, line.kind, line.words)}\n{link}"
        wake_room(call, call.settings.rooms.hub, text, key=line.id, uid=uid, private=line.private)
        marked.keys.append(line.id)
    marked.held = write_line(call, room, line)


def _decision(call: Call, room: Room, line: RoomLine, marker: Marker) -> Decision | None:
    """Options that no decision can have, such as too many, still stand in the marker's line."""
    earlier = recorded_lines(call, room).get(line.id)
    for known in read_decisions(call.session.note_cache, call.settings, call.audience):
        asks = display_text(known.title), known.options, room_key(known.room), known.state
        is_same = asks == (
            display_text(marker.text),
            tuple(map(display_text, marker.options)),
            room.key,
            "open",
        )
        if is_same or (earlier and known.uid in earlier.about):
            return known
    with suppress(VaultError):
        question = escape_markers(marker.text)
        return add_decision(call, question, marker.options, room=room.name, private=line.private)
    return None


def _done(call: Call, room: Room, line: RoomLine, marked: Marked) -> None:
    runs = read_runs(call.session.note_cache, call.settings, call.audience, call.now)
    running = [it for it in runs if it.state == "running" and room_key(it.room) == room.key]
    # Done again, it must not go on to close the next run.
    earlier = recorded_lines(call, room).get(line.id)
    tasks = _tasks_meant(call, room, line.words)
    meant = (
        [it for it in runs if it.uid in earlier.about]
        if earlier
        else [it for it in meant_by(line.words, running, runs) if _fits(it, line.words, tasks)]
    )
    for run in meant:
        marked.keys += _report(call, room, line, run.asked_by, run, f"ended:{run.uid}")
    for task in [] if meant else tasks:
        marked.keys += _report(call, room, line, task.room, task, f"done:{room.key}/{line.id}")
    marked.held = write_line(call, room, replace(line, about=tuple(it.uid for it in meant)))
    if any(it in running for it in meant):
        meant = finish_runs(call, room.name, line.words) or meant
    marked.runs += meant


def _fits(run: Run, text: str, tasks: list[Task]) -> bool:
    """A room's only run needs no naming, unless the words are about other work of that room."""
    said = content_stems(" ".join([text, *(display_text(it.title) for it in tasks)]))
    return not tasks or bool(said & content_stems(f"{run.uid} {display_text(run.title)}"))


def _report(
    call: Call, room: Room, line: RoomLine, asker: str | None, work: Run | Task, key: str
) -> list[str]:
    """A shared room that asked hears that it is done, but not what was said of it."""
    if not asker or room_key(asker) == room.key:
        return []
    said = news_subjects.unlinked(line.words) if recipient(call, asker, line.private) else ""
    title = link_on_device(call, work.path, news_subjects.unlinked(display_text(work.title)))
    text = f"{room.name} is done with {title}{': ' * bool(said)}{said}"
    private = work.private or (line.private and bool(said))
    notify_room(call, asker, text, key=key, uid=work.uid, private=private, wake=True)
    return [key]


def _tasks_meant(call: Call, room: Room, text: str) -> list[Task]:
    """The room's own tasks that it names by id, else the one whose title it mostly repeats."""
    tasks = read_tasks(call.session.note_cache, call.settings, call.audience)
    own = [it for it in tasks if room_key(it.owner) == room.key]
    if numbers := {int(it) for it in re.findall(r"\bT-(\d{1,9})\b", text, re.I)}:
        return [it for it in own if number_in(it.id) in numbers]
    said = content_stems(text)
    current = (it for it in own if it.state in LIVE or it.changed == call.now.date())
    titles = ((it, content_stems(display_text(it.title))) for it in current)
    fitting = [task for task, title in titles if 2 * len(title & said) >= len(title) > 0]
    return fitting if len(fitting) == 1 else []
