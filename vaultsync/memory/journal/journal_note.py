"""The journal: a private note for each day, with a dated item for each entry."""

import datetime
import re
from dataclasses import dataclass

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import one_line
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.settings.config import Layout

# What would start a heading, quote, list, fence, rule, table, HTML block or link definition.
_OPENS_BLOCK = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#+(?: |$)|[-+*](?: |$)|[-=_*:| ]+$|[><|]|```|~~~|\$\$"
    r"|\[[^\[\]]*\]:))"
)


@dataclass(frozen=True)
class JournalPage:
    """The day's note that an entry goes to. Only an entry for today has a time."""

    folder: str
    day: datetime.date
    time: datetime.time | None

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.day}.md"

    def item(self, body: str) -> str:
        time = "" if self.time is None else f" {self.time:%H:%M}"
        return f"- {self.day}{time}: {body}"

    def with_item(self, note: str, body: str) -> str:
        # SilverBullet knows a journal page by these two fields.
        blank = f"---\ntags: journal\ndate: {self.day}\n---\n# Journal, {self.day}\n"
        return append_item(note or blank, self.item(body))


def page_for(layout: Layout, day: datetime.date, now: datetime.datetime) -> JournalPage:
    return JournalPage(layout.journal, day, now.time() if day == now.date() else None)


def entry_body(call: Call, text: str) -> str:
    """`text`, ready to follow a date. Its lines and paragraphs stay within the one list item."""
    return Screener(call).paragraphs(text, as_one_item)


def as_one_item(text: str) -> str:
    if len(text) > limits.QUERY_CHARACTERS:
        raise VaultError(
            f"The text has {len(text):,} characters, and a journal entry holds "
            f"{limits.QUERY_CHARACTERS:,}. Add it in parts."
        )
    first, *rest = "\n".join(map(one_line, text.splitlines())).strip().split("\n")
    if not first:
        raise VaultError("The text is empty, so nothing was written. Give an entry to keep.")
    escaped = "\n".join([first, *(_OPENS_BLOCK.sub(r"\g<0>\\", line, count=1) for line in rest)])
    body = re.sub(r"\n{3,}", "\n\n", escaped)
    return re.sub(r"\n(?=.)", "\n  ", body)
