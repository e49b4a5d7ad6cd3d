"""The fixes of `check --fix`. Each takes one note's findings, and returns those that it fixed."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

from vaultsync import clock
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.merge.note_merge import fold_copy, fold_markers
from vaultsync.notes.conflict_markers import conflict_markers, original_of
from vaultsync.notes.dates import date_of_path
from vaultsync.notes.edit import yaml_text
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.generated import is_as_generated, is_generated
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
from vaultsync.session.call import Call, Session
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.store.files import note_texts, readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import change_since
from vaultsync.store.writes.transaction import Edit, write

_log = logging.getLogger("vaultsync")

# An unclosed list or quote, or a block's first line, is left alone, since its meaning is in doubt.
_QUOTABLE = re.compile(
    r"""(\s*+(?:- ++|[\w -]++: ++))(?![|>{]|\[[^\]]*+$|"[^"]*+$|'[^']*+$)(\S.*)"""
)
_LINES_QUOTED = 100
_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+).*\n(?:author.*\n){2}author-time (\d+)", re.M)


@dataclass(frozen=True)
class Fixer:
    """Reads and writes for a fix. A write that is refused is logged, and stops no other fix."""

    session: Session
    settings: Settings
    audience: Audience

    @property
    def repo(self) -> Repository:
        return self.session.repo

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
        """Returns whether anything changed."""
        # A fix only rearranges a person's words, so how they wrote them must not stop it.
        rules = replace(self.settings.rules, dated="off", filing="off")
        try:
            saved = write(
                *(self.repo, replace(self.settings, rules=rules), edits, subject),
                actor=self.session.actor,
                audience=self.audience,
                moves=moves,
                removals=removals,
            )
        except VaultError as error:
            _log.warning("Not mended: %s", error)
            return False
        return bool(saved.lines or moves or removals)


def fix_markers(fixer: Fixer, path: str, findings: list[Finding]) -> list[Finding]:
    blocks = conflict_markers(fixer.text(path))
    if blocks and fixer.write({path: fold_markers}, "fix: conflict markers"):
        return [finding for finding in findings if finding.line in blocks]
    return []


def fix_conflict_copy(fixer: Fixer, path: str, findings: list[Finding]) -> list[Finding]:
    """Merges an editor's conflict copy into its note, and removes the copy."""
    if not (original := original_of(path)):
        return []
    copy, subject = fixer.text(path), "fix: conflict copy"
    if not (fixer.repo.root / original).exists():
        return findings if fixer.write({}, subject, moves={path: original}) else []
    is_blank = not fixer.text(original)

    def edit(text: str) -> str:
        # Where git has no version of the note, the copy alone must not become one.
        return fold_copy(text, copy) if text or is_blank else text

    edits = {} if is_as_generated(copy) else {original: edit}
    return findings if fixer.write(edits, subject, removals={path: copy}) else []


def fix_frontmatter(fixer: Fixer, path: str, findings: list[Finding]) -> list[Finding]:
    return findings if fixer.write({path: _quoted}, "fix: frontmatter") else []


def _quoted(text: str) -> str:
    """Quotes values in the frontmatter, but only if that makes all of it parse."""
    lines = text.split("\n")
    tried: set[int] = set()
    while error := read_frontmatter("\n".join(lines)).error:
        at = error[0] - 1
        if at in tried or len(tried) == _LINES_QUOTED or not (match := _QUOTABLE.match(lines[at])):
            return text
        tried.add(at)
        lines[at] = match[1] + yaml_text(match[2].rstrip())
    return "\n".join(lines)


def fix_sections(fixer: Fixer, path: str, findings: list[Finding]) -> list[Finding]:
    """Adds the sections that a daily note lacks, each in its place."""
    wanted = fixer.settings.filing.daily_sections
    named = {
        name: finding
        for name in wanted
        for finding in findings
        if f"`## {name}`" in finding.message
    }

    def edit(text: str) -> str:
        for name in missing_sections(text, tuple(named)) if text else ():
            text = _with_section(text, name, wanted[wanted.index(name) + 1 :])
        return text

    if not named or not is_daily_note(path, fixer.settings.layout):
        return []
    return list(named.values()) if fixer.write({path: edit}, "fix: daily sections") else []


def _with_section(text: str, name: str, later: tuple[str, ...]) -> str:
    lines, keys = text.removesuffix("\n").split("\n"), set(map(section_key, later))
    headings = (e for e in parse_note("", text).entries if e.kind == "heading")
    at = next((e.line - 1 for e in headings if section_key(e.text) in keys), len(lines))
    added = [*[""] * bool(at and lines[at - 1].strip()), f"## {name}", *[""] * (at < len(lines))]
    new = "\n".join([*lines[:at], *added, *lines[at:], ""])
    # Inside a code block that was never closed, it would be no heading.
    return text if missing_sections(new, (name,)) else new


def fix_place(fixer: Fixer, path: str, findings: list[Finding]) -> list[Finding]:
    """Moves a note whose place is certain. Only the owner may, as private notes may link to it."""
    home = _home(fixer, path) if fixer.audience.is_owner else None
    fixed = [finding for finding in findings if finding.line == 1]
    if not home or not fixed or (edits := _link_edits(fixer, path, home)) is None:
        return []
    return fixed if fixer.write(edits, "fix: filing", moves={path: home}) else []


def _home(fixer: Fixer, path: str) -> str | None:
    """Returns where the note belongs. Work among personal notes stays, lest it be published."""
    text, layout = fixer.text(path), fixer.settings.layout
    if fault := misplaced(path, text, fixer.settings):
        return fault.home
    side, _ = other_side(path, layout) or ("", "")
    if side == "personal" and is_wholly(parse_note(path, text), side):
        return "/".join([layout.personal, *path.split("/")[layout.work.count("/") + 1 :]])
    return None


def _link_edits(fixer: Fixer, path: str, home: str) -> dict[str, Edit] | None:
    """Returns the edits that keep wikilinks working, or None if another link would break."""
    texts = dict(note_texts(fixer.repo.root))
    resolver, edits = Resolver(texts), {}
    word = max(re.findall(r"[A-Za-z0-9]+", Link(path).name) or [""], key=len).lower()
    for source, text in texts.items():
        if source != path and word not in text.lower():
            continue
        links = [link for entry in parse_note(source, text).entries for link in entry.links]
        to_note = [link for link in links if link.target and resolver.resolve(link, source) == path]
        if any(link.starts_at_note for link in (links if source == path else to_note)):
            return None
        if to_note and source != path and not is_generated(text):
            edits[source] = partial(_relinked, resolver, source, path, home)
    return dict(edits)


def _relinked(resolver: Resolver, source: str, path: str, home: str, text: str) -> str:
    def retargeted(in_table: bool, prose: str, match: re.Match[str]) -> str:
        link = wikilink(match["wiki_target"])
        is_to_note = link.target and resolver.resolve(replace(link, place=""), source) == path
        if not is_to_note or match[0] not in prose:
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


def date_daily_lines(call: Call, dry_run: bool = False) -> list[str]:
    """For the nightly job: undated lines in the daily notes before today get their note's date.

    Lines from before the vault was adopted stay as they are. Returns the notes that changed.
    """
    repo, settings = call.session.repo, call.settings
    if settings.rules.dated == "off":
        return []
    fixer = Fixer(call.session, settings, Audience.named("owner", settings))
    with os_errors_explained():
        change = change_since(repo, settings, _adoption_commit(repo))
    changed = []
    for path, text in sorted(change.notes.items()):
        day = date_of_path(path)
        if day and day < call.now.date() and is_daily_note(path, settings.layout):
            lines = text.split("\n")
            days = {lines[entry.line - 1]: day for entry in undated(change, path)}
            edits = {path: _date_edit(path, days, settings)}
            if days and (dry_run or fixer.write(edits, f"date: {day}")):
                changed.append(path)
    call.session.touched(changed)
    return changed


def _adoption_commit(repo: Repository) -> str | None:
    head = repo.head()
    commits = head and repo.git.line("rev-list", "--reverse", head, "--", SETTINGS_FILE)
    return commits.split()[0] if commits else None


def fix_dates(fixer: Fixer, path: str, findings: list[Finding]) -> list[Finding]:
    """Outside a daily note, a line gets the day on which it was written."""
    text, settings = fixer.text(path), fixer.settings
    bare = {entry.line for entry in undated(Change({path: text}, lambda _: "", settings), path)}
    if not (fixable := [finding for finding in findings if finding.line in bare]):
        return []
    own_day = date_of_path(path) if is_daily_note(path, settings.layout) else None
    written = {} if own_day else _days_committed(fixer, path)
    lines, today = text.split("\n"), clock.now(settings.timezone).date()
    days = {
        lines[finding.line - 1]: own_day or written.get(finding.line, today) for finding in fixable
    }
    return fixable if fixer.write({path: _date_edit(path, days, settings)}, "fix: dates") else []


def _days_committed(fixer: Fixer, path: str) -> dict[int, date]:
    output = fixer.repo.git.run("blame", "--line-porcelain", "--", path, ok=(0, 128))
    return {
        int(line): datetime.fromtimestamp(int(seconds), fixer.settings.timezone).date()
        for commit, line, seconds in _BLAMED.findall(output)
        if commit.strip(b"0")
    }


def _date_edit(path: str, days: Mapping[str, date], settings: Settings) -> Edit:
    """`days` is keyed by a line's text, since the edit also runs on the note's other versions."""

    def edit(text: str) -> str:
        lines = text.split("\n")
        for entry in undated(Change({path: text}, lambda _: "", settings), path):
            line = lines[entry.line - 1]
            if line in days:
                at = line.rindex(entry.text.partition("\n")[0].strip())
                lines[entry.line - 1] = f"{line[:at]}{days[line]}: {line[at:]}"
        return "\n".join(lines)

    return edit
