"""`Vault.log` and `Vault.remember`: one dated line, written where it belongs."""

from dataclasses import replace

from vaultsync.memory.hot.eviction import write_within_cap
from vaultsync.memory.remember.file_by_kind import Written, file_sentence, single_day
from vaultsync.memory.scope import EVERYWHERE, with_scope_mark
from vaultsync.session.call import When
from vaultsync.session.room_audience import RoomApi
from vaultsync.store.files import readable_text


class RememberApi(RoomApi):
    def log(
        self,
        text: str,
        *,
        date: When | None = None,
        private: bool | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> Written:
        """Adds a dated line to the Log of the day's note."""
        return self.remember(
            text, kind="event", date=date, private=private, room=room, audience=audience
        )

    def remember(
        self,
        text: str,
        kind: str | None = None,
        *,
        date: When | None = None,
        scope: str = EVERYWHERE,
        private: bool | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> Written:
        """Files a dated line by its `kind`: event, issue, correction, preference or workflow.

        With no kind, the wording decides, and what is unclear goes to the Inbox. From an owner's
        `room` the line is private, unless `private` is False.
        """
        with self._call(room, audience) as call:
            day = call.now.date() if date is None else single_day(date, call.now.date())
            filing = file_sentence(call, text, kind, day)
            filing = filing.as_private() if call.makes_private(private) else filing
            filing = replace(filing, text=with_scope_mark(filing.text, scope))
            path, kind = filing.path, filing.kind
            subject = f"log: {day}" if kind == "event" else f"remember: {kind}"
            saved, _ = write_within_cap(call, {path: filing.add_to}, subject)
            edited_line = saved.lines.get(path)
            note = readable_text(call.session.repo.root, path) or ""
            line = filing.line_in(note) or edited_line or 1
            return Written(path, line, kind, bool(edited_line), saved.held, saved.warnings)
