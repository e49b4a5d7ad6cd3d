"""This device's own settings. They are never synced, so no remote can change them."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote

from platformdirs import user_config_path

from vaultsync.disk.decoding import decode_text
from vaultsync.errors import Problem, os_errors_explained
from vaultsync.settings.feed_settings import Calendar, Forecast, Mailbox, Todoist
from vaultsync.settings.schema import (
    named_sections,
    number,
    parse_fields,
    read_section,
    setting,
    switch,
    text,
)
from vaultsync.settings.yaml_tree import Field, Value

WAKE = "wake"
"""The part that the outbox reads for itself, so that a fault there stops nothing else."""
BOT = "bot"
"""The bot, too, reads its own."""
CONVERSATIONS = "conversations"
"""And so do the assistants' hooks."""
_DAY = 86_400
_ADDRESS = re.compile(
    r"(?P<server>https?://(?:[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?)(?P<path>/[^\s?#]*)?",
    re.IGNORECASE,
)
_OPERATION = re.compile(r"/(?:chat/completions|audio/transcriptions)$")


@dataclass(frozen=True)
class AgentSettings:
    polling: bool = setting(False, switch)
    jobs: bool = setting(False, switch)
    settle_seconds: float = setting(3.0, number(0, 3600))
    sync_seconds: float = setting(60.0, number(1, _DAY))
    rescan_seconds: float = setting(1800.0, number(1, _DAY))


def _server_and_path(value: Value, example: str) -> tuple[str, str]:
    found = _ADDRESS.fullmatch(value.strip()) if isinstance(value, str) else None
    if not found or int(found["port"] or 0) > 65535:
        raise ValueError(f"an address like {example}, with no password or query")
    return found["server"], (found["path"] or "").rstrip("/")


def _base_address(value: Value) -> str:
    """A bare host, or the whole address of one operation, is read as the base that it implies."""
    if value == "":
        return ""
    server, path = _server_and_path(value, "http://localhost:11434/v1")
    return server + _OPERATION.sub("", path or "/v1")


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server. `url` is "" when there is none."""

    section: ClassVar[str] = "llm"
    noun: ClassVar[str] = "language model"

    url: str = setting("", _base_address)
    model: str = setting("", text)
    timeout_seconds: float = setting(30.0, number(0.1, 3600))


@dataclass(frozen=True)
class TranscriptionEndpoint(Endpoint):
    section: ClassVar[str] = "transcription"
    noun: ClassVar[str] = "transcription server"

    timeout_seconds: float = setting(300.0, number(0.1, 3600))


def _opener(value: Value) -> str:
    if (name := text(value).lower()) not in ("silverbullet", "obsidian", "app", "none"):
        raise ValueError("silverbullet, obsidian, app or none")
    return name


def site_address(value: Value) -> str:
    server, path = _server_and_path(value, "https://notes.example.org")
    return server + quote(path, safe="/%")


@dataclass(frozen=True)
class Links:
    """What opens a note that a message names. Obsidian needs `vault`, and the others `url`."""

    open: str = setting("none", _opener)
    url: str = setting("", site_address)
    vault: str = setting("", text)


def _port(value: Value) -> int:
    if not (isinstance(value, str) and re.fullmatch("[0-9]{1,5}", value) and int(value) <= 65535):
        raise ValueError("a port, up to 65535")
    return int(value)


@dataclass(frozen=True)
class AppSettings:
    """`url` is the app's address behind a proxy, and `silverbullet` that editor's."""

    host: str = setting("127.0.0.1", text)
    port: int = setting(8420, _port)
    url: str = setting("", site_address)
    silverbullet: str = setting("", site_address)


def _person(value: Value) -> int:
    if not (isinstance(value, str) and re.fullmatch(r"[1-9][0-9]{0,17}", value.strip())):
        raise ValueError("your own numeric Telegram id; a group may not hear what is sent to you")
    return int(value)


@dataclass(frozen=True)
class Telegram:
    """`chat` is the owner's own, or 0 on a device that sends them nothing."""

    chat: int = setting(0, _person)
    url: str = setting("https://api.telegram.org", site_address)
    timeout_seconds: float = setting(20.0, number(0.1, 300))


@dataclass(frozen=True)
class Yahoo:
    """`url` takes the place of all of Yahoo's hosts. With "", they are asked themselves."""

    url: str = setting("", site_address)
    timeout_seconds: float = setting(10.0, number(0.1, 300))


@dataclass(frozen=True)
class Device:
    agent: AgentSettings = AgentSettings()
    llm: Endpoint = Endpoint()
    transcription: TranscriptionEndpoint = TranscriptionEndpoint()
    links: Links = Links()
    app: AppSettings = AppSettings()
    yahoo: Yahoo = Yahoo()
    todoist: Todoist = Todoist()
    calendars: tuple[tuple[str, Calendar], ...] = named_sections(Calendar())
    weather: Forecast = Forecast()
    mail: Mailbox = Mailbox()
    telegram: Telegram = Telegram()
    warnings: tuple[Problem, ...] = ()


def config_folder() -> Path:
    given = os.environ.get("VAULTSYNC_CONFIG_DIR")
    return Path(given).expanduser().absolute() if given else user_config_path("vaultsync")


def config_file() -> Path:
    return config_folder() / "config.yaml"


def device_fields() -> tuple[Field, ...]:
    file = config_file()
    with os_errors_explained():
        data = file.read_bytes() if file.exists() else b""
    return parse_fields(decode_text(data), str(file))


def load_device() -> Device:
    unknown: dict[str, Problem] = {}
    found = tuple(it for it in device_fields() if it.key not in (WAKE, CONVERSATIONS, BOT))
    device: Device = read_section(Device(), found, str(config_file()), unknown)
    needed = "vault" if device.links.open == "obsidian" else "url"
    if device.links.open != "none" and not getattr(device.links, needed):
        message = f"links.open is {device.links.open}, but links.{needed} is not set."
        remedy = "Set it; until then, messages name notes by their path."
        unknown["links"] = Problem("settings", message, remedy, str(config_file()), None, "warning")
    return replace(device, warnings=tuple(unknown.values()))
