"""The settings in vaultsync.yaml. Each dataclass is one mapping of that file."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from vaultsync.errors import Problem, suggestion
from vaultsync.resources import SETTINGS_FILE as SETTINGS_FILE
from vaultsync.settings.feed_settings import Feeds
from vaultsync.settings.schema import (
    SettingsError,
    list_of,
    matching,
    number,
    parse_fields,
    read_section,
    setting,
    switch,
    text,
    whole_number,
)
from vaultsync.settings.timetable import EVENING, Reminder, Schedule, read_checkins
from vaultsync.settings.yaml_tree import Value

FORMAT = 1
# Only a vault whose history was erased has this one. It keeps older releases from syncing.
ERASED_FORMAT = 2
# Thai, and those whose word frequencies wordfreq has.
LANGUAGES = (
    "ar bg bn ca cs da de el en es fa fi fil fr he hi hu id is it ja ko lt lv mk ms nb nl pl pt ro "
    "ru sh sk sl sv ta th tr uk ur vi zh"
).split()


def _zone(value: Value) -> ZoneInfo:
    try:
        return ZoneInfo(text(value))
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


def _places(value: Value) -> tuple[str, ...]:
    """Refuses whatever may not be a plain path, since a misread place would become shared."""
    if value is None:
        raise ValueError("a list of folders, or [] to share nothing")
    places = list_of(_path)(value)
    if any(set("*?\\") & set(place) for place in places):
        raise ValueError("plain folders or notes, such as Work/Clients, with no wildcard")
    if isinstance(value, str) and "," in value:
        raise ValueError("a list, such as [Diary, Work]")
    return places


def _pattern(value: Value) -> str:
    pattern = text(value).removeprefix("./").strip("/")
    if not pattern or pattern.startswith(("!", "~")) or ".." in pattern.split("/"):
        raise ValueError("paths or globs inside the vault, such as [TOOLS.md, Keys/*.md]")
    return pattern


def _patterns(value: Value) -> tuple[str, ...]:
    if isinstance(value, str) and "," in value:
        raise ValueError("a list, such as [TOOLS.md, Keys]")
    return list_of(_pattern)(value)


def _tickers(value: Value) -> tuple[str, ...]:
    upper = list_of(lambda item: item.strip().upper() if isinstance(item, str) else "")
    symbols = tuple(dict.fromkeys(upper(value)))
    if not all(re.fullmatch(r"\^?[A-Z0-9][A-Z0-9.=&-]{0,24}", symbol) for symbol in symbols):
        raise ValueError("a list of Yahoo Finance symbols, such as [AAPL, SAP.DE, ^GSPC]")
    return symbols


def _moment(value: Value) -> datetime:
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text(value))).tzinfo:
            return moment
    raise ValueError("a time with its offset, such as 2026-01-31T14:05:00+01:00")


def _pauses(value: Value) -> tuple[tuple[datetime, datetime | None], ...]:
    try:
        spans = (span.partition("/") for span in list_of(text)(value))
        pauses = [(_moment(start), _moment(end) if end else None) for start, _, end in spans]
    except ValueError as error:
        raise ValueError(f"a list of START/END or START/, each {error}") from None
    # A merge may leave a pause both open and closed.
    ended = {start for start, end in pauses if end}
    return tuple((start, end) for start, end in pauses if end or start not in ended)


def _languages(value: Value) -> tuple[str, ...]:
    codes = list_of(lambda item: item.strip().lower() if isinstance(item, str) else "")(value)
    if not set(codes) <= set(LANGUAGES):
        raise ValueError(f"a list such as [de, en], out of {', '.join(LANGUAGES)}")
    return tuple(dict.fromkeys(codes))


_level = matching("error|warn|off", "error, warn or off")
_fingerprint = matching(
    "[A-Za-z0-9]{12}", "a list of key fingerprints, as `vaultsync key` shows them"
)


@dataclass(frozen=True)
class Layout:
    """Where each kind of note lives."""

    daily: str = setting("Daily", _folder_or_root)
    memory: str = setting("MEMORY.md", _note_path)
    user: str = setting("USER.md", _note_path)
    now: str = setting("NOW.md", _note_path)
    context: str = setting("System/Assistant/context.md", _note_path)
    preferences: str = setting("System/Assistant/preferences.md", _note_path)
    environment: str = setting("System/Assistant/environment.md", _note_path)
    troubleshooting: str = setting("System/Assistant/troubleshooting.md", _note_path)
    portrait: str = setting("System/Assistant/portrait.md", _note_path)
    skills: str = setting("Skills", _path)
    inbox: str = setting("Inbox", _path)
    people: str = setting("People", _path)
    projects: str = setting("Projects", _path)
    accounts: str = setting("Accounts", _path)
    services: str = setting("Services", _path)
    concepts: str = setting("Concepts", _path)
    project_list: str = setting("PROJECTS.md", _note_path)
    journal: str = setting("Journal", _path)
    personal: str = setting("Personal", _path)
    templates: str = setting("Templates", _path)
    views: str = setting("Views", _path)
    work: str = setting("Work", _path)
    facts: str = setting("Facts", _path)
    meetings: str = setting("Meetings", _path)
    guides: str = setting("Guides", _path)
    areas: str = setting("Areas", _path)
    tasks: str = setting("Tasks", _path)
    runs: str = setting("Runs", _path)
    drafts: str = setting("Drafts", _path)
    decisions: str = setting("Decisions", _path)
    rooms: str = setting("Rooms", _path)
    imports: str = setting("Imports", _path)
    episodes: str = setting("Episodes", _path)

    @property
    def hot(self) -> tuple[str, str, str]:
        return (self.memory, self.user, self.now)

    @property
    def episode_folders(self) -> tuple[str, str]:
        return (self.episodes, self.imports)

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
    private: tuple[str, ...] = setting((), _places)
    shared_folders: tuple[str, ...] | None = setting(None, _places, reads_blank=True)
    encrypt_notes: bool = setting(True, switch)


@dataclass(frozen=True)
class RecallLimits:
    memories: int = setting(3, whole_number(0))
    characters: int = setting(300, whole_number(20))
    entities: int = setting(2, whole_number(0))
    threshold: float = setting(0.55, number(0, 1))
    block: int = setting(1500, whole_number(200))


@dataclass(frozen=True)
class Hot:
    cap: int = setting(9000, whole_number(1))
    stable_days: int = setting(14, whole_number(0))
    stale_days: int = setting(7, whole_number(0))


@dataclass(frozen=True)
class Portrait:
    characters: int = setting(2000, whole_number(0))
    personal: bool = setting(True, switch)


@dataclass(frozen=True)
class Facts:
    days: int = setting(90, whole_number(1))
    promote_confidence: float = setting(0.8, number(0, 1))
    promote_references: int = setting(3, whole_number(1))


@dataclass(frozen=True)
class Episodes:
    """`since` is when `keep` was turned on. A pause with no end is under way."""

    keep: bool = setting(False, switch)
    since: datetime | None = setting(None, _moment)
    pauses: tuple[tuple[datetime, datetime | None], ...] = setting((), _pauses)
    skip_projects: tuple[str, ...] = setting((), list_of(text))
    skip_chats: tuple[str, ...] = setting((), list_of(text))

    @property
    def is_paused(self) -> bool:
        return any(end is None for _, end in self.pauses)


@dataclass(frozen=True)
class ContextSize:
    characters: int = setting(10_000, whole_number(300))


@dataclass(frozen=True)
class Rooms:
    hub: str = setting("hub", text)
    spool_days: int = setting(3, whole_number(1))


@dataclass(frozen=True)
class Board:
    stale_hours: float = setting(2.0, number(0.01, 24 * 366))


@dataclass(frozen=True)
class Finance:
    tickers: tuple[str, ...] = setting((), _tickers)
    headlines: int = setting(5, whole_number(1))


@dataclass(frozen=True)
class Rules:
    """Each is `error`, `warn` or `off`."""

    filing: str = setting("error", _level)
    dated: str = setting("error", _level)
    hot_cap: str = setting("error", _level)
    secrets: str = setting("error", _level)
    personal: str = setting("error", _level)
    journal: str = setting("error", _level)
    frontmatter: str = setting("error", _level)
    markers: str = setting("error", _level)
    generated: str = setting("error", _level)
    task: str = setting("error", _level)
    nodes: str = setting("error", _level)

    def level_of(self, rule: str) -> str:
        return str(getattr(self, rule.replace("-", "_")))


@dataclass(frozen=True)
class Filing:
    """Any note may lie directly in one of the `free_folders`, where "" is the root."""

    free_folders: tuple[str, ...] = setting((), list_of(_folder_or_root))
    daily_sections: tuple[str, ...] = setting(
        ("Tasks", "Schedule", "Log", "Wins", "Context"), list_of(text)
    )


@dataclass(frozen=True)
class Settings:
    format: int = setting(FORMAT, whole_number(1))
    timezone: ZoneInfo | None = setting(None, _zone)
    model: str = setting("default", text)
    exclude: tuple[str, ...] = setting((), list_of(text))
    layout: Layout = Layout()
    privacy: Privacy = Privacy()
    recall: RecallLimits = RecallLimits()
    hot: Hot = Hot()
    facts: Facts = Facts()
    episodes: Episodes = Episodes()
    context: ContextSize = ContextSize()
    rooms: Rooms = Rooms()
    keys: tuple[str, ...] = setting((), list_of(_fingerprint))
    board: Board = Board()
    finance: Finance = Finance()
    feeds: Feeds = Feeds()
    checkins: tuple[Reminder, ...] = setting((EVENING,), read_checkins)
    schedule: Schedule = Schedule()
    rules: Rules = Rules()
    filing: Filing = Filing()
    local_only: tuple[str, ...] = setting((), _patterns)
    warnings: tuple[Problem, ...] = ()
    portrait: Portrait = Portrait()
    loss: Problem | None = None
    languages: tuple[str, ...] = setting((), _languages)

    def require_known_format(self) -> None:
        if self.format > ERASED_FORMAT:
            raise SettingsError(
                f"This vault has format {self.format}, and this vaultsync knows none above "
                f"{ERASED_FORMAT}.",
                "Upgrade vaultsync to write to it or to share from it.",
                None,
                SETTINGS_FILE,
            )

    def require_clear_privacy(self) -> None:
        """Nothing is shared while a setting that is not understood may be meant to hide."""
        self.require_known_format()
        for warning in self.warnings:
            if warning.kind == "privacy":
                remedy = f"{warning.remedy} Until then, nothing is shared."
                raise SettingsError(warning.message, remedy, warning.line, SETTINGS_FILE)


def parse_settings(yaml: str) -> Settings:
    """A bad value raises SettingsError; an unknown key becomes one of the `warnings`."""
    fields = parse_fields(yaml, SETTINGS_FILE)
    unknown: dict[str, Problem] = {}
    try:
        settings: Settings = read_section(Settings(), fields, SETTINGS_FILE, unknown)
    except SettingsError:
        # A newer format may have reshaped the setting, and then the remedy is to upgrade.
        stated = tuple(item for item in fields if item.key == "format")
        read_section(Settings(), stated, SETTINGS_FILE, {}).require_known_format()
        raise
    warnings = (
        replace(problem, kind="privacy") if _is_like_privacy(name) else problem
        for name, problem in unknown.items()
    )
    return replace(settings, warnings=tuple(warnings))


def _is_like_privacy(name: str) -> bool:
    return "priv" in name.lower() or bool(suggestion(name, ["privacy", "shared_folders"]))
