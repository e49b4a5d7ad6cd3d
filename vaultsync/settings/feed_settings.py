"""The settings of the morning's feeds. `Feeds` is the vault's; the rest are the device's."""

from dataclasses import dataclass
from pathlib import Path

from vaultsync.settings.schema import (
    list_of,
    matching,
    number,
    one_of,
    server_and_path,
    setting,
    switch,
    text,
    whole_number,
)
from vaultsync.settings.yaml_tree import Value


def _file(value: Value) -> str:
    if not isinstance(value, str) or (not Path(value.strip()).is_absolute() and value[:2] != "~/"):
        raise ValueError("the path of a file, starting with / or ~/")
    return str(Path(value.strip()).expanduser())


def _base(value: Value) -> str:
    return "".join(server_and_path(value, "https://api.example.org/v1"))


_name = matching(r"[A-Za-z_][A-Za-z0-9_]*", "the name of a variable, not the secret itself")
_host = matching(r"[\w.-]+|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]+", "a name like imap.example.org")
calendar_address = matching(
    r"(?i)(?:https?|webcals?)://[^\s/].*", "an address that starts with https:// or webcal://"
)


@dataclass(frozen=True)
class ProjectMap:
    """Lists Todoist's projects by category, each by its name, its path (Work/Clients) or its id."""

    work: tuple[str, ...] = setting(("Work",), list_of(text))
    personal: tuple[str, ...] = setting((), list_of(text))
    side: tuple[str, ...] = setting(("Side business",), list_of(text))


@dataclass(frozen=True)
class Feeds:
    """`ignore_events` are whole titles, in which * stands for anything."""

    projects: ProjectMap = ProjectMap()
    ignore_events: tuple[str, ...] = setting(
        ("Sleep", "Sleep (*)", "Sleep: *", "Slept *", "Sleep tracking*", "Bedtime"), list_of(text)
    )


@dataclass(frozen=True)
class RequestLimits:
    """`timeout_seconds` is for each of the `attempts`."""

    timeout_seconds: float = setting(20.0, number(0.1, 300))
    attempts: int = setting(3, whole_number(1, 5))


@dataclass(frozen=True)
class Todoist(RequestLimits):
    enabled: bool | None = setting(None, switch)
    url: str = setting("https://api.todoist.com/api/v1", _base)
    write_back: bool = setting(False, switch)

    @property
    def is_on(self) -> bool:
        """Any setting switches it on, but a token alone does not: it may be another program's."""
        return self != Todoist() if self.enabled is None else self.enabled


@dataclass(frozen=True)
class Calendar(RequestLimits):
    """It is read from one of `credential`, `url` and `file`. `me` are the owner's addresses."""

    credential: str = setting("", _name, is_secret=True)
    url: str = setting("", calendar_address, is_secret=True)
    file: str = setting("", _file, is_secret=True)
    category: str = setting("personal", one_of("work", "personal", "side"))
    me: tuple[str, ...] = setting((), list_of(matching(r"[^\s@,]+@[^\s@,]+", "mail addresses")))


@dataclass(frozen=True)
class Forecast(RequestLimits):
    latitude: float | None = setting(None, number(-90, 90))
    longitude: float | None = setting(None, number(-180, 180))
    unit: str = setting("celsius", one_of("celsius", "fahrenheit"))
    url: str = setting("https://api.open-meteo.com/v1", _base)


@dataclass(frozen=True)
class Mailbox(RequestLimits):
    """With no `port`, the usual one is used. `certificate` is trusted in place of the system's."""

    host: str = setting("", _host)
    port: int = setting(0, whole_number(1, 65535))
    security: str = setting("tls", one_of("tls", "starttls"))
    certificate: str = setting("", _file)
    user: str = setting("", text)
    folder: str = setting("INBOX", matching(r"[^\x00-\x1f]+", "a folder's name"))
    newest: int = setting(5, whole_number(0))
