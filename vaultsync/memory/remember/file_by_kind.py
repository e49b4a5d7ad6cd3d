"""Files a sentence, dated, where its kind belongs."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass

from vaultsync.errors import Problem, VaultError, suggestion
from vaultsync.language.english import FUNCTION_WORDS
from vaultsync.language.periods import parse_period
from vaultsync.language.words import words
from vaultsync.memory.hot.hot_edits import with_entry
from vaultsync.memory.remember.kinds import KINDS, guess_kind
from vaultsync.notes.daily import LOG, blank_day, daily_path
from vaultsync.notes.dates import split_dated
from vaultsync.notes.edit import append_item, yaml_text
from vaultsync.notes.inert import inert_sentence
from vaultsync.notes.links import name_of, readable
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import path_key
from vaultsync.rules.change import Finding
from vaultsync.settings.config import Settings

_LABEL = re.compile(r"^(?:workflow|procedure|routine|runbook|how to)\b\W*", re.I)
_SCHEDULE = re.compile(r"(?:every|each)(?: \w+){1,2}", re.I)
_SKILL_NAME_WORDS = 5


@dataclass(frozen=True)
class Written:
    """Where it went. `held` says why the saved text is not committed yet, if it is not."""

    path: str
    line: int
    kind: str
    changed: bool = True
    held: Problem | None = None
    warnings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Filing:
    """One dated sentence on its way into a note. `kind` is `unclear` for the Inbox."""

    kind: str
    path: str
    day: datetime.date
    text: str
    blank: str
    section: str | None = None

    def add_to(self, note: str) -> str:
        # An event may well happen twice.
        if self.kind in ("correction", "preference", "workflow") and self.line_in(note):
            return note
        if self.kind in ("correction", "preference"):
            return with_entry(self.path, self.text, self.day, note)
        return append_item(note or self.blank, f"- {self.day}: {self.text}", self.section)

    def line_in(self, note: str) -> int:
        """Where the note last says this, or 0. A public line and a private one differ."""
        wanted, is_private = _folded(self.text), self.is_private
        same = (e for e in parse_note(self.path, note).entries if _folded(e.sentence) == wanted)
        return max((entry.line for entry in same if entry.private == is_private), default=0)

    @property
    def is_private(self) -> bool:
        return parse_note("", f"- {self.day}: {self.text}").entries[0].private


def _folded(text: str) -> str:
    return path_key(" ".join(text.split())).rstrip(".!")


def single_day(when: str | datetime.date, today: datetime.date) -> datetime.date:
    period = parse_period(when, today)
    if period.start != period.end:
        raise VaultError(f"{when!r} is more than one day. Name one, such as yesterday or {today}.")
    return period.start


def file_sentence(text: str, kind: str | None, day: datetime.date, settings: Settings) -> Filing:
    if kind is not None and kind not in KINDS:
        raise VaultError(
            f"There is no kind {kind!r}. {suggestion(kind, KINDS)}Use one of {', '.join(KINDS)}."
        )
    text = inert_sentence(text)
    # Assistants often write the date themselves.
    own_day, rest = split_dated(text.removeprefix("- "))
    text = rest if own_day == day and rest else text
    kind = kind or guess_kind(readable(text)) or "unclear"
    return _FILERS[kind](Filing(kind, "", day, text, ""), settings)


def _placed(filing: Filing, path: str, blank: str = "", section: str | None = None) -> Filing:
    title = name_of(path).replace("-", " ").capitalize()
    return Filing(filing.kind, path, filing.day, filing.text, blank or f"# {title}\n", section)


def _in_daily_note(filing: Filing, settings: Settings) -> Filing:
    return _placed(filing, daily_path(filing.day, settings), blank_day(filing.day, settings), LOG)


def _in_skill(filing: Filing, settings: Settings) -> Filing:
    """A skill is named after what its sentence says before the first colon or comma."""
    if filing.is_private:
        # A name and a description would give away what the line hides.
        name, about = "private-workflows", "Workflows that are marked private."
    else:
        about = _LABEL.sub("", readable(filing.text)) or filing.text
        opening = re.split(r"[:,;.] ", about)[0]
        # "Every Friday" says when, not what: two such workflows must not share a skill.
        for topic in (about if _SCHEDULE.fullmatch(opening) else opening, about):
            telling = [w[:24] for w in words(topic) if w.isalnum() and w not in FUNCTION_WORDS]
            if name := "-".join(telling[:_SKILL_NAME_WORDS])[:60].strip("-"):
                break
        name = name or "workflow"
    blank = f"---\nname: {yaml_text(name)}\ndescription: {yaml_text(about[:200])}\n---\n"
    return _placed(filing, f"{settings.layout.skills}/{name}/SKILL.md", blank)


_FILERS: dict[str, Callable[[Filing, Settings], Filing]] = {
    "event": _in_daily_note,
    "issue": lambda filing, settings: _placed(filing, settings.layout.troubleshooting),
    "correction": lambda filing, settings: _placed(filing, settings.layout.memory),
    "preference": lambda filing, settings: _placed(filing, settings.layout.memory),
    "workflow": _in_skill,
    "unclear": lambda filing, settings: _placed(filing, f"{settings.layout.inbox}/Unsorted.md"),
}
