"""A task's `## Log`: a dated line for each change, with what was said below it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import inert
from vaultsync.notes.parse import Entry
from vaultsync.notes.task_states import STATES

SECTION = "Log"
HANDED_BACK = "handed back to its owner"
_CLOCK_SLACK = timedelta(minutes=5)
_STATE = "|".join(STATES)
_MOVE = re.compile(rf"(?:({_STATE}) ->|Added as) ({_STATE})\b")
_MARKUP = re.compile(r"[\\`\[]|#(?=\S)|(?<=:):|(?<!\S)\$(?=[A-Za-z_])")


@dataclass(frozen=True)
class LogLine:
    """`after` is set if the line changed the state, and `said` if a sentence did that."""

    day: date
    at: datetime | None
    by: str | None
    before: str | None
    after: str | None
    said: datetime | None
    handed_back: bool
    line: int = 0

    @property
    def moment(self) -> datetime:
        """A line typed by hand has no time, and counts from the start of its day."""
        return self.at or datetime.combine(self.day, time()).astimezone()


def is_log_entry(entry: Entry) -> bool:
    section = entry.headings[-1].strip("*: ") if entry.headings else ""
    return entry.kind == "item" and section.lower() == SECTION.lower()


def after_last_line(now: datetime, entries: Iterable[Entry]) -> datetime:
    """Returns the time for a new line. It is not before the last line's, even if this call waited
    for the lock or its clock is a little slow."""
    later = (ln.at for ln in read_log(entries) if ln.at and now < ln.at < now + _CLOCK_SLACK)
    return max(later, default=now).astimezone(now.tzinfo)


def read_log(entries: Iterable[Entry]) -> list[LogLine]:
    """Oldest first, in whatever order a merge left the lines."""
    lines = []
    for entry in entries:
        if is_log_entry(entry) and entry.date and entry.sentence != entry.text:
            data, move = dict(entry.attributes), _MOVE.match(entry.sentence)
            at, said = _moment(f"{entry.date}T{data.get('at')}"), _moment(data.get("said", ""))
            before, after = move.groups() if move else (None, None)
            handed_back = bool(move) and HANDED_BACK in entry.sentence
            by = data.get("by")
            lines.append(LogLine(entry.date, at, by, before, after, said, handed_back, entry.line))
    return sorted(lines, key=lambda line: line.moment)


def _moment(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text).astimezone()
    return None


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace(".000", "")


def format_line(
    now: datetime, what: str, by: str, said: datetime | None = None, below: Sequence[str] = ()
) -> str:
    name = re.sub(r"[^\w .@/-]", "_", one_line(by))[:80]
    line = f"- {now.date()}: {what} [by: {name}] [at: {stamp(now).partition('T')[2]}]"
    line += f" [said: {stamp(said)}]" if said else ""
    return "\n  - ".join([line, *below])


def quoted(label: str, words: str, private: bool) -> str:
    """The `words` are `escaped` already."""
    return f"{label}: {words}{' #private' * private}"


def unquoted(label: str, lines: Iterable[str]) -> str:
    """The words that one of the lines has `quoted` under that label, as they were."""
    words = next((line[len(label) + 2 :] for line in lines if line.startswith(f"{label}: ")), "")
    return re.sub(r"\\([\\`\[#:$])", r"\1", words.removesuffix(" #private"))


def escaped(text: str) -> str:
    """No link, tag or attribute in it takes effect."""
    return inert(_MARKUP.sub(r"\\\g<0>", one_line(text)))
