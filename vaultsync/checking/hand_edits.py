"""Moves a person's edit of a generated note to the Inbox, and puts the note back."""

from itertools import count

from vaultsync import clock, limits
from vaultsync.checking.fixes import Mender
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.generated import is_generated, is_hand_edited, without_generated_marker
from vaultsync.notes.links import link_to, name_of
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, is_under
from vaultsync.privacy.secrets import find_secrets
from vaultsync.rules.change import Finding
from vaultsync.rules.local_only import is_local_only
from vaultsync.rules.note_rules import is_edited
from vaultsync.session.call import Session
from vaultsync.settings.config import Settings
from vaultsync.settings.schema import SettingsError
from vaultsync.store.files import is_note
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import all_files, committed_texts

_VERSIONS_SEARCHED = 50


def move_hand_edits(
    repo: Repository, settings: Settings, *, actor: str, paths: list[str] | None = None
) -> list[str]:
    """Run before regenerating. Gives the notes that changed, those in the Inbox among them."""
    if settings.rules.generated == "off":
        return []
    mender = Mender(repo, settings, Audience.named("owner", settings), actor)
    with os_errors_explained():
        notes = filter(is_note, all_files(repo) if paths is None else paths)
        return [new for path in notes for new in _moved(mender, path)]


def mend_hand_edit(mender: Mender, path: str, found: list[Finding]) -> list[Finding]:
    return found if mender.audience.is_owner and _moved(mender, path) else []


def _moved(mender: Mender, path: str) -> list[str]:
    text, settings = mender.text(path), mender.settings
    is_view = is_under(path, settings.layout.views)
    is_suspect = is_hand_edited(text) or (is_view and text and not is_generated(text))
    if not is_suspect or original_of(path) or is_local_only(path, text, settings):
        return []
    versions = committed_texts(mender.repo, path, _VERSIONS_SEARCHED)
    sound = next((old for old in versions if is_generated(old) and not is_hand_edited(old)), "")
    # Elsewhere, a marked note that was never sound is a person's own copy of a generated one.
    if not is_edited(path, text, sound, settings.layout) or not (sound or is_view):
        return []

    def put_back(version: str) -> str:
        if version != text:
            raise VaultError(f"{path} has just changed. Try again.")
        return sound

    inbox, saved = _free_name(mender, path), _inbox_note(mender.settings, path, text, sound)
    edits = {inbox: lambda old: old + saved} if saved else {}
    subject = "fix: hand edit of a generated note"
    if sound:
        is_done = mender.write({**edits, path: put_back}, subject)
    else:
        is_done = mender.write(edits, subject, removals={path: text})
    return [*edits, path] if is_done else []


def _free_name(mender: Mender, path: str) -> str:
    day = clock.now(mender.settings.timezone).date()
    name = name_of(path).encode()[: limits.NAME_BYTES].decode(errors="ignore")
    stem = f"{mender.settings.layout.inbox}/Edit of {name} {day}"
    paths = (f"{stem}{f' {n}' if n > 1 else ''}.md" for n in count(1))
    return next(path for path in paths if not (mender.repo.root / path).exists())


def _inbox_note(settings: Settings, path: str, text: str, sound: str) -> str:
    """Empty if lines were only deleted. The new lines stay as private as they were."""
    known = set(map(str.rstrip, sound.split("\n")))
    lines = enumerate(without_generated_marker(text).split("\n"), 1)
    typed = {n: line for n, line in lines if line.strip() and line.rstrip() not in known}
    if not typed:
        return ""
    body = "\n".join(typed.values())
    marks = ["private: true"] * _is_private(settings, path, text, sound, set(typed.values()))
    marks += ["local_only: true"] * bool(find_secrets(body))
    front = "\n".join(["---", *marks, "---", ""]) if marks else ""
    source = link_to(path, name_of(path))
    return f"{front}These lines were typed into {source}, which is generated.\n\n{body}\n"


def _is_private(settings: Settings, path: str, text: str, sound: str, typed: set[str]) -> bool:
    note, lines = parse_note(path, text), text.split("\n")
    hidden = {x for e in note.entries if e.private for x in lines[e.line - 1 : e.end_line]}
    is_marked = note.private or parse_note(path, sound).private or bool(hidden & typed)
    try:
        return not Audience.named("shared", settings).sees(path, is_marked)
    except SettingsError:
        return True


def move_committed_hand_edits(session: Session, paths: list[str], _: str | None) -> bool:
    if not paths:
        return False
    moved = move_hand_edits(session.repo, session.settings(), actor=session.actor, paths=paths)
    session.touched(moved)
    return bool(moved)
