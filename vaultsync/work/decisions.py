"""Decisions: a question with a few options, of which the person picks one."""

import datetime
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vaultsync.errors import Problem, StaleError, VaultError, suggestion
from vaultsync.memory.remember.file_by_kind import file_sentence
from vaultsync.notes.dates import iso_date
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inert import display_text, escaped_item, escaped_text, inert_line, note_link
from vaultsync.notes.parse import Entry, Note, is_marked_private, parse_masked
from vaultsync.outbox.message_text import escape_message
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.rules.local_only import is_local_only
from vaultsync.session.call import Api, Call, as_owner
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.session.note_fields import line_of, with_fields
from vaultsync.settings.config import Settings
from vaultsync.work import items
from vaultsync.work.board_writes import (
    Notification,
    add_item,
    calling,
    is_of_room,
    item_link,
    last_read,
    listed,
    retry_locked,
    save_note,
)
from vaultsync.work.items import Item, Kind, read_items

DECISION = Kind(
    "decision",
    "decision",
    ("open", "decided", "withdrawn"),
    {"waiting": "open", "proposed": "open", "picked": "decided", "done": "decided"}
    | {"accepted": "decided", "closed": "decided", "archived": "withdrawn"}
    | {"cancelled": "withdrawn", "rejected": "withdrawn", "superseded": "withdrawn"},
)
MOST_OPTIONS = 10
_BOX = re.compile(r"\[[^\[\]\n]+\]")
_MARKER = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t]")


@dataclass(frozen=True)
class Decision(Item):
    """`title` is the question, and `room` the room that asked. `revision` changes with the
    question and the options. `decided` is the day on which the pick was recorded, which for a pick
    by hand is at the next mirror."""

    options: tuple[str, ...] = ()
    picked: str | None = None
    decided: datetime.date | None = None
    context: str = ""
    revision: str = ""


class PickError(StaleError):
    """The decision is not as the caller last saw it. `decision` is how it stands."""

    def __init__(self, message: str, decision: Decision) -> None:
        super().__init__(message)
        self.decision = decision

    def __reduce__(self) -> tuple[type["PickError"], tuple[str, Decision]]:
        return type(self), (str(self), self.decision)


def read_decisions(cache: NoteCache, settings: Settings, audience: Audience) -> list[Decision]:
    found = read_items(DECISION, cache, settings, audience)
    decisions = (decision_of(item, file, audience) for item, file in found)
    return [it for it in decisions if audience.is_owner or not it.private]


def decision_of(item: Item, file: NoteFile, audience: Audience) -> Decision:
    entries = _option_entries(file.note, file.text)
    options = tuple(map(_words, entries))
    ticked = [_words(entry) for entry in entries if entry.is_done]
    stated = line_of(file, "picked", audience)
    decided = iso_date(file.value("decided", audience))
    picked = (option_named(options, stated) or stated) if stated else None
    picked = picked or (ticked[0] if len(ticked) == 1 and item.state != "withdrawn" else None)
    # An adopted record of an old decision is not news.
    if item.state == "decided" and not decided and not item.room:
        decided = item.date or datetime.date.min
    prose = (it for it in file.entries(audience) if it.kind != "field" and it.kind != "heading")
    return Decision(
        **vars(
            replace(
                item,
                state="decided" if picked and item.state == "open" else item.state,
                private=item.private or any(entry.private for entry in entries),
            )
        ),
        options=options,
        picked=picked,
        decided=decided if picked else None,
        context="\n".join(display_text(it.text) for it in prose if it not in entries),
        revision=f"{zlib.crc32(path_key(repr((item.title, options))).encode()):08x}",
    )


def _option_entries(note: Note, text: str) -> list[Entry]:
    """The outer list items under an Options heading; with no such heading, the checkboxes."""
    lines = text.split("\n")
    listed = [it for it in note.entries if it.kind == "item" and _MARKER.match(lines[it.line - 1])]
    headed = [it for it in listed if it.headings and "option" in it.headings[-1].lower()]
    found = [it for it in headed or listed if it.task is not None] or headed
    depths = [len(lines[it.line - 1]) - len(lines[it.line - 1].lstrip()) for it in found]
    return [it for it, depth in zip(found, depths, strict=True) if depth == min(depths)]


def _words(entry: Entry) -> str:
    text = entry.text if entry.task is None else _BOX.sub("", entry.text, count=1)
    # Obsidian's Tasks plugin stamps what is ticked.
    return display_text(re.sub(r"✅ \d{4}-\d\d-\d\d", "", text))


def option_named(options: Sequence[str], choice: str | int) -> str | None:
    """By its words, else by its number from 1. An int is always a number."""
    if isinstance(choice, str):
        key = path_key(display_text(choice))
        if same := [option for option in options if path_key(option) == key]:
            return same[0]
        choice = int(key) if key.isdecimal() and len(key) < 9 else 0
    return options[choice - 1] if 0 < choice <= len(options) else None


def checked_pick(decision: Decision, choice: str | int, revision: str | None) -> str:
    """The compare of the compare-and-set."""
    if decision.state != "open":
        when = (
            f" on {decision.decided}" if decision.decided not in (None, datetime.date.min) else ""
        )
        how = (
            f"{decision.picked!r} was picked{when}"
            if decision.picked
            else f"it is {decision.state}"
        )
        raise PickError(f"Decision {decision.uid} is closed: {how}. Nothing was changed.", decision)
    listing = ", ".join(f"{n} {option!r}" for n, option in enumerate(decision.options, 1))
    if revision is not None and revision != decision.revision:
        message = f"Decision {decision.uid} has changed since you read it. Pick again: {listing}."
        raise PickError(message, decision)
    if not decision.options:
        raise VaultError(f"{decision.path} has no options. List them there, like `- [ ] Porto`.")
    if not (option := option_named(decision.options, choice)):
        hint = suggestion(str(choice), decision.options)
        raise VaultError(f"There is no option {str(choice)[:80]!r}. {hint}Pick from {listing}.")
    return option


def with_tick(text: str, option: str) -> str:
    """That option ticked, and no other."""
    lines = text.split("\n")
    boxes = [it for it in _option_entries(parse_masked("", text), text) if it.task is not None]
    chosen = next((entry for entry in boxes if _words(entry) == option), None)
    for entry in boxes:
        if entry.is_done != (entry is chosen):
            box = "[x]" if entry is chosen else "[ ]"
            lines[entry.line - 1] = _BOX.sub(box, lines[entry.line - 1], count=1)
    return "\n".join(lines)


def problems(cache: NoteCache, settings: Settings, audience: Audience) -> Iterator[Problem]:
    decisions = read_decisions(cache, settings, audience)
    yield from items.problems(DECISION, cache, settings, audience, decisions)
    for decision in decisions:
        if decision.state == "withdrawn" or not (file := cache.at(decision.path)):
            continue
        ticked = [it for it in _option_entries(file.note, file.text) if it.is_done]
        if len(ticked) > 1:
            fault = "More than one option is ticked.", "Leave one tick."
        elif ticked and _words(ticked[0]) != decision.picked:
            remedy = "Move it back, or take out the lines `picked` and `decided` to pick anew."
            fault = "The tick is not on the option that was picked.", remedy
        elif decision.state == "open" and not decision.options:
            fault = "This decision has no options.", "List them, like `- [ ] Porto`."
        else:
            continue
        line = ticked[-1].line if ticked else None
        yield Problem("decision", *fault, decision.path, line, "warning")


_LOGGED_CHARACTERS = 500


def record_pick(
    call: Call, decision: Decision, file: NoteFile, option: str, room: str | None = None
) -> Problem | None:
    """The note and the day's log change in one commit. Then the room that asked is woken."""
    today, uid, words = call.now.date(), decision.uid, option[:_LOGGED_CHARACTERS]
    picked = inert_line("option", option) if words == option else str(_number(decision, option))

    def edit(text: str) -> str:
        fields = {"uid": uid, "state": "decided", "picked": picked}
        return with_fields(with_fields(with_tick(text, option), fields), {"decided": today})

    line = f"Decided {note_link(decision.path, decision.title)}: {escaped_text(words)}"
    filing = file_sentence(line + " #private" * decision.private, "event", today, call.settings)
    is_local = is_local_only(file.path, file.text, call.settings)
    text = f"Decided {item_link(call, decision)}: {escape_message(words)}"
    key = f"picked:{uid}:{today}:{_number(decision, option)}"
    news = Notification(decision.room, text, key, uid, decision.private, wake=True)
    # Whoever may pick need not be able to see the daily note.
    return save_note(
        as_owner(call),
        file,
        edit,
        f"decision: pick {uid}",
        room=room,
        also={} if is_local else {filing.path: filing.add_to},
        news=news,
    )


def _number(decision: Decision, option: str) -> int:
    return decision.options.index(option) + 1 if option in decision.options else 0


@dataclass(frozen=True)
class SavedDecision(Decision):
    """A decision after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


def add_decision(
    call: Call,
    question: str,
    options: str | Sequence[str],
    *,
    room: str | None = None,
    context: str = "",
    node: str | None = None,
    private: bool = False,
) -> SavedDecision:
    """`room` is the room that asks. The caller has narrowed `call` to that room's audience."""
    listed = as_list(options) if isinstance(options, str) else options
    choices = [inert_line("option", it, needed=True) for it in listed]
    if not 2 <= len(choices) <= MOST_OPTIONS:
        raise VaultError(f"A decision has 2 to {MOST_OPTIONS} options, not {len(choices)}.")
    if len({path_key(display_text(it)) for it in choices}) < len(choices):
        raise VaultError("Two of the options are the same. Word them so that they differ.")
    about = inert_line("context", context)
    private = private or is_marked_private(about, *choices)
    lines = [
        escaped_item(about),
        "",
        "## Options",
        "",
        *(f"- [ ] {escaped_text(it)}" for it in choices),
    ]
    body = "\n".join(lines).lstrip("\n")
    added = add_item(call, DECISION, question, {}, body, room=room, node=node, private=private)
    return _saved(call, added.uid, added.held)


def pick(
    call: Call, name: str, option: str | int, *, expect: str | None = None, room: str | None = None
) -> SavedDecision:
    def attempt() -> SavedDecision:
        decision = DECISION.find(_read(call), name)
        chosen = checked_pick(decision, option, expect)
        held = record_pick(call, decision, last_read(call, decision.path), chosen, room)
        return _saved(call, decision.path, held)

    return retry_locked(call, attempt)


def _read(call: Call) -> list[Decision]:
    return read_decisions(call.session.note_cache, call.settings, call.audience)


def _saved(call: Call, name: str, held: Problem | None) -> SavedDecision:
    return SavedDecision(**vars(DECISION.find(_read(call), name)), held=held)


class Decisions(Api):
    """`room` is the room that the call comes from. A shared room narrows the audience."""

    def add(
        self,
        question: str,
        options: str | Sequence[str],
        *,
        context: str = "",
        node: str | None = None,
        private: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDecision:
        with calling(self._session, audience, room) as (call, room):
            return add_decision(
                call, question, options, room=room, context=context, node=node, private=private
            )

    def show(self, decision: str, *, room: str | None = None, audience: str = "owner") -> Decision:
        with calling(self._session, audience, room) as (call, _):
            return DECISION.find(_read(call), decision)

    def pick(
        self,
        decision: str,
        option: str | int,
        *,
        expect: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDecision:
        """`option` is its words or its number. Raises PickError if the decision is closed, or if
        its `revision` is no longer `expect`."""
        with calling(self._session, audience, room) as (call, room):
            return pick(call, decision, option, expect=expect, room=room)

    # Last, since its name hides the built-in from the annotations below it.
    def list(
        self,
        *,
        state: str | None = None,
        node: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Decision]:
        """The open ones, unless `state` is another or `all`. A room gets those that it asked."""
        with calling(self._session, audience, room) as (call, room):
            decisions = listed(call, DECISION, _read(call), state, node)
            return [it for it in decisions if is_of_room(room, it.room)]
