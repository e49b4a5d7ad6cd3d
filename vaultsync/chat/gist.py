"""The gist of a conversation: its decisions and its work in progress, found by rules for English.

Before a compaction, decisions are saved to the log and work in progress to NOW.md.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from vaultsync.chat.conversation import Conversation, Mark, hashed
from vaultsync.chat.host_memory import comparable
from vaultsync.errors import VaultError
from vaultsync.language.english import ORDERS
from vaultsync.language.pasted import GAP, own_words
from vaultsync.memory.hot import hot_edits
from vaultsync.memory.hot.eviction import write_within_cap
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.remember.file_by_kind import file_sentence
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import display_text, escaped_text
from vaultsync.notes.parse import without_private_tag
from vaultsync.outbox.message_text import truncate
from vaultsync.privacy.chat_secrets import names_credential, shows_credential
from vaultsync.privacy.secrets import MASK, mask
from vaultsync.rooms.summary import content_stems, is_fit_to_commit, is_withheld
from vaultsync.session.call import Call, as_owner

_LONGEST = 240
_MOST_DECISIONS = 20
_MOST_IN_PROGRESS = 4
_RECENT_MESSAGES = 12
# For all conversations together. Most end without saying that their work is done.
_MOST_NOW_LINES = 8

_WHO = r"(?:we|i)(?:'ve| have)?(?: (?:just|finally|also|now|both|all))?"
_DECIDES = re.compile(
    rf"\b{_WHO} (?:decided|agreed|chose|chosen|opted|settled on|went with|picked(?! up))\b|"
    r"\b(?:let'?s|we(?:'ll| will|'re| are)|i(?:'ll| will|'m| am)) (?:(?:go|going|stick|sticking) "
    r"with|settle on)\b|\b(?:let'?s|we(?:'ll| will|'re going to)) (?:use|keep|drop|switch to)\b|"
    r"^(?:\[decision\]|(?:final )?decisions?(?: made)? —|(?:decided|agreed|going with)\b)|"
    r"\b(?:the|our|my) decision (?:is|was)\b|\bit(?: is|'s| was) (?:decided|agreed|settled)\b",
    re.I,
)
_GOES_ON = re.compile(
    r"\b(?:(?:i|we)(?:'m|'re| am| are)|still|currently|now) (?:\w+ )?(?:working on|in the middle "
    r"of|half ?way|waiting (?:on|for))\b|\bin progress\b|\bstill (?:needs?|have|has) to\b|"
    r"\b(?:i|we)(?:'m|'re| am| are) (?:still|currently|now) \w+ing\b|\bleft to do\b|"
    r"\b(?:the )?next steps? (?:is|are)\b|\bremains? to be\b|\bnot (?:done|finished) yet\b|"
    r"^(?:next|then|after that),? (?:i|we)(?:'ll| will| need| have)\b|^(?:working on|next up)\b|"
    r"^(?:next(?: steps?)?|to-? ?do|remaining|wip|still to do) —|^\[(?: |blocked)\]",
    re.I,
)
_UNSURE = re.compile(
    r"\b(?:if|unless|maybe|perhaps|might|suppose|imagine|whether|kidding|nothing)\b|\?|\|", re.I
)
# An assistant picks something at every step. That is a decision if it is shared, or has a reason.
_WEIGHED = re.compile(
    r"^(?:\[decision\]|(?:final )?decisions?|decided|agreed)|\b(?:decided|agreed|decision)\b|"
    r"\b(?:chose|chosen|opted|settled|went|picked|going|go|stick\w*)\b.*"
    r"\b(?:because|since|so that|over|instead of|rather than)\b",
    re.I,
)
_DONE = re.compile(r"\b(?:\w{2,}ed|done|wrote|written|built|made|ran|sent|set up)\b|^\[x\]", re.I)
_ALL_DONE = re.compile(
    r"^(?:all done|(?:everything|all of (?:it|that|this))\b[\w ]{0,30} (?:done|finished|complete))"
    r"\W*$",
    re.I,
)
_NOT_YET = re.compile(
    r"\b(?:not|never|yet|fail\w*|cannot|will|be|needs?|started|tried|half|partly)\b|n't|'ll", re.I
)
_FRAME = re.compile(rf"^Last asked: |^[\w -]{{1,20}} — |{_GOES_ON.pattern}(?<!ing)", re.I)
_LABEL = r"(?:final )?decisions?(?: made)?|decided|agreed|next(?: steps?)?|to-? ?do|remaining|wip|"
_LABELLED = re.compile(
    rf"(?:#+ |[-*] )?({_LABEL}still to do|(?:work )?in progress)(?::\s*(.*)|$)", re.I
)
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +(.*)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.)(?<!\.[a-z]\.)\s+")
_POLITE = re.compile(r"^(?:(?:ok|okay|now|next|then|please|let's|(?:can|could) you),? )+", re.I)
_GIVES_A_VALUE = re.compile(r"\d{3}|[:=]|\b(?:is|be|as)\b|\b(?:set|change|reset)\w*\b.* to\b", re.I)


@dataclass(frozen=True)
class Point:
    """A message, or one sentence of it."""

    text: str
    by_owner: bool
    day: date | None = field(default=None, compare=False)


def decisions(messages: Sequence[Point]) -> list[Point]:
    points = dict.fromkeys(
        point
        for point in _sentences([messages[at] for at in _without_narration(messages)])
        if _DECIDES.search(point.text) and (point.by_owner or _WEIGHED.search(point.text))
    )
    return [point for point in points if not _UNSURE.search(point.text)][-_MOST_DECISIONS:]


def work_in_progress(messages: Sequence[Point]) -> list[Point]:
    """What the last messages say is open. Failing that, the work that was last asked for."""
    recent = _without_narration(messages)[-_RECENT_MESSAGES:]
    places = {point: at for at in recent for point in _sentences([messages[at]])}

    def is_open(point: Point) -> bool:
        return not _is_finished(point.text, messages[places[point] + 1 :])

    ongoing = [
        point for point in places if _GOES_ON.search(point.text) and not _UNSURE.search(point.text)
    ]
    orders = [point for point in places if point.by_owner and _is_an_order(point.text)]
    last = [Point(f"Last asked: {order.text}", True) for order in orders[-1:] if is_open(order)]
    return list(filter(is_open, ongoing))[-_MOST_IN_PROGRESS:] or last


def _is_finished(work: str, later: Sequence[Point]) -> bool:
    """Does a later sentence speak of this work in the past, in mostly the same words?"""
    stems = content_stems(_FRAME.sub(" ", work)) - content_stems("still currently now")
    for line in (line for point in later for line in point.text.replace("**", "").splitlines()):
        for sentence in _SENTENCE_END.split(line.strip(" -*")):
            if _ALL_DONE.match(sentence):
                return True
            doubts = (pattern.search(sentence) for pattern in (_NOT_YET, _UNSURE, _GOES_ON))
            if _DONE.search(sentence) and not any(doubts):
                shared = stems.intersection(content_stems(sentence))
                if len(shared) >= max(2, len(stems) * 2 / 3):
                    return True
    return False


def _without_narration(messages: Sequence[Point]) -> list[int]:
    """The positions of all messages but what an assistant says between the steps of one turn."""
    following = [*(message.by_owner for message in messages[1:]), True]
    return [at for at, message in enumerate(messages) if message.by_owner or following[at]]


def _is_an_order(sentence: str) -> bool:
    first = _POLITE.sub("", sentence).partition(" ")[0].lower()
    return first in ORDERS and len(content_stems(sentence)) > 2


def _sentences(messages: Sequence[Point]) -> Iterator[Point]:
    for message in messages:
        if is_withheld(message.text):
            continue
        for line in own_words("\n".join(_relabelled(mask(message.text)))).split("\n"):
            line = item[1] if (item := _ITEM.fullmatch(line)) else line
            for sentence in _SENTENCE_END.split(line):
                is_whole = not sentence.endswith(":") and not sentence.startswith(GAP)
                if (
                    is_whole
                    and len(content_stems(sentence)) > 1
                    and (safe := _without_credentials(sentence))
                ):
                    yield Point(truncate(safe, _LONGEST), message.by_owner, message.day)


def _relabelled(text: str) -> Iterator[str]:
    """Puts a label such as "TODO:" before each item under it. A colon would read as a speaker."""
    label = ""
    for line in text.replace("**", "").splitlines():
        if match := _LABELLED.fullmatch(line.strip()):
            label = "" if match[2] else match[1]
            yield f"{match[1]} — {match[2]}" if match[2] else ""
        elif label and (item := _ITEM.fullmatch(line.strip())):
            yield "" if item[1].lower().startswith("[x]") else f"{label} — {item[1]}"
        else:
            label = "" if line.strip() else label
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
    decided = decisions(points)
    ongoing = [point for point in work_in_progress(points) if point not in decided]
    with conversation.marks() as marks:
        saved, old_lines = marks.get(Mark.SAVED_POINT), marks.get(Mark.NOW_LINE)
        others_lines = marks.in_all_conversations(Mark.NOW_LINE) - old_lines

    def unsaved(points: list[Point], label: str) -> list[str]:
        return [_line(label, point, private) for point in points if hashed(point.text) not in saved]

    for day in dict.fromkeys(point.day for point in decided):
        _log(call, room, unsaved([point for point in decided if point.day == day], "Decision"), day)
    place, now_lines = call.settings.layout.now, old_lines
    if lines := unsaved(ongoing, "In progress"):
        now_lines = {_now_mark(_line("In progress", point, private)) for point in ongoing}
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
    with conversation.marks() as marks:
        own = marks.get(Mark.NOW_LINE)
    if not (own and points):
        return
    with conversation.session.call() as call:
        entries = read_hot_entries(call)
        lines = [entry.text for entry in entries if _now_mark(entry.text) in own]
        if finished := {_now_mark(line) for line in lines if _is_finished(_work_in(line), points)}:
            edits = {call.settings.layout.now: lambda note: _without_lines(note, finished)}
            call.write(edits, "hot: drop finished work")


def _now_mark(line: str) -> str:
    return hashed(comparable(line))


def _work_in(line: str) -> str:
    return without_private_tag(display_text(line)).partition("In progress")[2].partition(": ")[2]


def _without_lines(note: str, marks: set[str]) -> str:
    return "\n".join(line for line in note.split("\n") if _now_mark(line) not in marks)


def _line(label: str, point: Point, private: bool) -> str:
    words = escaped_text(point.text.removeprefix("[decision]").removeprefix("[ ]").replace("`", ""))
    head, dash, rest = words.partition(" — ")
    words = rest if dash and head.lower().rstrip("s") == label.lower() else words
    by = "" if point.by_owner else " (assistant)"
    return f"{label}{by}: {words}" + " #private" * (private or not is_fit_to_commit(point.text))


def _log(call: Call, room: str, lines: list[str], day: date | None = None) -> None:
    day = min(day or call.now.date(), call.now.date())
    filings = [file_sentence(line, "event", day, call.settings) for line in lines]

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
