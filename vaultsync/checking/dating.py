"""Puts a date in front of entries that lack one."""

import re
from collections.abc import Mapping
from datetime import date, datetime

from vaultsync import clock
from vaultsync.checking.mender import Mender
from vaultsync.errors import os_errors_explained
from vaultsync.notes.dates import date_of_path
from vaultsync.privacy.audience import Audience
from vaultsync.rules import Change, Finding
from vaultsync.rules.dated import undated
from vaultsync.rules.places import is_daily_note
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.store.repository import Repository
from vaultsync.store.transaction import Edit
from vaultsync.store.uncommitted import adopted_in, change_since

_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+).*\n(?:author.*\n){2}author-time (\d+)", re.M)


def date_daily_lines(
    repo: Repository, settings: Settings, *, actor: str, today: date, dry_run: bool = False
) -> list[str]:
    """The nightly job: undated lines in the daily notes before `today` get their note's date.

    Lines from before the vault was adopted stay as they are. Gives the notes that changed.
    """
    if settings.rules.dated == "off":
        return []
    mender = Mender(repo, settings, Audience.named("owner", settings), actor)
    with os_errors_explained():
        change = change_since(repo, settings, adopted_in(repo, SETTINGS_FILE))
    changed = []
    for path, text in sorted(change.notes.items()):
        day = date_of_path(path)
        if day and day < today and is_daily_note(path, settings.layout):
            lines = text.split("\n")
            days = {lines[entry.line - 1]: day for entry in undated(change, path)}
            edits = {path: _dating(path, days, settings)}
            if days and (dry_run or mender.write(edits, f"date: {day}")):
                changed.append(path)
    return changed


def mend_dates(mender: Mender, path: str, found: list[Finding]) -> list[Finding]:
    """Outside a daily note, a line gets the day on which it was written."""
    text, settings = mender.text(path), mender.settings
    bare = {entry.line for entry in undated(Change({path: text}, lambda _: "", settings), path)}
    if not (mendable := [finding for finding in found if finding.line in bare]):
        return []
    own_day = date_of_path(path) if is_daily_note(path, settings.layout) else None
    written = {} if own_day else _days_committed(mender, path)
    lines, today = text.split("\n"), clock.now(settings.timezone).date()
    days = {lines[it.line - 1]: own_day or written.get(it.line, today) for it in mendable}
    return mendable if mender.write({path: _dating(path, days, settings)}, "fix: dates") else []


def _days_committed(mender: Mender, path: str) -> dict[int, date]:
    output = mender.repo.git.run("blame", "--line-porcelain", "--", path, ok=(0, 128))
    return {
        int(line): datetime.fromtimestamp(int(seconds), mender.settings.timezone).date()
        for commit, line, seconds in _BLAMED.findall(output)
        if commit.strip(b"0")
    }


def _dating(path: str, days: Mapping[str, date], settings: Settings) -> Edit:
    """`days` is by a line's text, since the edit also runs on the note's other versions."""

    def edit(text: str) -> str:
        lines = text.split("\n")
        for entry in undated(Change({path: text}, lambda _: "", settings), path):
            line = lines[entry.line - 1]
            if line in days:
                at = line.rindex(entry.text.partition("\n")[0].strip())
                lines[entry.line - 1] = f"{line[:at]}{days[line]}: {line[at:]}"
        return "\n".join(lines)

    return edit
