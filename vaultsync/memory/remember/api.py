"""`Vault.log` and `Vault.remember`: one dated line, written where it belongs."""

import datetime

from vaultsync.memory.hot.api import write_within_cap
from vaultsync.memory.remember.file_by_kind import Written, file_sentence, single_day
from vaultsync.session.call import Api, Call, When
from vaultsync.store.files import readable_text


def remember(call: Call, text: str, kind: str | None, date: str | datetime.date | None) -> Written:
    day = call.now.date() if date is None else single_day(date, call.now.date())
    filing = file_sentence(text, kind, day, call.settings)
    subject = f"log: {day}" if filing.kind == "event" else f"remember: {filing.kind}"
    saved, _ = write_within_cap(call, {filing.path: filing.add_to}, subject)
    line = saved.lines.get(filing.path)
    where = filing.line_in(readable_text(call.session.repo.root, filing.path) or "") or line or 1
    return Written(filing.path, where, filing.kind, bool(line), saved.held, saved.warnings)


class RememberApi(Api):
    def log(self, text: str, *, date: When | None = None, audience: str = "owner") -> Written:
        """Adds a dated line to the Log of the day's note."""
        return self.remember(text, kind="event", date=date, audience=audience)

    def remember(
        self,
        text: str,
        kind: str | None = None,
        *,
        date: When | None = None,
        audience: str = "owner",
    ) -> Written:
        """Files a dated line by its `kind`: event, issue, correction, preference or workflow.

        With no kind, the wording decides, and what is unclear goes to the Inbox.
        """
        with self._session.call(audience) as call:
            return remember(call, text, kind, date)
