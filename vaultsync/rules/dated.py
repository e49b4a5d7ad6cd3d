"""The rule that an entry in a log, a list of facts or MEMORY.md has a date and says something."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.conflict_markers import conflict_markers, original_of
from vaultsync.notes.dates import ISO_DATE, iso_date, split_dated
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.filing import is_daily_note, section_key
from vaultsync.settings.config import Settings

# What is planned is not a record of what happened.
_PLANS = {"tasks", "schedule"}
# An embed, comment, query, field, row of tags, aside in italics, or the lead-in to a list.
_NO_SENTENCE = re.compile(
    r"!\[|<|%%|\$[{$]|\[\^|\w++::|(?:#\S++\s*+)++\Z|(?:_[^_]++_|\*[^*]++\*)\Z|\W*+\Z|.*:\**\Z", re.S
)
_SAYS_NOTHING = frozenset(
    """
    a an the it this that these those them thing things stuff something everything some all
    i we he she they him her did do done does doing finished fixed made had got went worked work
    working updated update changed handled sorted dealt talked discussed looked checked met sent
    issue problem bug task tasks meeting call on with about at to of out up into and again more
    misc various other same usual as before is was now today ok okay
    """.split()
)
_REWORDINGS_COMPARED = 50
_COMPARED_CHARACTERS = 300


def dated_rule(change: Change) -> Iterator[Finding]:
    for path in change.notes:
        for entry in _new_entries(change, path):
            if _has_false_date(entry):
                message = "That date is not in the calendar. Correct it; the form is YYYY-MM-DD."
                yield Finding("dated", path, entry.line, message)
            elif _is_undated(entry, path, change.settings):
                message = (
                    "The entry does not start with a date. "
                    "Write it like `- 2026-01-31: text`, or run `vaultsync check --fix`."
                )
                yield Finding("dated", path, entry.line, message)
            elif _is_vague(entry):
                message = "The entry will mean nothing later. Say who or what it is about."
                yield Finding("dated", path, entry.line, message, "warning")


def undated(change: Change, path: str) -> list[Entry]:
    """Returns the new entries that a date in front would fix."""
    return [
        entry
        for entry in _new_entries(change, path)
        if _is_undated(entry, path, change.settings) and not _has_false_date(entry)
    ]


def _new_entries(change: Change, path: str) -> list[Entry]:
    """An old entry does not count as new when it is moved, or reworded a little."""
    text = change.shortened.get(path, change.texts[path])
    if not _takes_dates(path, text, change.settings):
        return []
    lines = text.split("\n")
    entries = list(_entries(path, text, change.settings))
    new = [entry for entry in entries if lines[entry.line - 1].strip() not in change.old_lines]
    if all(split_dated(entry.text)[0] for entry in new):
        return new
    present = {entry.text for entry in entries}
    gone = [
        entry.text[:_COMPARED_CHARACTERS]
        for entry in _entries(path, change.old(path), change.settings)
        if entry.text not in present and not split_dated(entry.text)[0]
    ]
    if not gone or len(gone) * len(new) > _REWORDINGS_COMPARED**2:
        return new
    return [entry for entry in new if not _took_the_place_of(entry, gone)]


def _took_the_place_of(entry: Entry, gone: list[str]) -> bool:
    text = entry.text[:_COMPARED_CHARACTERS]
    if close := [old for old in gone if text.startswith(old)] or get_close_matches(text, gone, n=1):
        gone.remove(close[0])
    return bool(close)


def _takes_dates(path: str, text: str, settings: Settings) -> bool:
    layout, key = settings.layout, path_key(path)
    if original_of(path) or conflict_markers(text):
        return False
    if is_daily_note(path, layout):
        return bool(settings.filing.daily_sections)
    if is_under(path, layout.facts):
        return not key.endswith(("/retired.md", "/index.md", "/readme.md"))
    if key == path_key(layout.memory):
        # Hermes writes its memories itself, undated, between separators.
        return HERMES_SEPARATOR not in text.split("\n") and key != "memories/memory.md"
    return key == path_key(layout.troubleshooting)


def _entries(path: str, text: str, settings: Settings) -> Iterator[Entry]:
    """Yields the top-level entries, since what is nested under one shares its date."""
    lines = text.split("\n")
    is_daily = is_daily_note(path, settings.layout)
    has_prose = is_daily or path_key(path) == path_key(settings.layout.memory)
    for entry in parse_note(path, text).entries:
        is_bullet = entry.kind == "item" and not lines[entry.line - 1].lstrip()[:1].isdigit()
        if (
            not (entry.parent or entry.lead)
            and (is_bullet or (has_prose and entry.kind == "paragraph"))
            and entry.task is None
            and not _NO_SENTENCE.match(entry.text)
            and not (is_daily and _PLANS & set(map(section_key, entry.headings)))
        ):
            yield entry


def _has_false_date(entry: Entry) -> bool:
    match = ISO_DATE.match(entry.text.lstrip("*["))
    return match is not None and not iso_date(match[0])


def _is_undated(entry: Entry, path: str, settings: Settings) -> bool:
    """A dated heading will do, but not the title of a daily note: its lines get quoted alone."""
    if split_dated(entry.text)[0]:
        return False
    return is_daily_note(path, settings.layout) or not any(map(iso_date, entry.headings))


def _is_vague(entry: Entry) -> bool:
    words = re.findall(r"\w+", re.sub(r"#\S+", "", entry.sentence).lower())
    return not entry.links and _SAYS_NOTHING.issuperset(words)
