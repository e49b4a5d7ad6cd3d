"""The gist of a conversation: its decisions and its work in progress.

Before a compaction, decisions are saved to the log and work in progress to NOW.md.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from vaultsync.chat.conversation import Conversation, Mark, hashed
from vaultsync.chat.host_memory import comparable
from vaultsync.errors import VaultError
from vaultsync.index.sentence_vectors import Passage, SentenceVectors
from vaultsync.language.content_words import content_stems
from vaultsync.language.pasted import GAP, own_words
from vaultsync.language.sentences import sentence_spans
from vaultsync.language.wording import shorten
from vaultsync.memory.hot import hot_edits
from vaultsync.memory.hot.eviction import write_within_cap
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.progress.roles import (
    Role,
    is_finished,
    is_label,
    roles_of,
    speaks_of,
    without_bullet,
)
from vaultsync.memory.remember.file_by_kind import file_sentence
from vaultsync.memory.scope import EVERYWHERE, project_scope, scope_mark, without_scope
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import display_text, escaped_text
from vaultsync.notes.parse import without_private_tag
from vaultsync.privacy.chat_secrets import names_credential, shows_credential
from vaultsync.privacy.secrets import MASK, mask
from vaultsync.rooms.summary import is_fit_to_commit, is_withheld
from vaultsync.session.call import Call, as_owner

_LONGEST = 240
_MOST_DECISIONS = 20
_MOST_IN_PROGRESS = 4
_RECENT_MESSAGES = 12
# For all conversations together. Most end without saying that their work is done.
_MOST_NOW_LINES = 8

_GIVES_A_VALUE = re.compile(r"\d{3}|[:=]|\b(?:is|be|as)\b|\b(?:set|change|reset)\w*\b.* to\b", re.I)


@dataclass(frozen=True)
class Point:
    """A message, or one sentence of it."""

    text: str
    by_owner: bool
    day: date | None = field(default=None, compare=False)


def decisions(messages: Sequence[Point], vectors: SentenceVectors | None = None) -> list[Point]:
    sentences = _read(_without_narration(messages), vectors)
    points = dict.fromkeys(point for point, role in sentences if role == Role.DECIDED)
    return list(points)[-_MOST_DECISIONS:]


def work_in_progress(
    messages: Sequence[Point], vectors: SentenceVectors | None = None
) -> list[Point]:
    """What the last messages say is open. Failing that, the work that was last asked for."""
    sentences = _read(_without_narration(messages)[-_RECENT_MESSAGES:], vectors)
    ongoing, last = list[Point](), []
    for at, (point, role) in enumerate(sentences):
        later = ((other.text, its_role) for other, its_role in sentences[at + 1 :])
        if role == Role.OPEN and not is_finished(point.text, later):
            ongoing += [] if any(speaks_of(one.text, point.text) for one in ongoing) else [point]
        elif role == Role.REQUEST and point.by_owner and len(content_stems(point.text)) > 2:
            asked = Point(f"Last asked: {point.text}", True)
            last = [] if is_finished(point.text, later) else [asked]
    return ongoing[-_MOST_IN_PROGRESS:] or last


def _read(messages: Sequence[Point], vectors: SentenceVectors | None) -> list[tuple[Point, Role]]:
    """Returns the sentences that are fit to save, each with its role."""
    points = list(_sentences(messages))
    passages = [Passage(point.text) for point in points]
    roles = roles_of(passages, [not point.by_owner for point in points], vectors)
    return [
        (replace(point, text=shorten(without_bullet(point.text), _LONGEST)), role)
        for point, role in zip(points, roles, strict=True)
        if len(content_stems(point.text)) > 1 or role == Role.ALL_DONE
    ]


def _without_narration(messages: Sequence[Point]) -> list[Point]:
    """Leaves out what an assistant says between the steps of one turn."""
    following = [*(message.by_owner for message in messages[1:]), True]
    return [message for at, message in enumerate(messages) if message.by_owner or following[at]]


def _sentences(messages: Sequence[Point]) -> Iterator[Point]:
    for message in messages:
        if not is_withheld(message.text):
            text = own_words("\n".join(_labelled(mask(message.text))))
            for sentence in (text[start:end] for start, end in sentence_spans(text)):
                is_whole = not sentence.endswith(":") and not sentence.startswith(GAP)
                if is_whole and (safe := _without_credentials(sentence)):
                    yield replace(message, text=safe)


def _labelled(text: str) -> Iterator[str]:
    """Puts a label such as "TODO:" before each item under it. A colon would read as a speaker."""
    label = ""
    for line in text.replace("**", "").splitlines():
        item = without_bullet(line.strip())
        head, colon, rest = (part.strip("# ") for part in item.partition(":"))
        if (colon or item.startswith("#")) and is_label(head):
            label = "" if rest else head
            yield f"{head} — {rest}" if rest else ""
        elif label and item != line.strip() and not item.lower().startswith("[x]"):
            yield f"{label} — {item}"
        else:
            label = "" if item and item == line.strip() else label
            yield line


def _without_credentials(sentence: str) -> str:
    """Masks what looks like a credential. Returns "" if a sentence may give one in plain words."""
    text = " ".join(MASK if shows_credential(word) else word for word in one_line(sentence).split())
    bare = text.replace(MASK, "")
    may_give_value = names_credential(bare) and MASK not in text and _GIVES_A_VALUE.search(bare)
    return "" if may_give_value or shows_credential(text) else text


def save_gist(
    call: Call, conversation: Conversation, points: Sequence[Point], private: bool
) -> str:
    """Saves each sentence once. Returns a list of all that is saved, whether now or before."""
    call, room = as_owner(call), conversation.participant.room
    project, vectors = conversation.participant.project, call.sentence_vectors
    scope = project_scope(project) if project else EVERYWHERE
    decided, ongoing = decisions(points, vectors), work_in_progress(points, vectors)
    with conversation.marks() as marks:
        saved, old_lines = marks.get(Mark.SAVED_POINT), marks.get(Mark.NOW_LINE)
        others_lines = marks.in_all_conversations(Mark.NOW_LINE) - old_lines

    def unsaved(points: list[Point], label: str) -> list[str]:
        new = (point for point in points if hashed(point.text) not in saved)
        return [_line(label, point, private, scope) for point in new]

    for day in dict.fromkeys(point.day for point in decided):
        _log(call, room, unsaved([point for point in decided if point.day == day], "Decision"), day)
    place, now_lines = call.settings.layout.now, old_lines
    if lines := unsaved(ongoing, "In progress"):
        now_lines = {_now_mark(_line("In progress", point, private, scope)) for point in ongoing}
        try:
            _log(call, room, _update_now(call, lines, old_lines - now_lines, others_lines))
        except VaultError:
            # Hot memory is full of what may not move, or its file cannot be written.
            _log(call, room, lines)
            place, now_lines = "the log", old_lines
    with conversation.marks() as marks:
        marks.add(Mark.SAVED_POINT, (hashed(point.text) for point in (*decided, *ongoing)))
        marks.reset(Mark.NOW_LINE, now_lines)
    report = [f"- Decision, in the log: {point.text}" for point in decided]
    report += [f"- In progress, in {place}: {point.text}" for point in ongoing]
    return "\n".join(["From memory (saved before compaction):", *report]) if report else ""


def drop_finished_work(conversation: Conversation, points: Sequence[Point]) -> None:
    """Takes this conversation's work in progress out of NOW.md, once it is said to be done."""
    if not (points and (own := conversation.marked(Mark.NOW_LINE))):
        return
    with conversation.session.call() as call:
        entries = read_hot_entries(call)
        lines = [entry.text for entry in entries if _now_mark(entry.text) in own]
        later = [(point.text, role) for point, role in _read(points, call.sentence_vectors)]
        if finished := {_now_mark(line) for line in lines if is_finished(_work_in(line), later)}:
            edits = {call.settings.layout.now: lambda note: _without_lines(note, finished)}
            call.write(edits, "hot: drop finished work")


def _now_mark(line: str) -> str:
    return hashed(comparable(line))


def _work_in(line: str) -> str:
    words = without_private_tag(display_text(without_scope(line)))
    return words.partition("In progress")[2].partition(": ")[2].removeprefix("Last asked: ")


def _without_lines(note: str, marks: set[str]) -> str:
    return "\n".join(line for line in note.split("\n") if _now_mark(line) not in marks)


def _line(label: str, point: Point, private: bool, scope: str) -> str:
    words = escaped_text(point.text.removeprefix("[decision]").removeprefix("[ ]").replace("`", ""))
    head, dash, rest = words.partition(" — ")
    words = rest if dash and head.lower().rstrip("s") == label.lower() else words
    by = "" if point.by_owner else " (assistant)"
    tag = " #private" * (private or not is_fit_to_commit(point.text))
    return f"{label}{by}: {words}{scope_mark(scope)}{tag}"


def _log(call: Call, room: str, lines: list[str], day: date | None = None) -> None:
    day = min(day or call.now.date(), call.now.date())
    filings = [file_sentence(call, line, "event", day) for line in lines]

    def edit(note: str) -> str:
        for filing in filings:
            note = note if filing.line_in(note) else filing.add_to(note)
        return note

    if filings:
        call.write({filings[0].path: edit}, f"log: {day}", room=room)


def _update_now(call: Call, lines: list[str], outdated: set[str], others: set[str]) -> list[str]:
    """Adds `lines` to NOW.md, and takes out the lines whose marks are `outdated`.

    If there are too many, the oldest of the `others` go too, and are returned for the log. A line
    that someone has edited has another mark, so it stays.
    """
    path = call.settings.layout.now
    entries = read_hot_entries(call)
    texts = [entry.text for entry in entries if entry.path == path]
    theirs = [text for text in texts if _now_mark(text) in others]
    oldest = theirs[: max(0, len(theirs) + len(lines) - _MOST_NOW_LINES)]

    def edit(note: str) -> str:
        note = _without_lines(note, outdated | set(map(_now_mark, oldest)))
        present = set(map(comparable, note.split("\n")))
        for line in lines:
            if comparable(line) not in present:
                note = hot_edits.with_entry(path, line, call.now.date(), note)
        return note

    write_within_cap(call, {path: edit}, "hot: save work in progress")
    return [text[text.find("In progress") :] for text in oldest]
