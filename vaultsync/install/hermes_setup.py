"""Sets a vault up in Hermes: the memory provider, and the vault's skills."""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml

from vaultsync.errors import VaultError
from vaultsync.install.host_files import (
    FileChange,
    Setup,
    carry_out,
    held_by,
    own_file,
    saved_as_before,
    skill_in,
    text_in,
    vaultsync_command,
)
from vaultsync.notes.edit import yaml_text
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import shared_audience
from vaultsync.resources import shipped
from vaultsync.settings.config import Settings
from vaultsync.settings.yaml_edits import PreviousValue, add_item, remove_item, restore_key, set_key
from vaultsync.store.files import note_texts, text_or_empty

_RESTART = "Start Hermes anew (for its gateway: `hermes gateway restart`)."


NAME = "vaultsync"
_PROVIDER = ("memory", "provider")
_SKILLS = ("skills", "external_dirs")


@dataclass(frozen=True)
class Undo:
    """Only what was replaced is kept, since the rest of the file may hold keys.

    `skills` is None where the `folders` joined a list that was there.
    """

    provider: PreviousValue = PreviousValue(_PROVIDER, ": ''")
    skills: PreviousValue | None = None
    folders: Sequence[str] = ()


@dataclass(frozen=True)
class _Installed:
    """installed.json. The shim reads `command`; the rest is for taking the install back."""

    command: list[str]
    vault: str
    undo: Undo
    made_config: bool


def install(
    root: Path,
    settings: Settings,
    *,
    home: Path | None,
    private_skills: bool,
    uninstall: bool,
    dry_run: bool,
) -> Setup:
    """One Hermes home has one vault: installing another takes the place of the first."""
    home = (home or _usual_home()).expanduser().absolute()
    if home.exists() and not home.is_dir():
        raise VaultError(f"{home} is not a folder. Name the one that holds Hermes's config.yaml.")
    config, plugin = home / "config.yaml", home / "plugins" / NAME
    record = plugin / "installed.json"
    earlier = _installed(record)
    before, text = text_in(config)
    bare = without_vault(config, text, earlier.undo if earlier else Undo())
    if uninstall:
        if earlier and earlier.vault != str(root) and Path(earlier.vault).is_dir():
            raise VaultError(
                f"This Hermes uses the vault {earlier.vault}, so it was left alone. "
                "Run this with that vault after -C."
            )
        is_spent = before is None or (earlier and earlier.made_config and not bare)
        changes = [
            saved_as_before(config, before, None if is_spent else bare),
            skill_in(home / "skills", True),
            *_shim(plugin, uninstall=True),
            own_file(record, None),
        ]
        other = provider_in(settings_in(config, bare))
        advice = [f"Hermes's memory provider is {other}."] if other else []
        if not dry_run:
            shutil.rmtree(plugin / "__pycache__", ignore_errors=True)
        return carry_out(changes, dry_run, [*advice, _RESTART])

    folders, withheld = _skill_folders(root, settings, private_skills)
    after, undo = with_vault(config, bare, [str(it) for it in folders])
    if earlier and undo.folders == earlier.undo.folders and _is_same(config, text, after):
        after, undo = text, earlier.undo
    made_config = before is None or bool(earlier and earlier.made_config)
    installed = _Installed(vaultsync_command(root, "hook", "hermes"), str(root), undo, made_config)
    # Hermes refuses to open a skill whose name it finds twice.
    own = root / settings.layout.skills / NAME
    has_skill = (own / "SKILL.md").is_file() and (own in folders or own.parent in folders)
    changes = [
        *_shim(plugin, uninstall=False),
        own_file(record, f"{json.dumps(asdict(installed), indent=2)}\n".encode()),
        skill_in(home / "skills", has_skill),
        saved_as_before(config, before, after),
    ]
    advice = _advice(provider_in(settings_in(config, text)), earlier, root, withheld)
    return carry_out(changes, dry_run, advice)


def _usual_home() -> Path:
    """The folder that `hermes` would use: that of the profile chosen by `hermes profile use`."""
    home = Path(os.environ.get("HERMES_HOME", "").strip() or "~/.hermes").expanduser()
    profile = text_or_empty(held_by(home / "active_profile")).strip() if home.is_dir() else ""
    chosen = home / "profiles" / profile
    return chosen if profile not in ("", "default") and chosen.is_dir() else home


def _installed(record: Path) -> _Installed | None:
    data = held_by(record)
    if data is None:
        return None
    try:
        found = json.loads(data)
        provider, skills, folders = (found["undo"][it] for it in ("provider", "skills", "folders"))
        undo = Undo(
            PreviousValue(**provider), PreviousValue(**skills) if skills else None, list(folders)
        )
        return _Installed(found["command"], str(found["vault"]), undo, found["made_config"])
    except (ValueError, LookupError, TypeError) as error:
        raise VaultError(
            f"{record} is damaged, so what Hermes used before is not known. Delete it, and run "
            "this again."
        ) from error


def _is_same(config: Path, text: str, other: str) -> bool:
    """Hermes lays the file out anew when it saves a setting, and that is no reason to edit it."""
    return settings_in(config, text) == settings_in(config, other)


def _shim(plugin: Path, *, uninstall: bool) -> list[FileChange]:
    """Hermes loads every module in the folder, so those of another version must go."""
    files = {it.name: it for it in (shipped("hooks") / "hermes").iterdir() if it.is_file()}
    names = sorted(files.keys() | {it.name for it in plugin.glob("*.py")})
    return [
        own_file(plugin / it, files[it].read_bytes() if it in files and not uninstall else None)
        for it in names
    ]


def _skill_folders(root: Path, settings: Settings, private: bool) -> tuple[list[Path], list[str]]:
    """The folders to offer, and the skills left out. Hermes reads them itself, in groups too."""
    skills, shared = root / settings.layout.skills, shared_audience(settings)
    names, hidden = set(), set()
    for inside, text in () if private else note_texts(skills):
        path, name = f"{settings.layout.skills}/{inside}", inside.partition("/")[0]
        note = parse_note(path, text)
        if "/" in inside:
            names.add(name)
            if not shared.sees(path, note.private or any(it.private for it in note.entries)):
                hidden.add(name)
    if private or (not hidden and shared.sees(f"{settings.layout.skills}/new/SKILL.md")):
        return [skills], []
    return [skills / it for it in sorted(names - hidden)], sorted(hidden)


def _advice(
    provider: str, earlier: _Installed | None, root: Path, withheld: list[str]
) -> list[str]:
    advice = []
    if provider not in ("", NAME):
        advice.append(
            f"Hermes runs one memory provider, so vaultsync takes the place of {provider}. What "
            f"{provider} has stored is not touched, and --uninstall switches it on again."
        )
    if earlier and earlier.vault != str(root):
        advice.append(f"This vault takes the place of {earlier.vault}.")
    if withheld:
        advice.append(
            f"Hermes shows skills in every chat, so these private ones are not offered: "
            f"{', '.join(withheld)}. Run this again when you add a skill, or pass --private-skills."
        )
    return [
        *advice,
        _RESTART,
        "Keep `vaultsync agent` running: without it each message waits for the index.",
        "A chat gets shared memory only, and teaches nothing, until your device settings name "
        "you as the owner. After its first message, `vaultsync status` says what to add.",
        "Hermes shows its own MEMORY.md and USER.md in groups too, whatever the vault allows.",
    ]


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
        text, provider = (text, Undo().provider) if was_ours else set_key(text, _PROVIDER, NAME)
        skills = None
        if listed and isinstance(listed, list):
            for folder in added:
                text = add_item(text, _SKILLS, yaml_text(folder))
        elif added:
            typed = ", ".join(yaml_text(str(it)) for it in [*_as_list(listed), *added])
            text, skills = set_key(text, _SKILLS, f"[{typed}]")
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
            text = restore_key(text, _SKILLS, was)
        elif kept != listed and not kept:
            text, _ = set_key(text, _SKILLS, "[]")
        else:
            for folder in (it for it in listed if it in undo.folders):
                text = remove_item(text, _SKILLS, folder)
        if provider_in(values) == NAME:
            text = restore_key(text, _PROVIDER, undo.provider)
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


def _listed_in(earlier: PreviousValue) -> list[Any]:
    return _as_list(yaml.safe_load(f"was{earlier.typed or ':'}")["was"])


def _as_list(listed: Any) -> list[Any]:
    """Hermes takes one folder in the place of a list."""
    return listed if isinstance(listed, list) else [listed] if listed else []
