"""Decisions, and `vault.decisions`. A decision is a question with a few options.

The person picks one with a command, or by ticking it in the note.
"""

import datetime
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vaultsync.errors import Problem, StaleError, VaultError, suggestion
from vaultsync.memory.remember.file_by_kind import filing_of
from vaultsync.notes.dates import iso_date
from vaultsync.notes.encrypted_text import around_encrypted, has_encrypted
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inert import display_text, escaped_item, escaped_text, note_link
from vaultsync.notes.parse import Entry, is_marked_private
from vaultsync.outbox.message_text import escape_message
from vaultsync.privacy.audience import path_key
from vaultsync.rules.local_only import is_local_only
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call, as_owner
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import FieldReader, Fields, with_fields
from vaultsync.session.room_audience import RoomApi
from vaultsync.work.board_writes import (
    Notification,
    add_item,
    change_item,
    item_link,
    last_read,
    save_note,
)
from vaultsync.work.items import Item, Kind, involves_caller, read_items

_MOST_OPTIONS = 10
_LOGGED_CHARACTERS = 500
_CHECKBOX = re.compile(r"\[[^\[\]\n]+\]")
_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t]")


@dataclass(frozen=True)
class Decision(Item):
    """`title` is the question, and `room` the room that asked. `revision` changes with the
    question, its context and the options. `decided` is the day on which the pick was recorded: for
    a tick in the note, that is at the next run of the job `mirror`. `guest` is who asked, if a
    guest did."""

    options: tuple[str, ...] = ()
    picked: str | None = None
    decided: datetime.date | None = None
    context: str = ""
    revision: str = ""
    guest: str | None = None


@dataclass(frozen=True)
class SavedDecision(Decision):
    """A decision after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


class PickError(StaleError):
    """The decision is not as the caller last saw it. `decision` is how it stands."""

    def __init__(self, message: str, decision: Decision) -> None:
        super().__init__(message)
        self.decision = decision


def read_decisions(call: Call) -> list[Decision]:
    decisions = (_decision_of(call, item, file) for item, file in read_items(call, DECISION))
    return [decision for decision in decisions if call.audience.is_owner or not decision.private]


DECISION: Kind[Decision, SavedDecision] = Kind(
    "decision",
    "decision",
    ("open", "decided", "withdrawn"),
    {"waiting": "open", "proposed": "open", "picked": "decided", "done": "decided"}
    | {"accepted": "decided", "closed": "decided", "archived": "withdrawn"}
    | {"cancelled": "withdrawn", "rejected": "withdrawn", "superseded": "withdrawn"},
    read_decisions,
    SavedDecision,
)


def _decision_of(call: Call, item: Item, file: NoteFile) -> Decision:
    fields, entries = FieldReader(file, call.audience), _option_entries(file)
    options = tuple(map(_option_text, entries))
    ticked = [_option_text(entry) for entry in entries if entry.is_done]
    if picked := fields.joined("picked"):
        picked = _option_named(options, picked) or picked
    elif len(ticked) == 1 and item.state != "withdrawn":
        picked = ticked[0]
    decided = iso_date(fields.first("decided"))
    # An adopted record of an old decision counts as recorded, so that nobody is told of it.
    if item.state == "decided" and not decided and not item.room:
        decided = item.date or datetime.date.min
    prose = (e for e in file.entries(call.audience) if e.kind not in ("field", "heading"))
    state = "decided" if picked and item.state == "open" else item.state
    private = item.private or any(entry.private for entry in entries)
    context = "\n".join(display_text(entry.text) for entry in prose if entry not in entries)
    asked = (item.title, options, context) if context else (item.title, options)
    return Decision(
        **vars(replace(item, state=state, private=private)),
        options=options,
        picked=picked or None,
        decided=decided if picked else None,
        context=context,
        revision=f"{zlib.crc32(path_key(repr(asked)).encode()):08x}",
        guest=fields.joined("guest"),
    )


def _option_entries(file: NoteFile) -> list[Entry]:
    """Returns the outer list items under an Options heading, or with none, the checkboxes."""
    lines = file.text.split("\n")
    items = [e for e in file.note.entries if e.kind == "item" and _BULLET.match(lines[e.line - 1])]
    headed = [item for item in items if item.headings and "option" in item.headings[-1].lower()]
    options = [item for item in headed or items if item.task is not None] or headed
    depths = [len(lines[item.line - 1]) - len(lines[item.line - 1].lstrip()) for item in options]
    return [item for item, depth in zip(options, depths, strict=True) if depth == min(depths)]


def _option_text(entry: Entry) -> str:
    text = entry.text if entry.task is None else _CHECKBOX.sub("", entry.text, count=1)
    # Obsidian's Tasks plugin adds the date to a line that is ticked.
    return display_text(re.sub(r"✅ \d{4}-\d\d-\d\d", "", text))


def _option_named(options: Sequence[str], choice: str | int) -> str | None:
    """Finds an option by its words, else by its number from 1. An int is always a number."""
    if isinstance(choice, str):
        key = path_key(display_text(choice))
        if same := [option for option in options if path_key(option) == key]:
            return same[0]
        choice = int(key) if key.isdecimal() and len(key) < 9 else 0
    return options[choice - 1] if 0 < choice <= len(options) else None


def decision_problems(call: Call) -> Iterator[Problem]:
    for decision in read_decisions(call):
        if decision.state == "withdrawn" or not (file := call.notes.at(decision.path)):
            continue
        ticked = [entry for entry in _option_entries(file) if entry.is_done]
        if len(ticked) > 1:
            fault = "More than one option is ticked.", "Leave one tick."
        elif ticked and _option_text(ticked[0]) != decision.picked:
            remedy = "Move it back, or take out the lines `picked` and `decided` to pick anew."
            fault = "The tick is not on the option that was picked.", remedy
        elif decision.state == "open" and not decision.options:
            fault = "This decision has no options.", "List them, like `- [ ] Porto`."
        else:
            continue
        line = ticked[-1].line if ticked else None
        yield Problem("decision", *fault, decision.path, line, "warning")


def add_decision(
    call: Call,
    question: str,
    options: Sequence[str],
    *,
    private: bool,
    context: str = "",
    node: str | None = None,
    guest: str | None = None,
) -> SavedDecision:
    screener, distinct = Screener(call), {path_key(display_text(option)) for option in options}
    options = [screener.line("option", option, needed=True) for option in options]
    if not 2 <= len(options) <= _MOST_OPTIONS:
        raise VaultError(f"A decision has 2 to {_MOST_OPTIONS} options, not {len(options)}.")
    if len(distinct) < len(options):
        raise VaultError("Two of the options are the same. Word them so that they differ.")
    context = screener.line("context", context)
    private = private or is_marked_private(context, *options)
    checkboxes = (f"- [ ] {around_encrypted(option, escaped_text)}" for option in options)
    body = "\n".join(
        [around_encrypted(context, escaped_item), "", "## Options", "", *checkboxes]
    ).lstrip("\n")
    fields = {"guest": screener.line("speaker", guest or "")}
    return add_item(call, DECISION, question, fields, body, node, private)


def _checked_pick(decision: Decision, choice: str | int, revision: str | None) -> str:
    """Returns the option that `choice` names, if the decision is open and at that `revision`."""
    if decision.state != "open":
        is_dated = decision.decided not in (None, datetime.date.min)
        outcome = f"{decision.picked!r} was picked" + f" on {decision.decided}" * is_dated
        outcome = outcome if decision.picked else f"it is {decision.state}"
        message = f"Decision {decision.uid} is closed: {outcome}. Nothing was changed."
        raise PickError(message, decision)
    listing = ", ".join(f"{n} {option!r}" for n, option in enumerate(decision.options, 1))
    if revision is not None and revision != decision.revision:
        message = f"Decision {decision.uid} has changed since you read it. Pick again: {listing}."
        raise PickError(f"{message}\n{decision.context}".strip(), decision)
    if not decision.options:
        raise VaultError(f"{decision.path} has no options. List them there, like `- [ ] Porto`.")
    if not (option := _option_named(decision.options, choice)):
        hint = suggestion(str(choice), decision.options)
        raise VaultError(f"There is no option {str(choice)[:80]!r}. {hint}Pick from {listing}.")
    return option


def record_pick(call: Call, decision: Decision, option: str) -> Problem | None:
    """Changes the note and the daily note in one commit, and then wakes the room that asked."""
    file, today, uid = last_read(call, decision.path), call.now.date(), decision.uid
    number = decision.options.index(option) + 1 if option in decision.options else 0
    words = option[:_LOGGED_CHARACTERS]
    screener, is_encrypted = Screener(call), has_encrypted(file.text)
    by_number = number and (is_encrypted or words != option or not screener.is_fit_to_repeat(words))
    picked = str(number) if by_number else screener.line("option", words, personal=is_encrypted)
    ticked = (
        _option_text(_option_entries(NoteFile("", file.text))[number - 1]) if number else option
    )
    fields: Fields = {"uid": uid, "state": "decided", "picked": picked, "decided": today}
    link = note_link(decision.path, "a question" if is_encrypted else decision.title)
    line = f"Decided {link}: {screener.quote(words, escaped_text, personal=is_encrypted)}"
    filing = filing_of(screener.marked(line, decision.private), "event", today, call.settings)
    is_local = is_local_only(file.path, file.text, call.settings)
    message = f"Decided {item_link(decision)}: {escape_message(words)}"
    key = f"picked:{uid}:{today}:{number}"
    private = decision.private and not decision.guest
    # It writes as the owner, since whoever may pick need not be able to see the daily note.
    return save_note(
        as_owner(call),
        file,
        lambda text: with_fields(_with_only_tick(text, ticked), fields),
        f"decision: pick {uid}",
        also={} if is_local else {filing.path: filing.add_to},
        notify=Notification(decision.room, message, key, uid, private, wake=True),
    )


def with_pick_ticked(text: str) -> str:
    """Leaves a tick only on the option that the frontmatter gives as `picked`."""
    file = NoteFile("", text)
    options = [_option_text(entry) for entry in _option_entries(file)]
    picked = ", ".join(file.note.frontmatter.texts("picked"))
    return _with_only_tick(text, _option_named(options, picked) or "")


def _with_only_tick(text: str, option: str) -> str:
    lines = text.split("\n")
    boxes = [entry for entry in _option_entries(NoteFile("", text)) if entry.task is not None]
    chosen = next((entry for entry in boxes if _option_text(entry) == option), None)
    for entry in boxes:
        if entry.is_done != (entry is chosen):
            box = "[x]" if entry is chosen else "[ ]"
            lines[entry.line - 1] = _CHECKBOX.sub(box, lines[entry.line - 1], count=1)
    return "\n".join(lines)


class Decisions(RoomApi):
    """`room` is the room that the call comes from. A shared room narrows the audience."""

    def add(
        self,
        question: str,
        options: str | Sequence[str],
        *,
        context: str = "",
        node: str | None = None,
        private: bool | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDecision:
        """Asks the person to pick one of 2 to 10 options. A single text is split at its commas."""
        options = as_list(options) if isinstance(options, str) else options
        with self._call(room, audience) as call:
            hide = call.makes_private(private)
            return add_decision(call, question, options, private=hide, context=context, node=node)

    def show(self, decision: str, *, room: str | None = None, audience: str = "owner") -> Decision:
        """Returns the decision with that uid, path, link or question."""
        with self._call(room, audience) as call:
            return DECISION.find(call, decision)

    def pick(
        self,
        decision: str,
        option: str | int,
        *,
        expect: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDecision:
        """Picks an option, by its words or its number, and wakes the room that asked.

        Raises PickError if the decision is closed, or if its `revision` is no longer `expect`.
        """

        def record(item: Decision) -> Problem | None:
            return record_pick(call, item, _checked_pick(item, option, expect))

        with self._call(room, audience) as call:
            return change_item(call, DECISION, decision, record)

    # This is last, since its name hides the built-in from the annotations below it.
    def list(
        self,
        *,
        state: str | None = None,
        node: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Decision]:
        """Lists the open decisions, or those in `state`, or `all`. A room gets those it asked."""
        with self._call(room, audience) as call:
            decisions = DECISION.select(call, state, node)
            return [decision for decision in decisions if involves_caller(call, decision.room)]
