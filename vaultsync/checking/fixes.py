"""What every mend needs: the vault, and a write whose refusal does not stop the other mends."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

from vaultsync import clock
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.notes.dates import date_of_path
from vaultsync.notes.generated import is_generated
from vaultsync.notes.inline import without_code
from vaultsync.notes.links import WIKILINK, Link, Resolver, wikilink, without_ending
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.dated import undated
from vaultsync.rules.filing import (
    is_daily_note,
    is_wholly,
    misplaced,
    missing_sections,
    other_side,
    section_key,
)
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.store.files import is_note, note_texts, readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import adopted_in, change_since
from vaultsync.store.writes.transaction import Edit, write

_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class Mender:
    repo: Repository
    settings: Settings
    audience: Audience
    actor: str

    def text(self, path: str) -> str:
        return readable_text(self.repo.root, path) or ""

    def write(
        self,
        edits: Mapping[str, Edit],
        subject: str,
        *,
        moves: Mapping[str, str] | None = None,
        removals: Mapping[str, str] | None = None,
    ) -> bool:
        """Says whether anything changed."""
        # A mend only rearranges a person's words, so how they wrote them must not stop it.
        rules = replace(self.settings.rules, dated="off", filing="off")
        try:
            saved = write(
                *(self.repo, replace(self.settings, rules=rules), edits, subject),
                actor=self.actor,
                audience=self.audience,
                moves=moves,
                removals=removals,
            )
        except VaultError as error:
            _log.warning("Not mended: %s", error)
            return False
        return bool(saved.lines or moves or removals)


def mend_sections(mender: Mender, path: str, found: list[Finding]) -> list[Finding]:
    wanted = mender.settings.filing.daily_sections
    named = {
        name: finding for name in wanted for finding in found if f"`## {name}`" in finding.message
    }

    def edit(text: str) -> str:
        for name in missing_sections(text, tuple(named)) if text else ():
            text = _with_section(text, name, wanted[wanted.index(name) + 1 :])
        return text

    if not named or not is_daily_note(path, mender.settings.layout):
        return []
    return list(named.values()) if mender.write({path: edit}, "fix: daily sections") else []


def _with_section(text: str, name: str, later: tuple[str, ...]) -> str:
    lines, keys = text.removesuffix("\n").split("\n"), set(map(section_key, later))
    headings = (e for e in parse_note("", text).entries if e.kind == "heading")
    at = next((e.line - 1 for e in headings if section_key(e.text) in keys), len(lines))
    added = [*[""] * bool(at and lines[at - 1].strip()), f"## {name}", *[""] * (at < len(lines))]
    new = "\n".join([*lines[:at], *added, *lines[at:], ""])
    # Inside a code block that was never closed, it would be no heading.
    return text if missing_sections(new, (name,)) else new


def mend_place(mender: Mender, path: str, found: list[Finding]) -> list[Finding]:
    """Only for the owner, since private notes may link to it."""
    home = _home(mender, path) if mender.audience.is_owner and is_note(path) else None
    mended = [finding for finding in found if finding.line == 1]
    if not home or not mended or (edits := _relinking(mender, path, home)) is None:
        return []
    return mended if mender.write(edits, "fix: filing", moves={path: home}) else []


def _home(mender: Mender, path: str) -> str | None:
    """Work found among personal notes is not moved, since that would publish it."""
    text, layout = mender.text(path), mender.settings.layout
    if fault := misplaced(path, text, mender.settings):
        return fault.home
    side, _ = other_side(path, layout) or ("", "")
    if side == "personal" and is_wholly(parse_note(path, text), side):
        return "/".join([layout.personal, *path.split("/")[layout.work.count("/") + 1 :]])
    return None


def _relinking(mender: Mender, path: str, home: str) -> dict[str, Edit] | None:
    """The edits that keep wikilinks leading to the note. None if another link would break."""
    texts = dict(note_texts(mender.repo.root))
    resolver, edits = Resolver(texts), {}
    word = max(re.findall(r"[A-Za-z0-9]+", Link(path).name) or [""], key=len).lower()
    for source, text in texts.items():
        if source != path and word not in text.lower():
            continue
        links = [link for entry in parse_note(source, text).entries for link in entry.links]
        to_it = [link for link in links if link.target and resolver.resolve(link, source) == path]
        if any(map(_is_relative, links if source == path else to_it)):
            return None
        if to_it and source != path and not is_generated(text):
            edits[source] = partial(_relinked, resolver, source, path, home)
    return dict(edits)


def _is_relative(link: Link) -> bool:
    return bool(link.target) and (link.relative or link.target.startswith(("./", "../")))


def _relinked(resolver: Resolver, source: str, path: str, home: str, text: str) -> str:
    def retargeted(in_table: bool, prose: str, match: re.Match[str]) -> str:
        link = wikilink(match["wiki_target"])
        is_to_it = link.target and resolver.resolve(replace(link, place=""), source) == path
        if not is_to_it or match[0] not in prose:
            return match[0]
        label = match["wiki_target"].partition("|")[2] or link.name
        pipe = "\\|" if in_table else "|"
        return f"[[{without_ending(home)}{link.place}{pipe}{label}]]"

    lines = text.split("\n")
    for entry in parse_note(source, text).entries:
        for at in range(entry.line - 1, entry.end_line) if entry.links else ():
            change = partial(retargeted, entry.kind == "row", without_code(lines[at]))
            lines[at] = re.sub(WIKILINK, change, lines[at])
    return "\n".join(lines)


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
    days = {
        lines[finding.line - 1]: own_day or written.get(finding.line, today) for finding in mendable
    }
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
