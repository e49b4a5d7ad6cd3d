"""Three devices, their remote and a Telegram on loopback, and a record of what was done there."""

import json
import logging
import os
import random
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from unittest.mock import patch

from devices import clones
from markers import Marker

from vaultsync import Vault
from vaultsync.assistants import bridge
from vaultsync.assistants.host_events import VaultConnection
from vaultsync.store.repository import Repository

DEVICES, REMOTE = (0, 1, 2), 3
NOTES = ("Inbox/a.md", "Work/b.md", "Work/菜园 [1].md")
OWNER_CHAT = 4711
OWNER = {"session": "desk", "chat": {"platform": "cli"}}

# The club is woken in a guest's own chat, since nothing private is sent to a group anyway.
_CONFIG = """
telegram: {{chat: {owner}, url: "{url}"}}
yahoo: {{url: "{url}"}}
calendars: {{Home: {{file: "{calendar}"}}}}
conversations:
  chats:
    "telegram:-201": {{room: family, audience: shared}}
    "telegram:-202": {{room: club, audience: shared}}
wake:
  rooms: {{club: {{telegram: 202}}, hub: {{telegram: {owner}}}}}
"""
# git's own upkeep would start more processes, and go on after a history has ended.
_GIT_CONFIG = """
[user]
name = Sam
email = sam@example.org
[maintenance]
auto = false
[receive]
autogc = false
"""


def guest_in(chat: int) -> dict[str, Any]:
    """The group -201 is the room `family`, and -202 `club`. A number above 0 is a direct chat."""
    return {
        "session": f"chat{chat}",
        "chat": {"platform": "telegram", "id": str(chat), "group": chat < 0},
        "sender": {"id": str(abs(chat)), "name": "Robin"},
    }


@dataclass
class Record:
    """`known` has the steps that each device, and the remote, has heard of."""

    now: datetime = datetime(2031, 3, 18, 8, 0)
    steps: list[str] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    known: list[set[int]] = field(default_factory=lambda: [set() for _ in range(4)])
    offline: set[int] = field(default_factory=set)
    turns: list[dict[str, Any]] = field(default_factory=list)
    imported: list[dict[str, str]] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    undoable: dict[str, tuple[str, int]] = field(default_factory=dict)
    """The id of a forgetting, with its word and its step."""
    logged: list[str] = field(default_factory=list)
    told_others: list[str] = field(default_factory=list)
    told_owner: list[str] = field(default_factory=list)


class Household:
    """`save` keeps its state, and `reset` goes back to that by copying only what was touched."""

    def __init__(self, top: Path) -> None:
        self.top, self.folder, self.calendar = top, top / "run", top / "home.ics"
        self.record, self.chance, self.tally = Record(), random.Random(), Counter[str]()
        self.touched: set[int] = set()
        self.reads_all = False
        self._vaults: dict[int, Vault] = {}
        self._saved: dict[str, Record] = {}
        self._last_saved = ""

    def root(self, place: int) -> Path:
        return self.folder / ("remote" if place == REMOTE else str(place))

    def vault(self, device: int) -> Vault:
        self.touched.add(device)
        if device not in self._vaults:
            self._vaults[device] = Vault(self.root(device), actor=f"device{device}")
        return self._vaults[device]

    def close(self) -> None:
        while self._vaults:
            self._vaults.popitem()[1].close()

    def hook(self, device: int, event: dict[str, Any]) -> dict[str, Any]:
        """What `vaultsync hook hermes` does with an event, without starting Python again."""
        connection = VaultConnection(Repository(self.root(device)), "hermes", time.time() + 600)
        connection.vault = self.vault(device)
        return bridge.answer(connection, event)

    def begin_step(self, device: int, name: str) -> int:
        """Returns the step's number. Its device knows of it from now on."""
        self.record.steps.append(f"{device}: {name}")
        self.record.known[device].add(number := len(self.record.steps))
        self.pass_time(timedelta(minutes=3))
        return number

    def pass_time(self, passed: timedelta) -> None:
        self.record.now += passed
        os.environ["VAULTSYNC_NOW"] = self.record.now.isoformat()

    def write_calendar(self) -> None:
        events = "".join(self.record.events)
        self.calendar.write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{events}END:VCALENDAR\n")

    def save(self, name: str) -> None:
        self.close()
        shutil.rmtree(self.top / name, ignore_errors=True)
        shutil.copytree(self.folder, self.top / name, symlinks=True)
        self._saved[name], self._last_saved, self.touched = deepcopy(self.record), name, set()

    def reset(self, name: str) -> None:
        self.close()
        for place in self.touched if name == self._last_saved else (*DEVICES, REMOTE):
            shutil.rmtree(root := self.root(place))
            shutil.copytree(self.top / name / root.name, root, symlinks=True)
        self.record, self._last_saved, self.touched = deepcopy(self._saved[name]), name, set()
        self.pass_time(timedelta())
        self.write_calendar()


@contextmanager
def household() -> Iterator[Household]:
    """Its state is saved as `new`. Nothing of the user's is read, and only loopback is reached."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Household(top := Path(folder))
        own = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
        own |= {"HOME": folder, "GIT_CONFIG_NOSYSTEM": "1", "TELEGRAM_BOT_TOKEN": "1:loopback"}
        # A standby would outlive the files that each history puts back.
        own |= {"VAULTSYNC_CONFIG_DIR": str(top / "config"), "VAULTSYNC_STANDBY": "0"}
        with patch.dict(os.environ, own, clear=True), _telegram(home) as url, _logs_kept(home):
            (top / ".gitconfig").write_text(_GIT_CONFIG)
            (top / "config").mkdir()
            config = _CONFIG.format(owner=OWNER_CHAT, url=url, calendar=home.calendar)
            (top / "config/config.yaml").write_text(config)
            home.pass_time(timedelta())
            _furnish(home)
            try:
                yield home
            finally:
                home.close()


def _furnish(home: Household) -> None:
    clones(home.folder, len(DEVICES), dict.fromkeys(NOTES, "## Log\n- Swept the yard\n"))
    first = home.vault(0)
    # This makes the key, which the devices share.
    first.facts.add("Has a cousin in Uppsala", personal=True)
    for room, audience in (("den", "owner"), ("family", "shared"), ("club", "shared")):
        first.rooms.add(room, audience=audience)
    for device in DEVICES:
        assert (done := home.vault(device).sync()).ok, done
        for sample in home.root(device).glob(".git/hooks/*.sample"):
            sample.unlink()
    home.save("new")


@contextmanager
def _logs_kept(home: Household) -> Iterator[None]:
    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            home.record.logged.append(self.format(record))

    logger = logging.getLogger("vaultsync")
    with patch.object(logger, "handlers", [Handler()]):
        level = logger.level
        logger.setLevel(logging.DEBUG)
        try:
            yield
        finally:
            logger.setLevel(level)


@contextmanager
def _telegram(home: Household) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_owners = str(fields.get("chat_id")) == str(OWNER_CHAT)
            (home.record.told_owner if is_owners else home.record.told_others).append(str(fields))
            home.tally[f"Telegram messages to {'the owner' if is_owners else 'others'}"] += 1
            self.send_response(200)
            self.end_headers()
            sent = {"message_id": 1, "date": 1, "chat": {"id": fields["chat_id"], "type": "group"}}
            self.wfile.write(json.dumps({"ok": True, "result": sent}).encode())

        def log_message(self, *_: object) -> None:
            """The run's own output has only failures and totals."""

    class Server(HTTPServer):
        def handle_error(self, *_: object) -> None:
            """A worker may be killed in the middle of a request."""

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
