"""Writes what a conversation must not lose: its gist before compaction, and the host's memory."""

from collections.abc import Sequence
from datetime import date

from vaultsync.chat import gist, marks
from vaultsync.chat.gist import Point
from vaultsync.chat.new_lines import bare
from vaultsync.errors import VaultError
from vaultsync.memory.hot import hot_edits
from vaultsync.memory.hot.api import HotMemory, write_within_cap
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.remember.file_by_kind import file_sentence
from vaultsync.notes.inert import display_text, escaped_text
from vaultsync.notes.parse import is_marked_private, without_private_tag
from vaultsync.privacy.secrets import mask
from vaultsync.rooms.summary import is_fit_to_commit
from vaultsync.session.call import Call, Session, as_owner
from vaultsync.store.database import opened

_PRIVATE = " #private"
# Of all conversations together. Most end without saying that their work is done.
_LINES_OF_NOW = 8


def save_gist(call: Call, talk: str, room: str, said: Sequence[Point], private: bool) -> str:
    """Says what is saved and where. That is the same again if nothing is new."""
    call, repo = as_owner(call), call.session.repo
    decided = gist.decisions(said)
    in_hand = [it for it in gist.under_way(said) if it not in decided]
    with opened(repo) as database:
        saved, earlier = marks.of(database, talk, "saved"), marks.of(database, talk, "now")
        ours = marks.of_all(database, "now")

    def new(points: list[Point], label: str) -> list[str]:
        return [_line(label, it, private) for it in points if marks.hashed(it.text) not in saved]

    for day in dict.fromkeys(point.day for point in decided):
        _log(call, room, new([point for point in decided if point.day == day], "Decision"), day)
    place, now = call.settings.layout.now, earlier
    if fresh := new(in_hand, "In progress"):
        now = {_mark(_line("In progress", it, private)) for it in in_hand}
        try:
            _log(call, room, _set_now(call, fresh, earlier - now, others=ours - earlier))
        except VaultError:
            # Hot memory is full of what may not move, or its file cannot be written.
            _log(call, room, fresh)
            place, now = "the log", earlier
    with opened(repo) as database:
        marks.add(database, talk, "saved", (marks.hashed(it.text) for it in (*decided, *in_hand)))
        marks.drop(database, talk, "now")
        marks.add(database, talk, "now", now)
    lines = [f"- Decision, in the log: {it.text}" for it in decided]
    lines += [f"- In progress, in {place}: {it.text}" for it in in_hand]
    return "\n".join(["From memory (saved before compaction):", *lines]) if lines else ""


def drop_finished(session: Session, talk: str, said: Sequence[Point]) -> None:
    """Takes this conversation's work in progress out of NOW.md, once it is said to be done."""
    with opened(session.repo) as database:
        own = marks.of(database, talk, "now")
    if not (own and said):
        return
    with session.call() as call:
        listed = read_hot_entries(session.repo, call.settings, call.audience)
        lines = [it.text for it in listed if _mark(it.text) in own]
        if done := {_mark(it) for it in lines if gist.is_finished(_said_in(it), said)}:
            edits = {call.settings.layout.now: lambda note: _without(note, done)}
            call.write(edits, "hot: drop finished work")


def _mark(line: str) -> str:
    return marks.hashed(bare(line))


def _said_in(line: str) -> str:
    return without_private_tag(display_text(line)).partition("In progress")[2].partition(": ")[2]


def _without(note: str, gone: set[str]) -> str:
    return "\n".join(it for it in note.split("\n") if _mark(it) not in gone)


def _line(label: str, point: Point, private: bool) -> str:
    words = escaped_text(point.text.removeprefix("[decision]").removeprefix("[ ]").replace("`", ""))
    head, dash, rest = words.partition(" — ")
    words = rest if dash and head.lower().rstrip("s") == label.lower() else words
    by = "" if point.by_owner else " (assistant)"
    return f"{label}{by}: {words}" + _PRIVATE * (private or not is_fit_to_commit(point.text))


def _log(call: Call, room: str, lines: list[str], day: date | None = None) -> None:
    day = min(day or call.now.date(), call.now.date())
    filings = [file_sentence(it, "event", day, call.settings) for it in lines]

    def edit(note: str) -> str:
        for filing in filings:
            note = note if filing.line_in(note) else filing.add_to(note)
        return note

    if filings:
        call.write({filings[0].path: edit}, f"log: {day}", room=room)


def _set_now(call: Call, lines: list[str], outdated: set[str], others: set[str]) -> list[str]:
    """Lines of this conversation's last compaction give way, and so do the oldest of `others`,
    which are returned for the log. A line that someone has edited stays."""
    path = call.settings.layout.now
    listed = read_hot_entries(call.session.repo, call.settings, call.audience)
    theirs = [it.text for it in listed if it.path == path and _mark(it.text) in others]
    oldest = theirs[: max(0, len(theirs) + len(lines) - _LINES_OF_NOW)]

    def edit(note: str) -> str:
        note = _without(note, outdated | set(map(_mark, oldest)))
        there = set(map(bare, note.split("\n")))
        for line in (it for it in lines if bare(it) not in there):
            note = hot_edits.with_entry(path, line, call.now.date(), note)
        return note

    write_within_cap(call, {path: edit}, "hot: save work in progress")
    return [it[it.find("In progress") :] for it in oldest]


def mirror(call: Call, action: str, target: str, content: str, old_text: str) -> None:
    """Done twice, or on a file that the host itself has just changed, it changes nothing."""
    if action not in ("add", "replace", "remove") or target not in ("memory", "user"):
        raise VaultError("A memory write is an add, replace or remove, on memory or user.")
    # USER.md is private as a whole.
    private = call.audience.is_owner and target == "memory"
    call = as_owner(call) if target == "user" else call
    path, audience = getattr(call.settings.layout, target), call.audience.name
    if not call.audience.sees(path):
        call, audience = as_owner(call), "owner"
    memory, content = HotMemory(call.session), mask(content)
    listed = read_hot_entries(call.session.repo, call.settings, call.audience)
    entries = [it for it in listed if it.path == path and not it.pointer]
    is_there = any(bare(it.text) == bare(content) for it in entries)
    old = bare(mask(old_text or content * (action == "remove")))
    holding = [it for it in entries if action != "add" and old and old in bare(it.text)]
    holding = [it for it in holding if bare(it.text) == old] or holding
    if action == "replace":
        holding = [it for it in holding if bare(it.text) != bare(content)]
    holding = [it for it in holding if not it.pinned]
    if len(holding) > 1:
        raise VaultError(
            f"{len(holding)} entries of {path} hold the text that the host would {action}, so none "
            "was changed. Use `vaultsync hot` to change the right one."
        )
    text = content + _PRIVATE * (private and not is_marked_private(content))
    if holding and (action == "remove" or is_there):
        memory.remove(f"{path}:{holding[0].line}", audience=audience)
    elif holding:
        memory.replace(f"{path}:{holding[0].line}", text, audience=audience)
    elif action != "remove" and not is_there:
        memory.add(text, target, audience=audience)
