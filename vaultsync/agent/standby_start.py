"""Starts the standby, for a hook that has found nobody to ask."""

import os
import subprocess
import sys
from contextlib import suppress

from vaultsync.agent import protocol
from vaultsync.errors import VaultError
from vaultsync.index.background_process import inheritable_lock
from vaultsync.settings.device import load_device
from vaultsync.store.repository import Repository

_FOLDERS = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "VAULTSYNC_CONFIG_DIR")


def start_standby(repo: Repository) -> None:
    """Returns at once, with the standby's socket open unless it is turned off or cannot start.

    Callers queue at that socket while the process loads, so that only it loads the models. It is
    a new program and no fork: it has none of the hook's files, and a Mac's libraries allow that.
    """
    with suppress(OSError, VaultError):
        if not load_device().agent.standby or _has_relative_folder():
            return
        with inheritable_lock(repo.standby_dir / "start.lock", wait=True):
            if protocol.is_listening(repo.standby_dir):
                return
            with protocol.listen(repo.standby_dir) as listener:
                # -P: the working folder may be the vault, and nothing in a vault may be run.
                program = [sys.executable, "-P", "-m", "vaultsync.agent.standby"]
                subprocess.Popen(
                    [*program, repo.root, str(listener.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    pass_fds=[listener.fileno()],
                    start_new_session=True,
                )


def _has_relative_folder() -> bool:
    """Such a folder is another one for each caller."""
    return not all((os.environ.get(name) or "/").startswith(("/", "~")) for name in _FOLDERS)
