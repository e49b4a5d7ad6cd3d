"""Where each room's wake-ups go, by the `wake` part of this device's settings, and sending there.

No error quotes an address, an argument, a token or the text.
"""

import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field

from vaultsync.errors import Problem, VaultError
from vaultsync.hashing import short_hash
from vaultsync.net.telegram_chat import deliver, read_chat
from vaultsync.net.telegram_message import Line, line, link
from vaultsync.outbox.message_text import LINK
from vaultsync.outbox.queue import WakeUp
from vaultsync.session.room_audience import room_key
from vaultsync.settings.credentials import credential, environment
from vaultsync.settings.device import (
    WAKE,
    Links,
    config_file,
    config_folder,
    device_fields,
    load_device,
)
from vaultsync.settings.schema import SettingsError, number, read_section, setting
from vaultsync.settings.yaml_tree import Field, Value
from vaultsync.store.repository import Repository
from vaultsync.store.status import presence

_KINDS = ("command", "webhook", "telegram")
_LONGEST_TIMEOUT = 300
_CREDENTIAL = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_ADDRESS = re.compile(r"https?://[^\s/?#]+\S*", re.I)
_REPLY_BYTES = 1_000_000
_WITHHELD = "There is news here for the owner alone, so it is not shown in a group."
_BRIEF = re.compile(r"brief:\d{4}-\d\d-\d\d")
_MARKER = re.compile(r"m[0-9a-f]{11}")
_ESCAPE = re.compile(r"\\([\\`*_\[\]<>~|&])")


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
class Target:
    """It has one of `command`, `webhook` and `telegram`. `webhook` is an address, or names the
    credential that holds one, and `token` names a credential. Each value counts as a secret, since
    it may be a token that was pasted into the wrong place."""

    command: tuple[str, ...] = setting((), _arguments, is_secret=True)
    webhook: str = setting("", _address, is_secret=True)
    telegram: str = setting("", lambda value: str(read_chat(value)), is_secret=True)
    token: str = setting("", _credential_name, is_secret=True)
    timeout_seconds: float = setting(20.0, number(0.1, _LONGEST_TIMEOUT), is_secret=True)

    def send(self, wake_up: WakeUp, repo: Repository) -> None:
        """Returns once the receiver has confirmed it, or raises a VaultError that says why not."""
        if self.command:
            _run_command(self, wake_up, repo)
        elif self.webhook:
            _call_webhook(self, wake_up)
        else:
            _send_to_telegram(self, wake_up, repo)


@dataclass
class Targets:
    default: Target | None = None
    rooms: dict[str, Target | None] = field(default_factory=dict)

    def of(self, room: str) -> Target | None:
        return self.rooms.get(room_key(room), self.default)


def load_targets() -> Targets:
    """Anything unknown is refused: a misspelt key could send a room's text to the default."""
    targets = Targets()
    for wake in (item for item in device_fields() if item.key == WAKE):
        for part in _nested(wake, WAKE):
            if part.key == "default":
                targets.default = _target(part, "wake.default")
            elif part.key == "rooms":
                for room in _nested(part, "wake.rooms"):
                    targets.rooms[room_key(room.key)] = _target(room, f"wake.rooms.{room.key}")
            else:
                raise _refusal(f"Unknown setting wake.{part.key}.", "Use default or rooms.", part)
    return targets


def _nested(item: Field, name: str) -> tuple[Field, ...]:
    if item.value is not None and not isinstance(item.value, dict):
        raise _refusal(f"{name} cannot be that.", "Make it indented `key: value` lines.", item)
    return item.fields


def _target(item: Field, name: str) -> Target | None:
    if item.value in (None, "none"):
        return None
    unknown: dict[str, Problem] = {}
    fields, file = _nested(item, name), str(config_file())
    target: Target = read_section(Target(), fields, file, unknown, f"{name}.")
    for problem in unknown.values():
        raise SettingsError(problem.message, "Remove or rename it.", problem.line, file)
    if sum(bool(getattr(target, kind)) for kind in _KINDS) != 1:
        raise _refusal(f"{name} needs one target.", f"Give it one of {', '.join(_KINDS)}.", item)
    return target


def _refusal(message: str, remedy: str, item: Field) -> SettingsError:
    return SettingsError(message, remedy, item.line, str(config_file()))


def _idempotency_key(wake_up: WakeUp) -> str:
    """The same on every attempt and on every device, and fit for a header."""
    return short_hash(wake_up.room.casefold(), wake_up.key, size=32)


def _run_command(target: Target, wake_up: WakeUp, repo: Repository) -> None:
    program, seconds = os.path.expanduser(target.command[0]), target.timeout_seconds
    about = {
        "VAULTSYNC_VAULT": str(repo.root),
        "VAULTSYNC_WAKE_ROOM": wake_up.room,
        "VAULTSYNC_WAKE_UID": wake_up.uid,
        "VAULTSYNC_WAKE_KEY": _idempotency_key(wake_up),
    }
    try:
        # Unlike a pipe, a file cannot be left half written by a kill.
        with tempfile.TemporaryFile() as text:
            text.write(f"{wake_up.text}\n".encode())
            text.seek(0)
            process = subprocess.Popen(
                [program, *target.command[1:]],
                stdin=text,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # A relative path must never come to name a file that was synced.
                cwd=config_folder(),
                env={**environment(), **about},
                start_new_session=True,
            )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "an argument holds a null character"
        raise VaultError(f"its command could not be started ({cause})") from None
    try:
        code = process.wait(seconds)
    except subprocess.TimeoutExpired:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise VaultError(f"its command did not end within {seconds:g} seconds") from None
    if code:
        how = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
        raise VaultError(f"its command {how}")


def _call_webhook(target: Target, wake_up: WakeUp) -> None:
    from vaultsync.net import http_client

    key = _idempotency_key(wake_up)
    headers = {"Content-Type": "application/json", "Idempotency-Key": key}
    if target.token:
        headers["Authorization"] = f"Bearer {_required(target.token)}"
    address = target.webhook if "://" in target.webhook else _required(target.webhook)
    body = {"room": wake_up.room, "text": wake_up.text, "uid": wake_up.uid, "key": key}
    try:
        reply = http_client.request(
            "POST",
            address,
            headers=headers,
            seconds=target.timeout_seconds,
            max_bytes=_REPLY_BYTES,
            content=json.dumps(body).encode(),
        )
    except http_client.WebError as error:
        raise VaultError(f"its webhook {error}") from None
    if not 200 <= reply.status < 300:
        redirect = ", and redirects are not followed" * (300 <= reply.status < 400)
        raise VaultError(f"its webhook answered {reply.status}{redirect}")


def _required(name: str) -> str:
    if not (value := credential(name)):
        raise VaultError(f"{name} is not set, in the environment or as a systemd credential")
    return value


def _send_to_telegram(target: Target, wake_up: WakeUp, repo: Repository) -> None:
    device, chat = load_device(), read_chat(target.telegram)
    text = _WITHHELD if wake_up.private and chat.is_group else wake_up.text
    message, key = [_with_links(text, device.links)], _idempotency_key(wake_up)
    # With the briefing's receipt, whichever of the two comes second is not sent.
    key = wake_up.key.replace("brief:", "briefing:") if _BRIEF.fullmatch(wake_up.key) else key
    # A marker's wake-up has the marker's id as its uid too, unless it made a decision.
    is_decision = _MARKER.fullmatch(wake_up.key) and wake_up.uid != wake_up.key
    # The bot brings a decision to this chat itself, with buttons.
    if not (is_decision and presence.bot_serves(repo, chat.id)):
        deliver(repo.state_dir, device.telegram, chat, key, message, target.timeout_seconds)


def _with_links(text: str, links: Links) -> Line:
    """Only a link to a note hides its address: anyone in a room can type one to another site."""
    parts: list[str | Line] = []
    start = 0
    for match in LINK.finditer(text):
        label, address = _ESCAPE.sub(r"\1", match[1]), match[2]
        is_own_site = links.url and address.startswith(f"{links.url}/")
        if is_own_site or address.startswith("obsidian://open?"):
            shown = link(label, address) if is_own_site else f"{label} ({address})"
            parts += [text[start : match.start()], shown]
            start = match.end()
    return line(*parts, text[start:])
