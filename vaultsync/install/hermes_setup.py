"""Sets a vault up in Hermes: the memory provider, and the vault's skills."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from vaultsync.disk.state_files import bytes_or_empty
from vaultsync.errors import VaultError
from vaultsync.install.host_files import (
    KEEP_AGENT_RUNNING,
    NAME,
    HostFile,
    InstallPlan,
    host_file,
    own_file,
    skill_file,
)
from vaultsync.notes.edit import yaml_text
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import shared_audience
from vaultsync.resources import shipped, vaultsync_command
from vaultsync.session.call import Call
from vaultsync.settings.config import Settings
from vaultsync.settings.yaml_edits import PreviousValue, add_item, remove_item, restore_key, set_key
from vaultsync.store.files import note_texts, text_or_empty

_RESTART = "Start Hermes anew (for its gateway: `hermes gateway restart`)."
_PROVIDER = ("memory", "provider")
_SKILLS = ("skills", "external_dirs")


@dataclass(frozen=True)
class Undo:
    """What the install replaced in config.yaml. Only that is kept, since the rest may hold keys.

    `skills` is None where the `folders` joined a list that was there.
    """

    provider: PreviousValue = PreviousValue(_PROVIDER, ": ''")
    skills: PreviousValue | None = None
    folders: Sequence[str] = ()


@dataclass(frozen=True)
class _Record:
    """What installed.json holds. The shim reads `command`, and uninstalling reads the rest."""

    command: list[str]
    vault: str
    undo: Undo
    made_config: bool


def plan(
    call: Call, home: str | os.PathLike[str] | None, private_skills: bool, uninstall: bool
) -> InstallPlan:
    """One Hermes home has one vault: installing another replaces the first."""
    root, settings = call.session.repo.root, call.settings
    home = (usual_home() if home is None else Path(home)).expanduser().absolute()
    if home.exists() and not home.is_dir():
        raise VaultError(f"{home} is not a folder. Name the one that holds Hermes's config.yaml.")
    path, plugin = home / "config.yaml", home / "plugins" / NAME
    record = plugin / "installed.json"
    earlier, config = _read_record(record), host_file(path)
    original = without_vault(path, config.text, earlier.undo if earlier else Undo())
    made_config = config.before is None or bool(earlier and earlier.made_config)
    if uninstall:
        if earlier and earlier.vault != str(root) and Path(earlier.vault).is_dir():
            raise VaultError(
                f"This Hermes uses the vault {earlier.vault}, so it was left alone. "
                "Run this with that vault after -C."
            )
        files = [
            config.with_text(None if made_config and not original else original),
            skill_file(home / "skills", remove=True),
            *_shim_files(plugin, remove=True),
            own_file(record, None),
        ]
        other = _provider(_parse(path, original))
        advice = [f"Hermes's memory provider is {other}."] if other else []
        drop_cache = partial(shutil.rmtree, plugin / "__pycache__", ignore_errors=True)
        return InstallPlan(files, [*advice, _RESTART], prepare=drop_cache)

    folders, withheld = _skill_folders(root, settings, private_skills)
    text, undo = with_vault(path, original, list(map(str, folders)))
    values = _parse(path, config.text)
    # Hermes lays the file out anew when it saves a setting, and that is no reason to edit it.
    if earlier and undo.folders == earlier.undo.folders and _parse(path, text) == values:
        text, undo = config.text, earlier.undo
    installed = _Record(vaultsync_command(root, "hook", "hermes"), str(root), undo, made_config)
    # Hermes refuses to open a skill whose name it finds twice.
    own = root / settings.layout.skills / NAME
    has_skill = (own / "SKILL.md").is_file() and (own in folders or own.parent in folders)
    files = [
        *_shim_files(plugin, remove=False),
        own_file(record, f"{json.dumps(asdict(installed), indent=2)}\n".encode()),
        skill_file(home / "skills", remove=has_skill),
        config.with_text(text),
    ]
    return InstallPlan(files, list(_advice(_provider(values), earlier, root, withheld)))


def usual_home() -> Path:
    """Returns the folder that `hermes` would use, which follows `hermes profile use`."""
    home = Path(os.environ.get("HERMES_HOME", "").strip() or "~/.hermes").expanduser()
    profile = text_or_empty(bytes_or_empty(home / "active_profile")).strip()
    chosen = home / "profiles" / profile
    return chosen if profile not in ("", "default") and chosen.is_dir() else home


def _read_record(record: Path) -> _Record | None:
    if (data := host_file(record).before) is None:
        return None
    try:
        stored = json.loads(data)
        provider, skills, folders = (
            stored["undo"][key] for key in ("provider", "skills", "folders")
        )
        undo = Undo(
            PreviousValue(**provider), PreviousValue(**skills) if skills else None, list(folders)
        )
        return _Record(stored["command"], str(stored["vault"]), undo, stored["made_config"])
    except (ValueError, LookupError, TypeError) as error:
        raise VaultError(
            f"{record} is damaged, so what Hermes used before is not known. Delete it, and run "
            "this again."
        ) from error


def _shim_files(plugin: Path, *, remove: bool) -> Iterator[HostFile]:
    """Hermes loads every module in the folder, so those of another version must go."""
    files = {file.name: file for file in (shipped("hooks") / "hermes").iterdir() if file.is_file()}
    for name in sorted(files.keys() | {file.name for file in plugin.glob("*.py")}):
        yield own_file(
            plugin / name, files[name].read_bytes() if name in files and not remove else None
        )


def _skill_folders(root: Path, settings: Settings, private: bool) -> tuple[list[Path], list[str]]:
    """Returns the folders to offer and the skills left out. Hermes shows skills in groups too."""
    skills, shared = root / settings.layout.skills, shared_audience(settings)
    names, hidden = set(), set()
    for inside, text in () if private else note_texts(skills):
        path, name = f"{settings.layout.skills}/{inside}", inside.partition("/")[0]
        note = parse_note(path, text)
        if "/" in inside:
            names.add(name)
            if not shared.sees(path, note.private or any(entry.private for entry in note.entries)):
                hidden.add(name)
    if private or (not hidden and shared.sees(f"{settings.layout.skills}/new/SKILL.md")):
        return [skills], []
    return [skills / name for name in sorted(names - hidden)], sorted(hidden)


def _advice(
    provider: str, earlier: _Record | None, root: Path, withheld: list[str]
) -> Iterator[str]:
    if provider not in ("", NAME):
        yield (
            f"Hermes runs one memory provider, so vaultsync takes the place of {provider}. What "
            f"{provider} has stored is not touched, and --uninstall switches it on again."
        )
    if earlier and earlier.vault != str(root):
        yield f"This vault takes the place of {earlier.vault}."
    if withheld:
        yield (
            f"Hermes shows skills in every chat, so these private ones are not offered: "
            f"{', '.join(withheld)}. Run this again when you add a skill, or pass --private-skills."
        )
    yield _RESTART
    yield KEEP_AGENT_RUNNING
    yield (
        "A chat gets shared memory only, and teaches nothing, until your device settings name "
        "you as the owner. After its first message, `vaultsync status` says what to add."
    )
    yield "Hermes shows its own MEMORY.md and USER.md in groups too, whatever the vault allows."


def _parse(path: Path, text: str) -> dict[str, Any]:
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


def _provider(values: dict[str, Any]) -> str:
    return str((values.get("memory") or {}).get("provider") or "")


def with_vault(path: Path, text: str, folders: Sequence[str]) -> tuple[str, Undo]:
    """Makes vaultsync the provider in the text of config.yaml, and adds the folders of skills."""
    values = _parse(path, text)
    listed = _listed(values)
    added = [folder for folder in folders if folder not in _as_list(listed)]
    wanted, after, provider, skills = [*_as_list(listed), *added], text, Undo().provider, None
    with _editing(path):
        if _provider(values) != NAME:
            after, provider = set_key(after, _PROVIDER, NAME)
        if listed and isinstance(listed, list):
            for folder in added:
                after = add_item(after, _SKILLS, yaml_text(folder))
        elif added:
            items = ", ".join(yaml_text(str(folder)) for folder in wanted)
            after, skills = set_key(after, _SKILLS, f"[{items}]")
        _check_edit(values, edited := _parse(path, after), wanted)
        if _provider(edited) != NAME:
            raise ValueError("the edit missed the provider")
    return after, Undo(provider, skills, added)


def without_vault(path: Path, text: str, undo: Undo) -> str:
    """Undoes `with_vault`. What a person or Hermes has changed since stays as it is."""
    values = _parse(path, text)
    listed = _as_list(_listed(values))
    kept = [folder for folder in listed if folder not in undo.folders]
    with _editing(path):
        if undo.skills and kept != listed and kept == _listed_in(undo.skills):
            text = restore_key(text, _SKILLS, undo.skills)
        elif kept != listed and not kept:
            text, _ = set_key(text, _SKILLS, "[]")
        else:
            for folder in (folder for folder in listed if folder in undo.folders):
                text = remove_item(text, _SKILLS, folder)
        if _provider(values) == NAME:
            text = restore_key(text, _PROVIDER, undo.provider)
        _check_edit(values, _parse(path, text), kept)
    return text


@contextmanager
def _editing(path: Path) -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, VaultError, LookupError, ValueError) as error:
        raise VaultError(
            f"{path} cannot be edited without changing other settings, so it was left alone. "
            "Write `memory` and `skills` as plain `key: value` lines, with no anchor or alias."
        ) from error


def _check_edit(old: dict[str, Any], new: dict[str, Any], folders: list[Any]) -> None:
    """Through an anchor or an alias, an edit can reach other settings or miss its own."""
    if _other_settings(old) != _other_settings(new) or _as_list(_listed(new)) != folders:
        raise ValueError("the edit changed the wrong settings")


def _other_settings(values: dict[str, Any]) -> dict[str, Any]:
    return values | {
        section: {name: value for name, value in (values.get(section) or {}).items() if name != key}
        for section, key in (_PROVIDER, _SKILLS)
    }


def _listed(values: dict[str, Any]) -> Any:
    return (values.get("skills") or {}).get("external_dirs")


def _listed_in(earlier: PreviousValue) -> list[Any]:
    return _as_list(yaml.safe_load(f"was{earlier.typed or ':'}")["was"])


def _as_list(listed: Any) -> list[Any]:
    """Hermes takes one folder in the place of a list."""
    return listed if isinstance(listed, list) else [listed] if listed else []
