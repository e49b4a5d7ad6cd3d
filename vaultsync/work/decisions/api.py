"""`vault.decisions`."""

from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync.errors import Problem, VaultError
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inert import display_text, escaped_item, escaped_text, inert_line
from vaultsync.notes.parse import is_marked_private
from vaultsync.privacy.audience import path_key
from vaultsync.session.call import Api, Call
from vaultsync.work import board
from vaultsync.work.board import file_at, settled
from vaultsync.work.decisions.decision_note import (
    DECISION,
    MOST_OPTIONS,
    Decision,
    checked_pick,
    read_decisions,
)
from vaultsync.work.decisions.picks import record_pick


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
    added = board.add_item(
        call, DECISION, question, {}, body, room=room, node=node, private=private
    )
    return _saved(call, added.uid, added.held)


def pick(
    call: Call, name: str, option: str | int, *, expect: str | None = None, room: str | None = None
) -> SavedDecision:
    def attempt() -> SavedDecision:
        decision = DECISION.find(_read(call), name)
        chosen = checked_pick(decision, option, expect)
        held = record_pick(call, decision, file_at(call, decision.path), chosen, room)
        return _saved(call, decision.path, held)

    return settled(call, attempt)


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
        with board.calling(self._session, audience, room) as (call, room):
            return add_decision(
                call, question, options, room=room, context=context, node=node, private=private
            )

    def show(self, decision: str, *, room: str | None = None, audience: str = "owner") -> Decision:
        with board.calling(self._session, audience, room) as (call, _):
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
        with board.calling(self._session, audience, room) as (call, room):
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
        with board.calling(self._session, audience, room) as (call, room):
            decisions = board.listed(call, DECISION, _read(call), state, node)
            return [it for it in decisions if board.is_of_room(room, it.room)]
