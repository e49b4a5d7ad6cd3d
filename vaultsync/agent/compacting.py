"""Compacts the index in a process of its own, which takes neither the agent's memory nor its
interpreter from those who wait for an answer."""

import subprocess
import sys
import threading

from vaultsync.errors import VaultError
from vaultsync.vault import Vault


def compact_if_due(vault: Vault, stop: threading.Event) -> bool:
    if not vault.keep_compact():
        return True
    # -P: the working folder may be the vault, and nothing in a vault may be run.
    program = ["nice", sys.executable, "-P", "-m", "vaultsync"]
    command = [*program, "-C", str(vault.root), "compact", "--index-only"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE) as process:
        while True:
            try:
                errors = process.communicate(timeout=0.2)[1]
                break
            except subprocess.TimeoutExpired:
                if stop.is_set():
                    process.terminate()
                    return True
    if process.returncode and not stop.is_set():
        said = errors.decode(errors="replace").strip().splitlines() or ["it was killed."]
        raise VaultError(f"{said[-1].removeprefix('Error: ')} `vaultsync compact` tries again.")
    vault.refresh()
    return True
