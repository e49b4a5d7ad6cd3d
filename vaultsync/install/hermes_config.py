"""The two settings in Hermes's config.yaml that vaultsync changes, and how they are put back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from vaultsync.errors import VaultError
from vaultsync.notes.edit import yaml_text
from vaultsync.settings.yaml_edits import Earlier, add_item, put, put_back, remove_item

NAME = "vaultsync"
_PROVIDER = ("memory", "provider")
_SKILLS = ("skills", "external_dirs")


@dataclass(frozen=True)
class Undo:
    """Only what was replaced is kept, since the rest of the file may hold keys.

    `skills` is None where the `folders` joined a list that was there.
    """

    provider: Earlier = Earlier(_PROVIDER, ": ''")
    skills: Earlier | None = None
    folders: Sequence[str] = ()


def settings_in(path: Path, text: str) -> dict[str, Any]:
    try:
        values = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}," if mark else ""
        raise VaultError(f"{path}{where} is not YAML. Mend it, and run this again.") from error
    values = {} if values is None else values
    for name in ("memory", "skills"):
        if not isinstance(values, dict) or not isinstance(values.get(name) or {}, dict):
            what = f"`{name}` in {path}" if isinstance(values, dict) else str(path)
            raise VaultError(f"{what} is not a set of `key: value` lines. Mend it first.")
    return dict(values)


def provider_in(values: dict[str, Any]) -> str:
    return str((values.get("memory") or {}).get("provider") or "")


def with_vault(path: Path, text: str, folders: Sequence[str]) -> tuple[str, Undo]:
    listed = _listed(settings_in(path, text))
    added = [it for it in folders if it not in _as_list(listed)]

    def edit(text: str) -> tuple[str, Undo]:
        was_ours = provider_in(settings_in(path, text)) == NAME
        text, provider = (text, Undo().provider) if was_ours else put(text, _PROVIDER, NAME)
        skills = None
        if listed and isinstance(listed, list):
            for folder in added:
                text = add_item(text, _SKILLS, yaml_text(folder))
        elif added:
            typed = ", ".join(yaml_text(str(it)) for it in [*_as_list(listed), *added])
            text, skills = put(text, _SKILLS, f"[{typed}]")
        return text, Undo(provider, skills, added)

    after, undo = _checked(path, text, edit, [*_as_list(listed), *added])
    if provider_in(settings_in(path, after)) != NAME:
        raise _beyond_editing(path)
    return after, undo


def without_vault(path: Path, text: str, undo: Undo) -> str:
    """What was changed by hand or by Hermes since, such as the provider, stays as it is."""
    values = settings_in(path, text)
    listed = _as_list(_listed(values))
    kept = [it for it in listed if it not in undo.folders]

    def edit(text: str) -> tuple[str, Undo]:
        was = undo.skills
        if was and kept != listed and kept == _listed_in(was):
            text = put_back(text, _SKILLS, was)
        elif kept != listed and not kept:
            text, _ = put(text, _SKILLS, "[]")
        else:
            for folder in (it for it in listed if it in undo.folders):
                text = remove_item(text, _SKILLS, folder)
        if provider_in(values) == NAME:
            text = put_back(text, _PROVIDER, undo.provider)
        return text, undo

    return _checked(path, text, edit, kept)[0]


def _checked(
    path: Path, text: str, edit: Callable[[str], tuple[str, Undo]], folders: list[Any]
) -> tuple[str, Undo]:
    """Through an anchor or an alias, an edit can reach other settings or miss its own."""
    try:
        after, undo = edit(text)
        old, new = settings_in(path, text), settings_in(path, after)
    except (yaml.YAMLError, VaultError, LookupError, ValueError) as error:
        raise _beyond_editing(path) from error
    if _others(old) != _others(new) or _as_list(_listed(new)) != folders:
        raise _beyond_editing(path)
    return after, undo


def _beyond_editing(path: Path) -> VaultError:
    return VaultError(
        f"{path} cannot be edited without changing other settings, so it was left alone. "
        "Write `memory` and `skills` as plain `key: value` lines, with no anchor or alias."
    )


def _others(values: dict[str, Any]) -> dict[str, Any]:
    return values | {
        section: {name: it for name, it in (values.get(section) or {}).items() if name != key}
        for section, key in (_PROVIDER, _SKILLS)
    }


def _listed(values: dict[str, Any]) -> Any:
    return (values.get("skills") or {}).get("external_dirs")


def _listed_in(earlier: Earlier) -> list[Any]:
    return _as_list(yaml.safe_load(f"was{earlier.typed or ':'}")["was"])


def _as_list(listed: Any) -> list[Any]:
    """Hermes takes one folder in the place of a list."""
    return listed if isinstance(listed, list) else [listed] if listed else []
