"""Moves a person's edit of a generated note to the Inbox, and puts the note back."""

from itertools import count

from vaultsync import clock, limits
from vaultsync.checking.note_fixes import Fixer
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.generated import (
    is_as_generated,
    is_generated,
    is_hand_edited,
    without_generated_marker,
)
from vaultsync.notes.links import link_to, name_of
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, is_under, shared_audience
from vaultsync.privacy.secrets import find_secrets
from vaultsync.rules.change import Finding
from vaultsync.rules.local_only import is_local_only
from vaultsync.rules.note_rules import is_edited
from vaultsync.session.call import Session
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note
from vaultsync.store.working_tree import committed_texts

_VERSIONS_SEARCHED = 50


@os_errors_explained()
def move_hand_edits(session: Session, settings: Settings, paths: list[str]) -> list[str]:
    """Call it before regenerating. Returns the notes that changed, those in the Inbox included."""
    if settings.rules.generated == "off":
        return []
    fixer = Fixer(session, settings, Audience.named("owner", settings))
    changed = [new for path in filter(is_note, paths) for new in _move_edit(fixer, path)]
    session.touched(changed)
    return changed


def move_committed_hand_edits(session: Session, paths: list[str], _: str | None) -> bool:
    """Runs `move_hand_edits` after a commit, and returns whether it changed anything."""
    return bool(paths and move_hand_edits(session, session.settings(), paths))


def fix_hand_edit(fixer: Fixer, path: str, findings: list[Finding]) -> list[Finding]:
    return findings if fixer.audience.is_owner and _move_edit(fixer, path) else []


def _move_edit(fixer: Fixer, path: str) -> list[str]:
    """Returns the notes that changed, which are none unless `path` was edited by hand."""
    text, settings = fixer.text(path), fixer.settings
    is_view = is_under(path, settings.layout.views)
    is_suspect = is_hand_edited(text) or (is_view and text and not is_generated(text))
    if not is_suspect or original_of(path) or is_local_only(path, text, settings):
        return []
    versions = committed_texts(fixer.repo, path, _VERSIONS_SEARCHED)
    generated = next(filter(is_as_generated, versions), "")
    # Elsewhere, a marked note that git never had unedited is a person's own copy.
    if not is_edited(path, text, generated, settings.layout) or not (generated or is_view):
        return []

    def put_back(version: str) -> str:
        if version != text:
            raise VaultError(f"{path} has just changed. Try again.")
        return generated

    inbox, saved = _free_name(fixer, path), _inbox_note(fixer.settings, path, text, generated)
    edits = {inbox: lambda old: old + saved} if saved else {}
    subject = "fix: hand edit of a generated note"
    if generated:
        is_done = fixer.write({**edits, path: put_back}, subject)
    else:
        is_done = fixer.write(edits, subject, removals={path: text})
    return [*edits, path] if is_done else []


def _free_name(fixer: Fixer, path: str) -> str:
    day = clock.now(fixer.settings.timezone).date()
    name = name_of(path).encode()[: limits.NAME_BYTES].decode(errors="ignore")
    stem = f"{fixer.settings.layout.inbox}/Edit of {name} {day}"
    paths = (f"{stem}{f' {n}' if n > 1 else ''}.md" for n in count(1))
    return next(path for path in paths if not (fixer.repo.root / path).exists())


def _inbox_note(settings: Settings, path: str, text: str, generated: str) -> str:
    """Returns "" if lines were only deleted. The new lines stay as private as they were."""
    known = set(map(str.rstrip, generated.split("\n")))
    lines = enumerate(without_generated_marker(text).split("\n"), 1)
    typed = {n: line for n, line in lines if line.strip() and line.rstrip() not in known}
    if not typed:
        return ""
    body = "\n".join(typed.values())
    marks = ["private: true"] * _is_private(settings, path, text, generated, set(typed.values()))
    marks += ["local_only: true"] * bool(find_secrets(body))
    front = "\n".join(["---", *marks, "---", ""]) if marks else ""
    source = link_to(path, name_of(path))
    return f"{front}These lines were typed into {source}, which is generated.\n\n{body}\n"


def _is_private(settings: Settings, path: str, text: str, generated: str, typed: set[str]) -> bool:
    note, lines = parse_note(path, text), text.split("\n")
    in_private_entry = any(lines[number - 1] in typed for number in note.private_lines)
    is_marked = note.private or parse_note(path, generated).private or in_private_entry
    return not shared_audience(settings).sees(path, is_marked)
