"""The subject of a commit of edits. It quotes no text, and names no private note."""

from collections.abc import Mapping

from vaultsync.errors import VaultError
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, is_under
from vaultsync.privacy.secrets import find_secrets
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note
from vaultsync.sync.survey import Edit

_NAMED = 3
_LENGTH = 100


def subject_for(edits: Mapping[str, Edit], moved: Mapping[str, str], settings: Settings) -> str:
    """Such as `edit: update Plan.md; add 2 private notes`."""
    renamed = {old: new for old, new in moved.items() if not edits[old].mode and not edits[new].old}
    deeds: dict[str, list[tuple[str, ...]]] = {"add": [], "update": [], "rename": [], "delete": []}
    deeds["rename"] += sorted(renamed.items())
    for path in sorted(edits.keys() - renamed.keys() - set(renamed.values())):
        edit = edits[path]
        deeds["delete" if not edit.mode else "update" if edit.old else "add"].append((path,))

    def named(items: list[tuple[str, ...]]) -> str:
        public = [it for it in items if all(_is_public(p, edits[p], settings) for p in it)]
        hidden = [it for it in items if it not in public]
        names = [" -> ".join(item) for item in public]
        return ", ".join([*names, *([_counted(hidden, "private ")] if hidden else [])])

    if all(is_under(path, settings.layout.episodes) for path in edits):
        return "episodes: " + "; ".join(
            f"{verb} {_counted(it)}" for verb, it in deeds.items() if it
        )
    if sum(map(len, deeds.values())) <= _NAMED:
        subject = "; ".join(f"{verb} {named(items)}" for verb, items in deeds.items() if items)
        if len(subject) <= _LENGTH and subject.isprintable() and not find_secrets(subject):
            return f"edit: {subject}"
    return "edit: " + "; ".join(f"{verb} {_counted(it)}" for verb, it in deeds.items() if it)


def _counted(items: list[tuple[str, ...]], adjective: str = "") -> str:
    noun = "note" if all(is_note(item[-1]) for item in items) else "file"
    return f"{len(items):,} {adjective}{noun}{'' if len(items) == 1 else 's'}"


def _is_public(path: str, edit: Edit, settings: Settings) -> bool:
    try:
        shared = Audience.named("shared", settings)
    except VaultError:
        return False
    texts = (edit.before, edit.after) if is_note(path) else ()
    return shared.sees(path) and not any(parse_note(path, text).private for text in texts)
