"""What a marker sets off. Each step is safe to repeat, so an interrupted post can be rerun."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from vaultsync.errors import Problem, VaultError
from vaultsync.hashing import short_hash
from vaultsync.language.content_words import content_stems
from vaultsync.notes.inert import display_text
from vaultsync.notes.parse import is_marked_private
from vaultsync.notes.task_format import number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.outbox.message_text import escape_markers, escape_message, message_link
from vaultsync.outbox.notify import notify_room, recipient
from vaultsync.rooms import news_subjects
from vaultsync.rooms.markers import Marker
from vaultsync.rooms.room_note import RoomLine, recorded_lines, write_line
from vaultsync.rooms.spool import Message
from vaultsync.session.call import Call, as_owner
from vaultsync.session.room_audience import Room, room_key
from vaultsync.work.decisions import Decision, add_decision, read_decisions
from vaultsync.work.tasks.task import Task
from vaultsync.work.tasks.task_records import read_tasks
from vaultsync.work.workers import Run, finish_runs, read_runs, runs_meant_by


@dataclass
class MarkerResults:
    """`keys` are those of the wake-ups."""

    decisions: list[Decision] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    held: Problem | None = None


def act_on(call: Call, room: Room, message: Message, markers: list[Marker]) -> MarkerResults:
    results = MarkerResults()
    # The tag may stand on another line than the marker.
    is_tagged = is_marked_private(*(line for line in message.text.splitlines() if "#" in line))
    private = message.private or call.audience.is_owner or is_tagged
    for at, marker in enumerate(markers):
        id = "m" + short_hash(f"{message.id} {at}", size=11)
        line = RoomLine.of(id, marker.kind, marker.text, message.time(call.now), private)
        line = replace(line, by="" if message.is_by_person else message.speaker)
        if marker.kind == "done":
            _done(call, room, line, results)
        else:
            _blocked_or_decision(call, room, line, marker, results)
    return results


def _blocked_or_decision(
    call: Call, room: Room, line: RoomLine, marker: Marker, results: MarkerResults
) -> None:
    uid, link = line.id, message_link(room.path, room.name)
    if marker.options:
        line = replace(line, words=f"{line.words} {' / '.join(marker.options)}")
        if decision := _decision(call, room, line, marker):
            results.decisions.append(decision)
            uid, link = decision.uid, message_link(decision.path, "Pick one")
            line = replace(line, about=(uid,))
    if not room.is_hub:
        text = f"{news_subjects.marker_text(room.name, line.kind, line.words)}\n{link}"
        hub, private = call.settings.rooms.hub, not line.is_for_other_guests
        # The hub's catch-up finds the marker in the room's note.
        notify_room(
            call, hub, text, key=line.id, uid=uid, private=private, wake=True, catchup=False
        )
        results.keys.append(line.id)
    results.held = write_line(call, room, line)


def _decision(call: Call, room: Room, line: RoomLine, marker: Marker) -> Decision | None:
    """Options that no decision can have, such as too many, still stand in the marker's line."""
    earlier = recorded_lines(call, room).get(line.id)
    asked = display_text(marker.text), tuple(map(display_text, marker.options)), room.key, "open"
    # Only the owner sees what a guest asks, and the guest's room hears the answer.
    guest = line.by if line.is_by_guest and not line.private else None
    call = as_owner(call) if guest else call
    for known in read_decisions(call):
        if guest and known.private and not known.guest:
            continue
        is_same = asked == (
            display_text(known.title),
            known.options,
            room_key(known.room),
            known.state,
        )
        if is_same or (earlier and known.uid in earlier.about):
            return known
    with suppress(VaultError):
        question = escape_markers(marker.text)
        private = not line.is_for_other_guests
        return add_decision(call, question, marker.options, private=private, guest=guest)
    return None


def _done(call: Call, room: Room, line: RoomLine, results: MarkerResults) -> None:
    runs = read_runs(call)
    # When a post is repeated, it must not go on to close the next run.
    earlier = recorded_lines(call, room).get(line.id)
    tasks = _tasks_meant(call, room, line.words)
    meant = (
        [run for run in runs if run.uid in earlier.about]
        if earlier
        else [run for run in runs_meant_by(call, line.words, runs) if _fits(run, line.words, tasks)]
    )
    for run in meant:
        results.keys += _report(call, room, line, run.asked_by, run, f"ended:{run.uid}")
    for task in [] if meant else tasks:
        results.keys += _report(call, room, line, task.room, task, f"done:{room.key}/{line.id}")
    results.held = write_line(call, room, replace(line, about=tuple(run.uid for run in meant)))
    if any(run.state == "running" and room_key(run.room) == room.key for run in meant):
        meant = finish_runs(call, line.words, private=line.is_by_guest) or meant
    results.runs += meant


def _fits(run: Run, text: str, tasks: list[Task]) -> bool:
    """A room's only run needs no naming, unless the words are about other work of that room."""
    said = content_stems(" ".join([text, *(display_text(task.title) for task in tasks)]))
    return not tasks or bool(said & content_stems(f"{run.uid} {display_text(run.title)}"))


def _report(
    call: Call, room: Room, line: RoomLine, asker: str | None, work: Run | Task, key: str
) -> list[str]:
    """A shared room that asked hears that it is done, but not what was said of it."""
    if not asker or room_key(asker) == room.key:
        return []
    is_hidden = not line.is_for_other_guests
    said = escape_message(line.words) if recipient(call, asker, is_hidden) else ""
    title = message_link(work.path, escape_message(display_text(work.title)))
    text = f"{room.name} is done with {title}{': ' * bool(said)}{said}"
    private = work.private or (is_hidden and bool(said))
    notify_room(call, asker, text, key=key, uid=work.uid, private=private, wake=True)
    return [key]


def _tasks_meant(call: Call, room: Room, text: str) -> list[Task]:
    """The room's own tasks that it names by id, else the one whose title it mostly repeats."""
    own = [task for task in read_tasks(call) if room_key(task.owner) == room.key]
    if numbers := set(map(int, re.findall(r"\bT-(\d{1,9})\b", text, re.I))):
        return [task for task in own if number_in(task.id) in numbers]
    said = content_stems(text)
    current = (task for task in own if task.state in LIVE or task.changed == call.now.date())
    titles = ((task, content_stems(display_text(task.title))) for task in current)
    fitting = [task for task, title in titles if 2 * len(title & said) >= len(title) > 0]
    return fitting if len(fitting) == 1 else []
