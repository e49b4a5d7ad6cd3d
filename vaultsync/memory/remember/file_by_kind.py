"""Files a sentence, dated, where its kind belongs."""

import datetime
import re
from dataclasses import dataclass, replace

from vaultsync.errors import Problem, VaultError, require_choice
from vaultsync.language.english import FUNCTION_WORDS
from vaultsync.language.periods import parse_period
from vaultsync.language.words import words
from vaultsync.memory.hot.hot_edits import with_entry
from vaultsync.memory.hot.hot_entries import comparable
from vaultsync.memory.remember.kinds import KINDS, guess_kind
from vaultsync.notes.daily import LOG, blank_day, daily_path
from vaultsync.notes.dates import split_dated
from vaultsync.notes.edit import append_item, yaml_text
from vaultsync.notes.encrypted_text import opened_text
from vaultsync.notes.links import name_of, readable
from vaultsync.notes.parse import is_marked_private, parse_note
from vaultsync.rules.change import Finding
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.note_fields import with_fields
from vaultsync.settings.config import Settings

_LABEL = re.compile(r"^(?:workflow|procedure|routine|runbook|how to)\b\W*", re.I)
_SCHEDULE = re.compile(r"(?:every|each)(?: \w+){1,2}", re.I)
_SKILL_NAME_WORDS = 5


@dataclass(frozen=True)
class Written:
    """The note and line that a sentence went to. `held` says why it is not committed yet."""

    path: str
    line: int
    kind: str
    changed: bool = True
    held: Problem | None = None
    warnings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Filing:
    """A dated sentence and the note that it belongs in. `kind` is `unclear` for the Inbox.

    `blank` is the text that the note starts with if it is missing.
    """

    kind: str
    path: str
    day: datetime.date
    text: str
    blank: str
    section: str | None = None

    def as_private(self) -> "Filing":
        """A new skill is private as a whole, since its name and description quote the line."""
        if is_marked_private(self.text):
            return self
        blank = with_fields(self.blank, {"private": self.kind == "workflow"})
        return replace(self, text=f"{self.text} #private", blank=blank)

    def add_to(self, note: str) -> str:
        # These kinds are kept once, but an event may well happen twice.
        if self.kind in ("correction", "preference", "workflow") and self.line_in(note):
            return note
        if self.kind in ("correction", "preference"):
            return with_entry(self.path, self.text, self.day, note)
        return append_item(note or self.blank, f"- {self.day}: {self.text}", self.section)

    def line_in(self, note: str) -> int:
        """The last line that says this, or 0. A public line never equals a private one."""
        wanted, private = comparable(self.text).rstrip(".!"), is_marked_private(self.text)
        entries = (e for e in parse_note(self.path, note).entries if e.private == private)
        return max(
            (e.line for e in entries if comparable(e.sentence).rstrip(".!") == wanted), default=0
        )


def single_day(when: str | datetime.date, today: datetime.date) -> datetime.date:
    """The day that `when` names. A longer period is refused."""
    period = parse_period(when, today)
    if period.start != period.end:
        raise VaultError(f"{when!r} is more than one day. Name one, such as yesterday or {today}.")
    return period.start


def undated_sentence(screener: Screener, text: str, day: datetime.date) -> str:
    """`text` as one inert line. Assistants often put the day's date first, and it is dropped."""
    text = screener.plain_sentence(text)
    own_day, rest = split_dated(text.removeprefix("- "))
    return rest if own_day == day and rest else text


def file_sentence(call: Call, text: str, kind: str | None, day: datetime.date) -> Filing:
    """Decides which note takes the sentence. With no `kind`, its wording decides."""
    if kind is not None:
        require_choice("kind", kind, KINDS)
    screener = Screener(call)
    text = undated_sentence(screener, text, day)
    kind = kind or guess_kind(readable(text)) or "unclear"
    return filing_of(screener.marked(screener.hidden(text)), kind, day, call.settings)


def filing_of(text: str, kind: str, day: datetime.date, settings: Settings) -> Filing:
    """The place of a line that has been screened."""
    layout = settings.layout
    if kind == "event":
        return Filing(kind, daily_path(day, settings), day, text, blank_day(day, settings), LOG)
    if kind == "workflow":
        name, description = _skill_for(text)
        blank = f"---\nname: {yaml_text(name)}\ndescription: {yaml_text(description)}\n---\n"
        return Filing(kind, f"{layout.skills}/{name}/SKILL.md", day, text, blank)
    path = {
        "issue": layout.troubleshooting,
        "correction": layout.memory,
        "preference": layout.memory,
        "unclear": f"{layout.inbox}/Unsorted.md",
    }[kind]
    return Filing(kind, path, day, text, f"# {name_of(path).replace('-', ' ').capitalize()}\n")


def _skill_for(text: str) -> tuple[str, str]:
    """A skill's name and description. The name is what comes before the first colon or comma."""
    if is_marked_private(text):
        # A name and a description would give away what the line hides.
        return "private-workflows", "Workflows that are marked private."
    description = _LABEL.sub("", readable(opened_text(text))) or text
    opening = re.split(r"[:,;.] ", description)[0]
    # "Every Friday" says when, not what: two such workflows must not share a skill.
    for topic in (description if _SCHEDULE.fullmatch(opening) else opening, description):
        keywords = [w[:24] for w in words(topic) if w.isalnum() and w not in FUNCTION_WORDS]
        if name := "-".join(keywords[:_SKILL_NAME_WORDS])[:60].strip("-"):
            break
    return name or "workflow", description[:200]
