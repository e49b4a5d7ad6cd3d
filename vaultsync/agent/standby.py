"""The standby: a process that a hook starts where no agent runs, only to answer from a warm index.

It writes nothing but the index, and what its callers would have written themselves.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cachetools.func import ttl_cache

from vaultsync.agent import protocol
from vaultsync.agent.activity import Activity, stop_on_signals
from vaultsync.agent.file_watcher import watch_changes
from vaultsync.agent.index_upkeep import IndexUpkeep, share_one_heap
from vaultsync.agent.socket_server import Request, serve_socket
from vaultsync.disk.code_stamp import code_stamp
from vaultsync.language.embedding import model_folder
from vaultsync.settings.device import config_file, load_device
from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import sole_standby
from vaultsync.vault import Vault

# These decide where keys, settings and models are, who commits, and how servers are reached.
# Libraries and git read them from the process, so a caller with other values is not answered.
_SHARED_NAMES = ("HOME", "EMAIL", "VAULTSYNC_CONFIG_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR")
_SHARED_PREFIXES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_")
_USUAL_FOLDERS = {"XDG_CONFIG_HOME": ".config", "XDG_CACHE_HOME": ".cache"}
# Two unlike callers that take turns must not replace each other's standby on every message.
_WANTED_SECONDS = 60
# It looks at every module, which takes 5 ms. `code_stamp` itself keeps its first answer.
_current_code_stamp = ttl_cache(ttl=10)(code_stamp.__wrapped__)


class _Standby:
    def __init__(self, repo: Repository, stop: threading.Event) -> None:
        self._repo, self._stop, self._activity = repo, stop, Activity()
        self._began, self._code = time.time(), _current_code_stamp()
        self._surroundings = self._read_surroundings()
        self._settings = load_device().agent
        self._traits = protocol.process_traits()
        self._variables = _shared_variables(os.environ)

    def run(self, listener: socket.socket) -> None:
        repo, activity, stop = self._repo, self._activity, self._stop
        vault = Vault(repo.root)
        with (
            serve_socket(
                vault, listener, repo.standby_dir, activity, accepts=self._accepts, finishes=True
            ),
            sole_standby(repo) as presence,
        ):
            rescan = self._settings.rescan_seconds
            upkeep = IndexUpkeep(vault, activity, presence.report, rescan, stop)
            upkeep.start()
            try:
                self._watch(upkeep)
            finally:
                stop.set()
                # An answer that hangs must not keep this process for ever.
                signal.alarm(max(protocol.METHODS.values()))
                upkeep.stop()

    def _watch(self, upkeep: IndexUpkeep) -> None:
        """Changes are indexed only once all is quiet, since they may be the vault's deletion.
        A caller does not wait for that: a read takes in pending edits itself."""
        unindexed, is_behind = set[str](), True
        for paths in watch_changes(self._repo.root, self._settings.polling, self._stop):
            if self._should_leave():
                return
            if paths:
                unindexed, is_behind = unindexed | paths, True
                self._activity.interrupt()
            elif is_behind and self._activity.is_quiet():
                upkeep.changed(unindexed)
                unindexed, is_behind = set(), False

    def _accepts(self, request: Request) -> bool:
        """A caller that is declined does the work itself. If no other has wanted this standby of
        late it leaves, so that the caller's next hook starts one that suits it."""
        is_current = self._read_surroundings() == self._surroundings
        is_alike = (
            request["build"] == protocol.installation_id()
            and request["traits"] == self._traits
            and _shared_variables(request["environment"]) == self._variables
        )
        if not is_alike and self._idle_seconds() > _WANTED_SECONDS:
            self._stop.set()
        return is_current and is_alike

    def _should_leave(self) -> bool:
        return (
            self._read_surroundings() != self._surroundings
            or self._idle_seconds() > self._settings.standby_seconds
            or protocol.is_listening(self._repo.agent_dir)
            or _current_code_stamp() != self._code
        )

    def _idle_seconds(self) -> float:
        return abs(time.time() - (self._activity.answered_at or self._began))

    def _read_surroundings(self) -> object:
        """What must stay as it was: the vault, the socket and this device's settings. So must the
        models, since one that failed to load may have been downloaded since."""
        places = (self._repo.root, self._repo.standby_dir / protocol.SOCKET)
        models = {folder for folder in model_folder("").glob("*") if not folder.suffix}
        return [*map(_identity, places)], _saved_at(config_file()), models


def _shared_variables(environment: Mapping[str, str]) -> dict[str, str]:
    home = environment.get("HOME", "")
    return {name: f"{home}/{folder}" for name, folder in _USUAL_FOLDERS.items()} | {
        name: value
        for name, value in environment.items()
        if value
        and (
            name in (*_SHARED_NAMES, *_USUAL_FOLDERS)
            or name.startswith(_SHARED_PREFIXES)
            or name.lower() in ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
        )
    }


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _saved_at(file: Path) -> float:
    with suppress(OSError):
        return file.stat().st_mtime
    return 0


def main(root: str, descriptor: str) -> None:
    stop, listener = stop_on_signals(), socket.socket(fileno=int(descriptor))
    listener.set_inheritable(False)
    share_one_heap()
    _Standby(Repository(Path(root)), stop).run(listener)


if __name__ == "__main__":
    main(*sys.argv[1:])
