"""The text of a vault's systemd user units, from the templates in systemd/."""

import hashlib
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from string import Template

from vaultsync.errors import VaultError
from vaultsync.jobs.timing import pause_minutes
from vaultsync.resources import shipped
from vaultsync.settings.credentials import secrets_file
from vaultsync.settings.device import config_folder

SIGNATURE = "# Written by `vaultsync install systemd`. To change it, use `systemctl --user edit`.\n"
DAEMONS = {"agent": "on-failure", "bot": "on-abnormal", "app": "on-failure"}
"""When each is restarted. The bot exits if another program reads its messages, and each new start
could take some of them."""
# The user manager starts with next to no environment. These decide where things are found.
_PASSED_ON = ("PATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME")


def name_for(root: Path) -> str:
    """Two vaults with one folder name differ in the hash."""
    words = "-".join(re.findall("[a-z0-9]+", root.name.lower()))[:30].strip("-") or "vault"
    return f"vaultsync-{words}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"


def units_for(root: Path, calendars: Mapping[str, list[str]]) -> dict[str, str]:
    """By file name. `calendars` has the `OnCalendar=` values of each job that is switched on."""
    environment = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    environment |= {"VAULTSYNC_CONFIG_DIR": str(config_folder()), "VAULTSYNC_ACTOR": "timer"}
    common = _template("common.conf").substitute(
        environment=" ".join(_quoted(f"{name}={value}") for name, value in environment.items()),
        # This setting takes a pattern, and no quotes.
        secrets=re.sub(r"[*?\[\\]", r"\\\\\g<0>", _literal(str(secrets_file()))),
    )
    shared = {"vault": _literal(str(root)).replace("\\", "/"), "common": common.rstrip()}
    prefix, units = name_for(root), {}

    def add(template: str, name: str, **values: str) -> None:
        text = _template(template).substitute(shared, name=name, **values)
        units[f"{prefix}-{name}{Path(template).suffix}"] = SIGNATURE + text

    for name, restart in DAEMONS.items():
        # Whatever a unit prints is kept in the journal, and the app's link holds its token.
        command = _command(root, name, *["--no-link"] * (name == "app"))
        add("daemon.service", name, command=command, restart=restart)
    for name, values in calendars.items():
        command = _command(root, "run", name, "--if-due")
        add("job.service", name, command=command, pause=f"{pause_minutes(name)}min")
        add("job.timer", name, calendars="\n".join(f"OnCalendar={it}" for it in values))
    return units


def _template(name: str) -> Template:
    return Template((shipped("systemd") / name).read_text("utf-8"))


def _command(root: Path, *arguments: str) -> str:
    """-P keeps a file in the home folder, where a unit starts, from being taken for a module."""
    vault = _quoted(str(root)).replace("$", "$$")
    return " ".join([_quoted(sys.executable), "-P -m vaultsync -C", vault, *arguments])


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", _literal(text)) + '"'


def _literal(text: str) -> str:
    if not text.isprintable():
        raise VaultError(
            f"systemd cannot be given {text!a}, which holds a line break or bytes that are not "
            "text. Rename that folder."
        )
    return text.replace("%", "%%")
