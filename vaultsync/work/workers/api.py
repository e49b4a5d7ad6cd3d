"""`vault.workers`, and what a `[done]` does to the runs of its room."""

from dataclasses import dataclass

from vaultsync.errors import Problem, VaultError
from vaultsync.notes.edit import append_item
from vaultsync.notes.inert import display_text, escaped_text, inert_line
from vaultsync.notes.parse import is_marked_private, without_private_tag
from vaultsync.outbox.message_text import in_message
from vaultsync.outbox.notify import hearer_of
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Api, Call
from vaultsync.session.note_fields import with_fields
from vaultsync.work import board
from vaultsync.work.board import News, file_at, message_link, save, settled
from vaultsync.work.nodes.web import is_same_room
from vaultsync.work.workers.runs import LONGEST_HOURS, RESULT, RUN, Run, meant_by, read_runs

_RESULT_CHARACTERS = 500


@dataclass(frozen=True)
class SavedRun(Run):
    """A run after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


def start_run(
    call: Call,
    title: str,
    *,
    room: str | None = None,
    asked_by: str | None = None,
    worker: str | None = None,
    node: str | None = None,
    hours: float | None = None,
    private: bool = False,
) -> SavedRun:
    if hours is not None and not 0 < hours <= LONGEST_HOURS:
        raise VaultError(f"A run cannot take {hours:g} hours. Give up to {LONGEST_HOURS:,}.")
    fields = {
        "asked_by": asked_by or room,
        "worker": inert_line("worker's name", worker or ""),
        "started": call.now.isoformat(timespec="seconds"),
        "hours": f"{hours:g}" if hours else None,
    }
    added = board.add_item(call, RUN, title, fields, "", room=room, node=node, private=private)
    return SavedRun(**vars(RUN.find(_read(call), added.uid)), held=added.held)


def finish_runs(call: Call, room: str, text: str) -> list[Run]:
    """Closes what a `[done]` posted in that room means. The caller wakes each `asked_by`."""
    closed: list[Run] = []
    said = without_private_tag(mask(text))[:_RESULT_CHARACTERS]
    private = call.audience.is_owner or is_marked_private(text)

    def attempt() -> list[Run]:
        runs = _read(call)
        own = [it for it in runs if it.state == "running" and is_same_room(it.room, room)]
        for run in meant_by(text, own, runs):
            closed.append(_finish(call, run, "done", said, private, room, None))
        return closed

    return settled(call, attempt) if any(it.state == "running" for it in _read(call)) else []


def _read(call: Call) -> list[Run]:
    return read_runs(call.session.note_cache, call.settings, call.audience, call.now)


def _finish(
    call: Call, run: Run, state: str, said: str, private: bool, room: str | None, news: News | None
) -> SavedRun:
    def edit(text: str) -> str:
        ended = call.now.isoformat(timespec="seconds")
        text = with_fields(text, {"uid": run.uid, "state": state, "ended": ended})
        line = f"- {call.now.date()}: {escaped_text(said)}{' #private' * private}"
        return append_item(text, line, RESULT) if escaped_text(said) else text

    subject = f"run: {run.uid} running -> {state}"
    held = save(call, file_at(call, run.path), edit, subject, room=room, news=news)
    return SavedRun(**vars(RUN.find(_read(call), run.path)), held=held)


class Workers(Api):
    """`room` is the room that the call comes from. A shared room narrows the audience."""

    def start(
        self,
        title: str,
        *,
        room: str | None = None,
        asked_by: str | None = None,
        worker: str | None = None,
        node: str | None = None,
        hours: float | None = None,
        private: bool = False,
        audience: str = "owner",
    ) -> SavedRun:
        """It runs in `room`, and is stale after `hours`. `asked_by` is `room`, unless given."""
        with board.calling(self._session, audience, room) as (call, room):
            return start_run(
                call,
                title,
                room=room,
                asked_by=board.any_room(call, asked_by),
                worker=worker,
                node=node,
                hours=hours,
                private=private,
            )

    def done(
        self,
        run: str,
        result: str = "",
        *,
        failed: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedRun:
        """Closes it, and wakes the room that asked. A run ends once."""
        said, state = inert_line("result", result), "failed" if failed else "done"
        private = is_marked_private(said)
        with board.calling(self._session, audience, room) as (call, room):
            board.require_shareable(call, private)

            def attempt() -> SavedRun:
                found = RUN.find(_read(call), run)
                if found.state != "running":
                    raise VaultError(f"Run {found.uid} has ended already, as {found.state}.")
                words = without_private_tag(display_text(said))
                # A shared room that asked hears that it ended, but not a private result.
                told = words if hearer_of(call, found.asked_by or "", private) else ""
                text = f"Run {state}: {message_link(call, found)}. {in_message(told)}".strip()
                is_private = found.private or (private and bool(told))
                news = News(found.asked_by, text, f"ended:{found.uid}", found.uid, is_private, True)
                return _finish(call, found, state, words, private, room, news)

            return settled(call, attempt)

    # Last, since its name hides the built-in from the annotations below it.
    def list(
        self,
        *,
        state: str | None = None,
        stale: bool = False,
        node: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Run]:
        """Those running, unless `state` is another or `all`. A room gets those it has a part in."""
        with board.calling(self._session, audience, room) as (call, room):
            runs = board.listed(call, RUN, _read(call), state, node)
            own = (it for it in runs if board.is_of_room(room, it.room, it.asked_by))
            return [it for it in own if it.stale or not stale]
