"""What a conversation decided and what it has in hand, by rules for English."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from vaultsync.chat import conversation
from vaultsync.chat.host_memory import bare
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
from vaultsync.privacy.chat_secrets import names_credential, shows_credential
from vaultsync.privacy.secrets import MASK, mask
from vaultsync.rooms.news_subjects import cut
from vaultsync.rooms.summary import content_stems, is_fit_to_commit, is_withheld
from vaultsync.session.call import Call, Session, as_owner
from vaultsync.store.database import opened

_LONGEST = 240
_DECISIONS = 20
_UNDER_WAY = 4
_RECENT_MESSAGES = 12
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
    text: str
    by_owner: bool
    day: date | None = field(default=None, compare=False)


def decisions(messages: Sequence[Point]) -> list[Point]:
    said = _sentences([messages[at] for at in _without_narration(messages)])
    found = (it for it in said if _DECIDES.search(it.text))
    found = (it for it in found if it.by_owner or _WEIGHED.search(it.text))
    return [it for it in dict.fromkeys(found) if not _UNSURE.search(it.text)][-_DECISIONS:]


def under_way(messages: Sequence[Point]) -> list[Point]:
    """What the last messages say is open. Failing that, the work that was last asked for."""
    recent = _without_narration(messages)[-_RECENT_MESSAGES:]
    said = {it: at for at in recent for it in _sentences([messages[at]])}

    def still_open(points: list[Point]) -> list[Point]:
        return [it for it in points if not is_finished(it.text, messages[said[it] + 1 :])]

    found = [it for it in said if _GOES_ON.search(it.text) and not _UNSURE.search(it.text)]
    asked = [it for it in said if it.by_owner and _is_an_order(it.text)]
    last = [Point(f"Last asked: {it.text}", True) for it in still_open(asked[-1:])]
    return still_open(found)[-_UNDER_WAY:] or last


def is_finished(work: str, later: Sequence[Point]) -> bool:
    """Does a later sentence tell of it in the past, in mostly the same words?"""
    stems = content_stems(_FRAME.sub(" ", work)) - content_stems("still currently now")
    for line in (line for it in later for line in it.text.replace("**", "").splitlines()):
        for said in _SENTENCE_END.split(line.strip(" -*")):
            if _ALL_DONE.match(said):
                return True
            if _DONE.search(said) and not any(
                it.search(said) for it in (_NOT_YET, _UNSURE, _GOES_ON)
            ):
                same = stems.intersection(content_stems(said))
                if len(same) >= max(2, len(stems) * 2 / 3):
                    return True
    return False


def _without_narration(messages: Sequence[Point]) -> list[int]:
    """The places of all but what an assistant says between the steps of one turn."""
    following = [*(it.by_owner for it in messages[1:]), True]
    return [at for at, it in enumerate(messages) if it.by_owner or following[at]]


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
                if is_whole and len(content_stems(sentence)) > 1 and (safe := _safe(sentence)):
                    yield Point(cut(safe, _LONGEST), message.by_owner, message.day)


def _relabelled(text: str) -> Iterator[str]:
    """A label goes to each item under it, and loses its colon, or it would read as a speaker."""
    label = ""
    for line in text.replace("**", "").splitlines():
        if found := _LABELLED.fullmatch(line.strip()):
            label = "" if found[2] else found[1]
            yield f"{found[1]} — {found[2]}" if found[2] else ""
        elif label and (item := _ITEM.fullmatch(line.strip())):
            yield "" if item[1].lower().startswith("[x]") else f"{label} — {item[1]}"
        else:
            label = "" if line.strip() else label
            yield line


def _safe(sentence: str) -> str:
    """Masking knows a secret by its shape. One that is only named costs the whole sentence."""
    text = " ".join(MASK if shows_credential(it) else it for it in one_line(sentence).split())
    bare = text.replace(MASK, "")
    may_tell = names_credential(bare) and MASK not in text and _GIVES_A_VALUE.search(bare)
    return "" if may_tell or shows_credential(text) else text


_PRIVATE = " #private"
# Of all conversations together. Most end without saying that their work is done.
_LINES_OF_NOW = 8


def save_gist(call: Call, talk: str, room: str, said: Sequence[Point], private: bool) -> str:
    """Says what is saved and where. That is the same again if nothing is new."""
    call, repo = as_owner(call), call.session.repo
    decided = decisions(said)
    in_hand = [it for it in under_way(said) if it not in decided]
    with opened(repo) as database:
        saved, earlier = (
            conversation.of(database, talk, "saved"),
            conversation.of(database, talk, "now"),
        )
        ours = conversation.of_all(database, "now")

    def new(points: list[Point], label: str) -> list[str]:
        return [
            _line(label, it, private) for it in points if conversation.hashed(it.text) not in saved
        ]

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
        conversation.add(
            database, talk, "saved", (conversation.hashed(it.text) for it in (*decided, *in_hand))
        )
        conversation.drop(database, talk, "now")
        conversation.add(database, talk, "now", now)
    lines = [f"- Decision, in the log: {it.text}" for it in decided]
    lines += [f"- In progress, in {place}: {it.text}" for it in in_hand]
    return "\n".join(["From memory (saved before compaction):", *lines]) if lines else ""


def drop_finished(session: Session, talk: str, said: Sequence[Point]) -> None:
    """Takes this conversation's work in progress out of NOW.md, once it is said to be done."""
    with opened(session.repo) as database:
        own = conversation.of(database, talk, "now")
    if not (own and said):
        return
    with session.call() as call:
        listed = read_hot_entries(call)
        lines = [it.text for it in listed if _mark(it.text) in own]
        if done := {_mark(it) for it in lines if is_finished(_said_in(it), said)}:
            edits = {call.settings.layout.now: lambda note: _without(note, done)}
            call.write(edits, "hot: drop finished work")


def _mark(line: str) -> str:
    return conversation.hashed(bare(line))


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
    listed = read_hot_entries(call)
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
