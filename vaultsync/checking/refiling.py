"""Mends filing: gives a daily note its sections, and moves a note whose place is certain."""

import re
from dataclasses import replace
from functools import partial

from vaultsync.checking.mender import Mender
from vaultsync.notes.generated import is_generated
from vaultsync.notes.inline import without_code
from vaultsync.notes.links import WIKILINK, Link, Resolver, wikilink, without_ending
from vaultsync.notes.parse import parse_note
from vaultsync.rules import Finding
from vaultsync.rules.filing import is_wholly, missing_sections, other_side, section_key
from vaultsync.rules.places import is_daily_note, misplaced
from vaultsync.store.files import is_note, note_texts
from vaultsync.store.transaction import Edit


def mend_sections(mender: Mender, path: str, found: list[Finding]) -> list[Finding]:
    wanted = mender.settings.filing.daily_sections
    named = {name: it for name in wanted for it in found if f"`## {name}`" in it.message}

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
