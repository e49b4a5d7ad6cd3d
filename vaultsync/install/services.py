"""What systemd and launchd have in common: service names and environment, files and calls."""

import hashlib
import os
import re
import shlex
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite
from vaultsync.errors import VaultError
from vaultsync.resources import vaultsync_command
from vaultsync.session.call import Call
from vaultsync.settings.credentials import secrets_file
from vaultsync.settings.device import config_folder

# A service starts with next to no environment. These decide where things are found.
_PASSED_ON = ("PATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME")
# This is longer than a service is given to stop.
_TIMEOUT_SECONDS = 180
_TRIES = 5
_SECRETS = "# Tokens and passwords for vaultsync, one NAME=value to a line.\n#TELEGRAM_BOT_TOKEN=\n"


@dataclass(frozen=True)
class Installation:
    """`units` has the text of each file in `folder`, and `written` names those that are new or
    changed. In a dry run, nothing was written, `removed` or run."""

    dry_run: bool
    folder: Path
    units: dict[str, str]
    written: list[str]
    removed: list[str]
    commands: list[str]
    advice: list[str]


@dataclass(frozen=True)
class ServiceManager:
    """systemctl or launchctl, with the remedies for when it is missing and for when it fails."""

    program: list[str]
    if_missing: str
    if_failed: str

    def shown(self, arguments: list[str]) -> str:
        return shlex.join([*self.program, *arguments])

    def run(self, arguments: list[str]) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                [*self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except FileNotFoundError:
            raise VaultError(f"This machine has no {self.program[0]}. {self.if_missing}") from None
        except subprocess.TimeoutExpired:
            raise VaultError(f"`{self.shown(arguments[:1])}` did not end. Try again.") from None

    def require(self, arguments: list[str], retry_on: int | None = None) -> None:
        """Raises if it fails. After the exit code `retry_on`, it first tries a few times more."""
        for attempt in range(_TRIES):
            time.sleep(attempt / 2)
            if (process := self.run(arguments)).returncode != retry_on:
                break
        if process.returncode:
            stderr = " ".join(process.stderr.decode(errors="replace").split()).rstrip(".")
            raise VaultError(f"`{self.shown(arguments[:1])}` failed: {stderr}. {self.if_failed}")


def unit_prefix(root: Path) -> str:
    """Returns the start of the vault's unit names. The hash separates folders of one name."""
    words = "-".join(re.findall("[a-z0-9]+", root.name.lower()))[:30].strip("-") or "vault"
    return f"vaultsync-{words}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"


def service_command(root: Path, *arguments: str) -> list[str]:
    """Whatever a service prints is kept in a log, and the app's link holds its token."""
    return vaultsync_command(root, *arguments, *["--no-link"] * (arguments == ("app",)))


def service_environment() -> dict[str, str]:
    """With VAULTSYNC_SERVICE, the process takes the rest of its environment from secrets.env."""
    return {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)} | {
        "VAULTSYNC_CONFIG_DIR": str(config_folder()),
        "VAULTSYNC_ACTOR": "timer",
        "VAULTSYNC_SERVICE": "1",
    }


def units_to_change(
    folder: Path, units: dict[str, str], present: dict[str, str]
) -> tuple[list[str], list[str]]:
    """Returns the units to write and those to remove. `present` are ours in the folder now."""
    written = [unit for unit, text in units.items() if present.get(unit) != text]
    for unit in written:
        if unit not in present and os.path.lexists(folder / unit):
            raise VaultError(f"{folder / unit} was not written by vaultsync. Move it away first.")
    return written, [unit for unit in present if unit not in units]


def write_units(folder: Path, written: dict[str, str], removed: list[str]) -> None:
    for unit in removed:
        (folder / unit).unlink(missing_ok=True)
    if not written:
        return
    for unit, text in written.items():
        # launchd refuses a file that others may write.
        overwrite(folder / unit, text.encode(), mode=0o644)
    secrets_file().parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        secrets_file().touch(0o600, exist_ok=False)
        secrets_file().write_text(_SECRETS, "utf-8")


def common_advice(call: Call, bot: bool, app: bool) -> list[str]:
    advice = [f"Tokens go in {secrets_file()}."]
    if not call.settings.timezone:
        advice.append("No `timezone` is set in vaultsync.yaml, so the times are this machine's.")
    link = "`vaultsync app --link` prints the app's login link."
    advice.append(link if app else "Add --app to start the web app too.")
    return advice if bot else [*advice, "Add --bot to start the Telegram bot too."]
