"""This device's own settings. They are never synced, so no remote can change them."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote

from platformdirs.unix import Unix

from vaultsync.disk.decoding import decode_text
from vaultsync.errors import Problem, os_errors_explained
from vaultsync.settings.feed_settings import Calendar, Forecast, Mailbox, Todoist
from vaultsync.settings.schema import (
    matching,
    named_sections,
    number,
    one_of,
    parse_fields,
    read_section,
    server_and_path,
    setting,
    switch,
    text,
    whole_number,
)
from vaultsync.settings.yaml_tree import Field, Value

# The outbox, the bot and the assistants' hooks each read their own section of the file, so that a
# fault in one of these stops nothing else.
WAKE, BOT, CONVERSATIONS = "wake", "bot", "conversations"
_DAY = 86_400
_OLLAMA_PORT = 11434
_OPERATION = re.compile(r"/(?:chat/completions|audio/transcriptions)$")


@dataclass(frozen=True)
class AgentSettings:
    polling: bool = setting(False, switch)
    jobs: bool = setting(False, switch)
    settle_seconds: float = setting(3.0, number(0, 3600))
    sync_seconds: float = setting(60.0, number(1, _DAY))
    rescan_seconds: float = setting(1800.0, number(1, _DAY))
    standby: bool = setting(True, switch)
    standby_seconds: float = setting(1800.0, number(1, _DAY))


def _base_address(value: Value) -> str:
    """A bare host, or the whole address of one operation, is read as the base that it implies."""
    if value == "":
        return ""
    server, path = server_and_path(value, "http://localhost:11434/v1")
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


def site_address(value: Value) -> str:
    server, path = server_and_path(value, "https://notes.example.org")
    return server + quote(path, safe="/%")


@dataclass(frozen=True)
class Links:
    """Says what opens a note that a message names. Obsidian needs `vault`, and the others `url`."""

    open: str = setting("none", one_of("silverbullet", "obsidian", "app", "none"))
    url: str = setting("", site_address)
    vault: str = setting("", text)


@dataclass(frozen=True)
class AppSettings:
    """`url` is the app's address behind a proxy, and `silverbullet` that editor's."""

    host: str = setting("127.0.0.1", text)
    port: int = setting(8420, whole_number(0, 65535, "a port, up to 65535"))
    url: str = setting("", site_address)
    silverbullet: str = setting("", site_address)


_user_id = matching(
    r"[1-9][0-9]{0,17}", "your own numeric Telegram id; a group may not hear what is sent to you"
)


@dataclass(frozen=True)
class Telegram:
    """`chat` is the owner's own, or 0 on a device that sends them nothing."""

    chat: int = setting(0, lambda value: int(_user_id(value)))
    url: str = setting("https://api.telegram.org", site_address)
    timeout_seconds: float = setting(20.0, number(0.1, 300))


@dataclass(frozen=True)
class Yahoo:
    """`url` takes the place of all of Yahoo's hosts. With "", the real ones are used."""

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
    if folder := os.environ.get("VAULTSYNC_CONFIG_DIR"):
        return Path(folder).expanduser().absolute()
    return _config_folders()[0]


def _config_folders() -> list[Path]:
    """The folder in use, and on a Mac the other one in which settings may have been put.

    Version 0.1 kept a Mac's keys under ~/Library. Without them, nothing encrypted can be read.
    """
    usual = Unix("vaultsync").user_config_path
    if sys.platform != "darwin" or usual != Path.home() / ".config/vaultsync":
        return [usual]
    library = Path.home() / "Library/Application Support/vaultsync"
    return [library, usual] if any(library.glob("keys/*.key")) else [usual, library]


def config_file() -> Path:
    return config_folder() / "config.yaml"


def device_fields() -> tuple[Field, ...]:
    file = config_file()
    with os_errors_explained():
        data = file.read_bytes() if file.exists() else b""
    return parse_fields(decode_text(data), str(file))


def load_device() -> Device:
    unknown: dict[str, Problem] = {}
    fields = tuple(
        field for field in device_fields() if field.key not in (WAKE, CONVERSATIONS, BOT)
    )
    device: Device = read_section(Device(), fields, str(config_file()), unknown)
    warnings = (
        Problem("settings", message, remedy, str(config_file()), None, "warning")
        for message, remedy in _likely_mistakes(device)
    )
    return replace(device, warnings=(*unknown.values(), *warnings))


def _likely_mistakes(device: Device) -> Iterator[tuple[str, str]]:
    """Yields the cause and the remedy of each."""
    needed = "vault" if device.links.open == "obsidian" else "url"
    if device.links.open != "none" and not getattr(device.links, needed):
        message = f"links.open is {device.links.open}, but links.{needed} is not set."
        yield message, "Set it; until then, messages name notes by their path."
    if f":{_OLLAMA_PORT}/" in device.llm.url and not device.llm.model:
        yield "llm.model is not set, and Ollama needs it.", "Set it to a name from `ollama list`."
    used, *others = _config_folders()
    for other in others if used == config_folder() else ():
        if any(any(other.glob(name)) for name in ("config.yaml", "secrets.env", "keys/*.key")):
            yield f"What is in {other} is not read.", f"Move it to {used}."
