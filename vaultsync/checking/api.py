"""`check --fix`: mends what needs no judgement, and leaves the rest to be reported."""

import re
from collections import defaultdict
from collections.abc import Callable

from vaultsync.checking.fixes import Mender, mend_dates, mend_place, mend_sections
from vaultsync.checking.hand_edits import mend_hand_edit
from vaultsync.checking.rule_report import check
from vaultsync.errors import os_errors_explained
from vaultsync.merge.note_merge import fold_copy, fold_markers
from vaultsync.notes.conflict_markers import conflict_markers, original_of
from vaultsync.notes.edit import yaml_text
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.generated import is_generated, is_hand_edited
from vaultsync.privacy.audience import Audience
from vaultsync.rules.change import Finding
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note
from vaultsync.store.repository import Repository

# Not an open list or quote, nor a block's first line: there the meaning is in doubt.
_QUOTABLE = re.compile(
    r"""(\s*+(?:- ++|[\w -]++: ++))(?![|>{]|\[[^\]]*+$|"[^"]*+$|'[^']*+$)(\S.*)"""
)
_LINES_QUOTED = 100


def fix_findings(
    repo: Repository,
    settings: Settings,
    audience: Audience,
    *,
    actor: str,
    everything: bool = False,
) -> list[Finding]:
    """Gives the findings that it mended. Each mend is a write of its own."""
    settings.require_known_format()
    mender = Mender(repo, settings, audience, actor)
    found = check(repo, settings, audience, everything=everything)
    mended: list[Finding] = []
    for rule, mend in _STEPS:
        by_path = defaultdict(list)
        for finding in found:
            if finding.rule == rule and is_note(finding.path):
                by_path[finding.path].append(finding)
        with os_errors_explained():
            done = [fixed for path, its in by_path.items() for fixed in mend(mender, path, its)]
        if done:
            mended += done
            found = check(repo, settings, audience, everything=everything)
    return mended


def _mend_markers(mender: Mender, path: str, found: list[Finding]) -> list[Finding]:
    blocks = conflict_markers(mender.text(path))
    if blocks and mender.write({path: fold_markers}, "fix: conflict markers"):
        return [finding for finding in found if finding.line in blocks]
    return []


def _mend_copy(mender: Mender, path: str, found: list[Finding]) -> list[Finding]:
    if not (original := original_of(path)):
        return []
    copy, subject = mender.text(path), "fix: conflict copy"
    if not (mender.repo.root / original).exists():
        return found if mender.write({}, subject, moves={path: original}) else []
    is_stale_view = is_generated(copy) and not is_hand_edited(copy)
    is_blank = not mender.text(original)

    def edit(text: str) -> str:
        # Where git has no version of the note, the copy alone must not become one.
        return fold_copy(text, copy) if text or is_blank else text

    edits = {} if is_stale_view else {original: edit}
    return found if mender.write(edits, subject, removals={path: copy}) else []


def _mend_frontmatter(mender: Mender, path: str, found: list[Finding]) -> list[Finding]:
    return found if mender.write({path: _quoted}, "fix: frontmatter") else []


def _quoted(text: str) -> str:
    """`text` as it was, unless quoting values makes all of its frontmatter parse."""
    lines = text.split("\n")
    tried: set[int] = set()
    while error := read_frontmatter("\n".join(lines)).error:
        at = error[0] - 1
        if at in tried or len(tried) == _LINES_QUOTED or not (found := _QUOTABLE.match(lines[at])):
            return text
        tried.add(at)
        lines[at] = found[1] + yaml_text(found[2].rstrip())
    return "\n".join(lines)


# A note is made whole first, then readable, then put in its place, and then filled in.
_STEPS: tuple[tuple[str, Callable[[Mender, str, list[Finding]], list[Finding]]], ...] = (
    ("generated", mend_hand_edit),
    ("markers", _mend_markers),
    ("markers", _mend_copy),
    ("frontmatter", _mend_frontmatter),
    ("filing", mend_place),
    ("filing", mend_sections),
    ("dated", mend_dates),
)
