"""What systemd and launchd have in common: a vault's service names, commands and environment."""

import hashlib
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite
from vaultsync.session.call import Call
from vaultsync.settings.credentials import secrets_file
from vaultsync.settings.device import config_folder

# A service starts with next to no environment. These decide where things are found.
_PASSED_ON = ("PATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME")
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


def unit_prefix(root: Path) -> str:
    """Returns the start of the vault's unit names. The hash separates folders of one name."""
    words = "-".join(re.findall("[a-z0-9]+", root.name.lower()))[:30].strip("-") or "vault"
    return f"vaultsync-{words}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"


def service_command(root: Path, *arguments: str) -> list[str]:
    """-P keeps a file in the folder where a service starts from being taken for a module."""
    # Whatever a service prints is kept in a log, and the app's link holds its token.
    hidden = ["--no-link"] * (arguments == ("app",))
    return [sys.executable, "-P", "-m", "vaultsync", "-C", str(root), *arguments, *hidden]


def service_environment() -> dict[str, str]:
    """With VAULTSYNC_SERVICE, the process takes the rest of its environment from secrets.env."""
    return {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)} | {
        "VAULTSYNC_CONFIG_DIR": str(config_folder()),
        "VAULTSYNC_ACTOR": "timer",
        "VAULTSYNC_SERVICE": "1",
    }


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
