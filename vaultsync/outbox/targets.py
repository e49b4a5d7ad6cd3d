"""Where each room's wake-ups go: the `wake` part of this device's settings."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from vaultsync.errors import Problem
from vaultsync.net.telegram_chat import read_chat
from vaultsync.outbox.senders import Command, Sender, TelegramChat, Webhook
from vaultsync.session.room_audience import room_key
from vaultsync.settings.device import WAKE, config_file, device_fields
from vaultsync.settings.schema import SettingsError, number, read_section, setting
from vaultsync.settings.yaml_tree import Field, Value

_LONGEST_TIMEOUT = 300
_CREDENTIAL = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_ADDRESS = re.compile(r"https?://[^\s/?#]+\S*", re.I)


def _arguments(value: Value) -> tuple[str, ...]:
    if isinstance(value, str) and len(value.split()) == 1:
        return (value.strip(),)
    if not (isinstance(value, list) and value and all(isinstance(v, str) for v in value)):
        raise ValueError("a list of arguments, such as [notify, --urgent]; no shell reads it")
    return tuple(map(str, value))


def _address(value: Value) -> str:
    if not isinstance(value, str) or not (
        _ADDRESS.fullmatch(value) or _CREDENTIAL.fullmatch(value)
    ):
        raise ValueError("an http or https address, or a variable that holds one, like HUB_URL")
    return value


def _credential_name(value: Value) -> str:
    if not (isinstance(value, str) and _CREDENTIAL.fullmatch(value)):
        raise ValueError("the name of a variable that holds the token, like HUB_TOKEN")
    return value


@dataclass(frozen=True)
class _Target:
    """Any value may be a token that was pasted into the wrong place."""

    command: tuple[str, ...] = setting((), _arguments, is_secret=True)
    webhook: str = setting("", _address, is_secret=True)
    telegram: str = setting("", lambda value: str(read_chat(value)), is_secret=True)
    token: str = setting("", _credential_name, is_secret=True)
    timeout_seconds: float = setting(20.0, number(0.1, _LONGEST_TIMEOUT), is_secret=True)


# Another kind of target is a key of _Target, a Sender, and a line here.
_KINDS: dict[str, Callable[[_Target], Sender]] = {
    "command": lambda t: Command(t.command, t.timeout_seconds),
    "webhook": lambda t: Webhook(t.webhook, t.token, t.timeout_seconds),
    "telegram": lambda t: TelegramChat(read_chat(t.telegram), t.timeout_seconds),
}


@dataclass
class Targets:
    default: Sender | None = None
    rooms: dict[str, Sender | None] = field(default_factory=dict)

    def of(self, room: str) -> Sender | None:
        return self.rooms.get(room_key(room), self.default)


def load_targets() -> Targets:
    """Anything unknown is refused: a misspelt key could send a room's text to the default."""
    targets = Targets()
    for wake in (item for item in device_fields() if item.key == WAKE):
        for part in _nested(wake, WAKE):
            if part.key == "default":
                targets.default = _sender(part, "wake.default")
            elif part.key == "rooms":
                for room in _nested(part, "wake.rooms"):
                    targets.rooms[room_key(room.key)] = _sender(room, f"wake.rooms.{room.key}")
            else:
                raise _refusal(f"Unknown setting wake.{part.key}.", "Use default or rooms.", part)
    return targets


def _nested(item: Field, name: str) -> tuple[Field, ...]:
    if item.value is not None and not isinstance(item.value, dict):
        raise _refusal(f"{name} cannot be that.", "Make it indented `key: value` lines.", item)
    return item.fields


def _sender(item: Field, name: str) -> Sender | None:
    if item.value in (None, "none"):
        return None
    unknown: dict[str, Problem] = {}
    fields, file = _nested(item, name), str(config_file())
    target: _Target = read_section(_Target(), fields, file, unknown, f"{name}.")
    for problem in unknown.values():
        raise SettingsError(problem.message, "Remove or rename it.", problem.line, file)
    if len(kinds := [kind for kind in _KINDS if getattr(target, kind)]) != 1:
        raise _refusal(f"{name} needs one target.", f"Give it one of {', '.join(_KINDS)}.", item)
    return _KINDS[kinds[0]](target)


def _refusal(message: str, remedy: str, item: Field) -> SettingsError:
    return SettingsError(message, remedy, item.line, str(config_file()))
