"""The settings in vaultsync.yaml. Each dataclass is one mapping of that file."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import PurePosixPath
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from vaultsync.errors import Problem, VaultError, suggestion
from vaultsync.yamltree import Field, Value, YamlError, read_fields

SETTINGS_FILE = "vaultsync.yaml"
FORMAT = 1

_T = TypeVar("_T")


class SettingsError(VaultError):
    def __init__(self, message: str, remedy: str, line: int | None) -> None:
        self.problem = Problem("settings", message, remedy, SETTINGS_FILE, line)
        super().__init__(str(self.problem))


def _text(value: Value) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("text")
    return value.strip()


def _whole(least: int) -> Callable[[Value], int]:
    def read(value: Value) -> int:
        if not isinstance(value, str) or not value.isdecimal() or int(value[:18]) < least:
            raise ValueError(f"a whole number, {least} or more")
        return int(value[:18])

    return read


def _share(value: Value) -> float:
    try:
        if 0 <= (number := float(_text(value))) <= 1:
            return number
    except ValueError:
        pass
    raise ValueError("a number from 0 to 1, such as 0.55")


def _zone(value: Value) -> ZoneInfo:
    try:
        return ZoneInfo(_text(value))
    except (KeyError, ValueError, OSError):
        raise ValueError("a time zone name, such as Europe/Berlin") from None


def _path(value: Value) -> str:
    path = PurePosixPath(value.strip() if isinstance(value, str) else "/")
    if not path.parts or path.is_absolute() or any(p.startswith(".") for p in path.parts):
        raise ValueError("a relative path inside the vault, with no hidden part")
    return str(path)


def _folder_or_root(value: Value) -> str:
    return "" if value in ("", ".", "/") else _path(value)


def _note_path(value: Value) -> str:
    if not (path := _path(value)).lower().endswith(".md"):
        raise ValueError("the path of a note, ending in .md")
    return path


def _many(read: Callable[[Value], str]) -> Callable[[Value], tuple[str, ...]]:
    return lambda value: tuple(map(read, value if isinstance(value, list) else [value]))


def _places(value: Value) -> tuple[str, ...]:
    """A place that is misread is published, so anything that may not be a plain path is refused."""
    if value is None:
        raise ValueError("a list of folders, or [] to share nothing")
    places = _many(_path)(value)
    if any(set("*?\\") & set(place) for place in places):
        raise ValueError("plain folders or notes, such as Work/Clients, with no wildcard")
    if isinstance(value, str) and "," in value:
        raise ValueError("a list, such as [Diary, Work]")
    return places


def _pattern(value: Value) -> str:
    pattern = _text(value).removeprefix("./").strip("/")
    if not pattern or pattern.startswith(("!", "~")) or ".." in pattern.split("/"):
        raise ValueError("paths or globs inside the vault, such as [TOOLS.md, Keys/*.md]")
    return pattern


def _patterns(value: Value) -> tuple[str, ...]:
    if isinstance(value, str) and "," in value:
        raise ValueError("a list, such as [TOOLS.md, Keys]")
    return _many(_pattern)(value)


def _fingerprint(value: Value) -> str:
    if not (isinstance(value, str) and len(value) == 12 and value.isascii() and value.isalnum()):
        raise ValueError("a list of key fingerprints, as `vaultsync key` shows them")
    return value


def _level(value: Value) -> str:
    if value not in ("error", "warn", "off"):
        raise ValueError("error, warn or off")
    return str(value)


def _setting(default: _T, read: Callable[[Value], _T]) -> _T:
    return field(default=default, metadata={"read": read})


@dataclass(frozen=True)
class Layout:
    """Where each kind of note lives."""

    daily: str = _setting("Daily", _folder_or_root)
    memory: str = _setting("MEMORY.md", _note_path)
    user: str = _setting("USER.md", _note_path)
    now: str = _setting("NOW.md", _note_path)
    context: str = _setting("System/Assistant/context.md", _note_path)
    preferences: str = _setting("System/Assistant/preferences.md", _note_path)
    environment: str = _setting("System/Assistant/environment.md", _note_path)
    troubleshooting: str = _setting("System/Assistant/troubleshooting.md", _note_path)
    skills: str = _setting("Skills", _path)
    inbox: str = _setting("Inbox", _path)
    people: str = _setting("People", _path)
    projects: str = _setting("Projects", _path)
    accounts: str = _setting("Accounts", _path)
    services: str = _setting("Services", _path)
    concepts: str = _setting("Concepts", _path)
    project_list: str = _setting("PROJECTS.md", _note_path)
    journal: str = _setting("Journal", _path)
    personal: str = _setting("Personal", _path)
    templates: str = _setting("Templates", _path)
    views: str = _setting("Views", _path)
    work: str = _setting("Work", _path)
    facts: str = _setting("Facts", _path)
    meetings: str = _setting("Meetings", _path)
    guides: str = _setting("Guides", _path)
    areas: str = _setting("Areas", _path)
    tasks: str = _setting("Tasks", _path)
    runs: str = _setting("Runs", _path)
    drafts: str = _setting("Drafts", _path)
    decisions: str = _setting("Decisions", _path)
    rooms: str = _setting("Rooms", _path)

    @property
    def hot(self) -> tuple[str, str, str]:
        return (self.memory, self.user, self.now)

    @property
    def short_term(self) -> str:
        return f"{self.facts}/short-term.md"

    @property
    def long_term(self) -> str:
        return f"{self.facts}/long-term.md"

    @property
    def retired(self) -> str:
        return f"{self.facts}/retired.md"

    @property
    def fact_files(self) -> tuple[str, str, str]:
        return (self.long_term, self.short_term, self.retired)

    @property
    def people_index(self) -> str:
        return f"{self.people}/index.md"

    @property
    def entity_folders(self) -> dict[str, str]:
        return {
            "person": self.people,
            "project": self.projects,
            "account": self.accounts,
            "service": self.services,
            "concept": self.concepts,
        }


@dataclass(frozen=True)
class Privacy:
    private: tuple[str, ...] = _setting((), _places)
    shared_folders: tuple[str, ...] | None = _setting(None, _places)


@dataclass(frozen=True)
class RecallLimits:
    memories: int = _setting(3, _whole(0))
    characters: int = _setting(300, _whole(20))
    entities: int = _setting(2, _whole(0))
    threshold: float = _setting(0.55, _share)


@dataclass(frozen=True)
class Hot:
    cap: int = _setting(9000, _whole(1))
    stable_days: int = _setting(14, _whole(0))
    stale_days: int = _setting(7, _whole(0))


@dataclass(frozen=True)
class Facts:
    days: int = _setting(90, _whole(1))
    promote_confidence: float = _setting(0.8, _share)
    promote_references: int = _setting(3, _whole(1))


@dataclass(frozen=True)
class ContextSize:
    characters: int = _setting(10_000, _whole(300))


@dataclass(frozen=True)
class Rules:
    """Each is `error`, `warn` or `off`."""

    filing: str = _setting("error", _level)
    dated: str = _setting("error", _level)
    hot_cap: str = _setting("error", _level)
    secrets: str = _setting("error", _level)
    personal: str = _setting("error", _level)
    frontmatter: str = _setting("error", _level)
    markers: str = _setting("error", _level)
    generated: str = _setting("error", _level)

    def level_of(self, rule: str) -> str:
        return str(getattr(self, rule.replace("-", "_")))


@dataclass(frozen=True)
class Filing:
    """Any note may lie directly in one of the `free_folders`, where "" is the root."""

    free_folders: tuple[str, ...] = _setting((), _many(_folder_or_root))
    daily_sections: tuple[str, ...] = _setting(
        ("Tasks", "Schedule", "Log", "Wins", "Context"), _many(_text)
    )


@dataclass(frozen=True)
class Settings:
    format: int = _setting(FORMAT, _whole(1))
    timezone: ZoneInfo | None = field(default=None, metadata={"read": _zone})
    model: str = _setting("default", _text)
    exclude: tuple[str, ...] = _setting((), _many(_text))
    layout: Layout = Layout()
    privacy: Privacy = Privacy()
    recall: RecallLimits = RecallLimits()
    hot: Hot = Hot()
    facts: Facts = Facts()
    context: ContextSize = ContextSize()
    keys: tuple[str, ...] = _setting((), _many(_fingerprint))
    rules: Rules = Rules()
    filing: Filing = Filing()
    local_only: tuple[str, ...] = _setting((), _patterns)
    warnings: tuple[Problem, ...] = ()

    def require_known_format(self) -> None:
        if self.format > FORMAT:
            raise SettingsError(
                f"This vault has format {self.format}, and this vaultsync knows only {FORMAT}.",
                "Upgrade vaultsync to write to it or to share from it.",
                None,
            )

    def require_clear_privacy(self) -> None:
        """Nothing is shared while a setting that is not understood may be meant to hide."""
        self.require_known_format()
        for warning in self.warnings:
            if warning.kind == "privacy":
                remedy = f"{warning.remedy} Until then, nothing is shared."
                raise SettingsError(warning.message, remedy, warning.line)


def parse_settings(text: str) -> Settings:
    """A bad value raises SettingsError; an unknown key becomes one of the `warnings`."""
    try:
        found = read_fields(text)
    except YamlError as error:
        raise SettingsError(f"Not valid YAML: {error}.", "Mend that line.", error.line) from error
    warnings: list[Problem] = []
    try:
        settings: Settings = _filled(Settings(), found, "", warnings)
    except SettingsError:
        # A newer format may have reshaped the setting, and then the remedy is to upgrade.
        stated = tuple(item for item in found if item.key == "format")
        _filled(Settings(), stated, "", []).require_known_format()
        raise
    return replace(settings, warnings=tuple(warnings))


def _is_like_privacy(name: str) -> bool:
    return "priv" in name.lower() or bool(suggestion(name, ["privacy", "shared_folders"]))


def _filled(defaults: Any, found: tuple[Field, ...], prefix: str, warnings: list[Problem]) -> Any:
    known = {f.name: f for f in fields(defaults) if f.metadata or is_dataclass(f.default)}
    values: dict[str, object] = {}
    seen: set[str] = set()
    for item in found:
        name = prefix + item.key
        # Findings name the rule hot-cap, so a hyphen will do for an underscore.
        key = item.key.replace("-", "_") if prefix == "rules." or name == "local-only" else item.key
        if key in seen:
            raise SettingsError(f"{name} is set twice.", "Keep one of them.", item.line)
        seen.add(key)
        if key not in known:
            remedy = suggestion(key, known) + "It is ignored; remove or rename it."
            message = f"Unknown setting {name}."
            kind = "privacy" if _is_like_privacy(name) else "settings"
            warnings.append(Problem(kind, message, remedy, SETTINGS_FILE, item.line, "warning"))
        elif item.value is not None or name == "privacy.shared_folders":
            spec = known[key]
            try:
                if spec.metadata:
                    values[key] = spec.metadata["read"](item.value)
                elif isinstance(item.value, dict):
                    values[key] = _filled(spec.default, item.fields, f"{name}.", warnings)
                else:
                    raise ValueError("indented `key: value` lines")
            except ValueError as error:
                message = f"{name} cannot be {item.value!r:.80}."
                raise SettingsError(message, f"Make it {error}.", item.line) from error
    return replace(defaults, **values)
