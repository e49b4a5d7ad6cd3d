"""Puts a vault's units into the user's systemd, brings them up to date, or takes them out."""

import getpass
import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from platformdirs import user_config_path

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.state_files import write_state
from vaultsync.errors import VaultError
from vaultsync.jobs.schedule import JOBS
from vaultsync.jobs.scheduler import Timers, recorded_timers, timers_file
from vaultsync.resources import shipped
from vaultsync.session.call import Call
from vaultsync.settings.credentials import secrets_file
from vaultsync.settings.device import config_folder

_SIGNATURE = (
    "# Written by `vaultsync install systemd`. To change it, use `systemctl --user edit`.\n"
)
_DAEMONS = {"agent": "on-failure", "bot": "on-abnormal", "app": "on-failure"}
"""Says when each is restarted. The bot exits if another program reads its messages, and each new
start could take some of them."""
# The user manager starts with next to no environment. These decide where things are found.
_PASSED_ON = ("PATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME")
_TIMEOUT_SECONDS = 180
_LINGERING = Path("/var/lib/systemd/linger")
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


def install(call: Call, *, bot: bool, app: bool, uninstall: bool, dry_run: bool) -> Installation:
    """The bot and the app start only when asked for: one could take another program's messages,
    and the other opens a port."""
    repo, folder = call.session.repo, user_config_path("systemd") / "user"
    prefix, earlier = unit_prefix(repo.root), recorded_timers(repo)
    calendars = {name: job.systemd_calendars(call.settings) for name, job in JOBS.items()}
    calendars = {name: values for name, values in calendars.items() if values}
    units = {} if uninstall else _unit_texts(repo.root, calendars)
    # A vault that was moved takes over the units of its old place.
    old_prefixes = {earlier.name} if earlier and not Path(earlier.root).exists() else set()
    present = _our_units(folder, {prefix, *old_prefixes})
    written = [unit for unit, text in units.items() if present.get(unit) != text]
    for unit in written:
        if unit not in present and os.path.lexists(folder / unit):
            raise VaultError(f"{folder / unit} was not written by vaultsync. Move it away first.")
    removed = [unit for unit in present if unit not in units]
    daemons = [f"{prefix}-{name}.service" for name in _DAEMONS]
    is_wanted = {"agent": True, "bot": bot, "app": app}
    started = [f"{prefix}-{name}.service" for name in _DAEMONS if is_wanted[name]]
    started += [unit for unit in units if unit.endswith(".timer")]
    before = [["disable", "--now", *removed]] if removed else []
    # A restart also takes in a new version of vaultsync, and new secrets.
    running = [["try-restart", *daemons], ["enable", "--now", *started]] if units else []
    after = [["daemon-reload"], *running] if units or removed else []
    if not dry_run:
        # show-environment comes first, so that a machine with no systemd is left as it was.
        for arguments in [["show-environment"], *before] if after else []:
            _systemctl(arguments)
        _write_units(folder, {unit: units[unit] for unit in written}, removed)
        for arguments in after:
            _systemctl(arguments)
        if units:
            timers = Timers(prefix, str(repo.root), call.now.timestamp(), calendars)
            write_state(timers_file(repo), asdict(timers))
        else:
            timers_file(repo).unlink(missing_ok=True)
    commands = [shlex.join(["systemctl", "--user", *words]) for words in before + after]
    advice = _advice(call, bot, app) if units else []
    return Installation(dry_run, folder, units, written, removed, commands, advice)


def _our_units(folder: Path, prefixes: set[str]) -> dict[str, str]:
    texts = {}
    for file in sorted(file for name in prefixes for file in folder.glob(f"{name}-*")):
        # Another vault's name may start with this one's, but then more than a job follows.
        if file.is_file() and file.stem.rpartition("-")[0] in prefixes:
            texts[file.name] = file.read_text("utf-8", "replace")
    return {unit: text for unit, text in texts.items() if text.startswith(_SIGNATURE)}


def _write_units(folder: Path, written: dict[str, str], removed: list[str]) -> None:
    for unit in removed:
        (folder / unit).unlink(missing_ok=True)
    if not written:
        return
    folder.mkdir(parents=True, exist_ok=True)
    for unit, text in written.items():
        overwrite(folder / unit, text.encode())
    secrets_file().parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        secrets_file().touch(0o600, exist_ok=False)
        secrets_file().write_text(_SECRETS, "utf-8")


def _systemctl(arguments: list[str]) -> None:
    command = ["systemctl", "--user", *arguments]
    try:
        process = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except FileNotFoundError:
        raise VaultError(
            "This machine has no systemctl. `vaultsync agent --jobs` runs the same schedule."
        ) from None
    except subprocess.TimeoutExpired:
        raise VaultError(f"`{shlex.join(command[:3])}` did not end. Try again.") from None
    if process.returncode:
        stderr = " ".join(process.stderr.decode(errors="replace").split()).rstrip(".")
        raise VaultError(
            f"`{shlex.join(command[:3])}` failed: {stderr}. It needs a login of this user's own, "
            "such as by ssh and not by su. Without systemd, use `vaultsync agent --jobs`."
        )


def _advice(call: Call, bot: bool, app: bool) -> list[str]:
    advice = [f"Tokens go in {secrets_file()}."]
    with suppress(OSError, KeyError):
        if not (_LINGERING / getpass.getuser()).exists():
            advice.append("Run `loginctl enable-linger`, or it all stops when you log out.")
    if not call.settings.timezone:
        advice.append("No `timezone` is set in vaultsync.yaml, so the times are this machine's.")
    link = "`vaultsync app --link` prints the app's login link."
    advice.append(link if app else "Add --app to start the web app too.")
    return advice if bot else [*advice, "Add --bot to start the Telegram bot too."]


def unit_prefix(root: Path) -> str:
    """Returns the start of the vault's unit names. The hash separates folders of one name."""
    words = "-".join(re.findall("[a-z0-9]+", root.name.lower()))[:30].strip("-") or "vault"
    return f"vaultsync-{words}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"


def _unit_texts(root: Path, calendars: Mapping[str, list[str]]) -> dict[str, str]:
    """Returns each unit's text by file name. `calendars` has each job's `OnCalendar=` values."""
    environment = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    environment |= {"VAULTSYNC_CONFIG_DIR": str(config_folder()), "VAULTSYNC_ACTOR": "timer"}
    common = _template("common.conf").substitute(
        environment=" ".join(_quoted(f"{name}={value}") for name, value in environment.items()),
        # This setting takes a pattern, and no quotes.
        secrets=re.sub(r"[*?\[\\]", r"\\\\\g<0>", _escape(str(secrets_file()))),
    )
    shared = {"vault": _escape(str(root)).replace("\\", "/"), "common": common.rstrip()}
    prefix, units = unit_prefix(root), {}

    def add(template: str, name: str, **values: str) -> None:
        text = _template(template).substitute(shared, name=name, **values)
        units[f"{prefix}-{name}{Path(template).suffix}"] = _SIGNATURE + text

    for name, restart in _DAEMONS.items():
        # Whatever a unit prints is kept in the journal, and the app's link holds its token.
        command = _command(root, name, *["--no-link"] * (name == "app"))
        add("daemon.service", name, command=command, restart=restart)
    for name, values in calendars.items():
        command = _command(root, "run", name, "--if-due")
        add("job.service", name, command=command, pause=f"{JOBS[name].retry_minutes}min")
        add("job.timer", name, calendars="\n".join(f"OnCalendar={value}" for value in values))
    return units


def _template(name: str) -> Template:
    return Template((shipped("systemd") / name).read_text("utf-8"))


def _command(root: Path, *arguments: str) -> str:
    """-P keeps a file in the home folder, where a unit starts, from being taken for a module."""
    vault = _quoted(str(root)).replace("$", "$$")
    return " ".join([_quoted(sys.executable), "-P -m vaultsync -C", vault, *arguments])


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", _escape(text)) + '"'


def _escape(text: str) -> str:
    if not text.isprintable():
        raise VaultError(
            f"systemd cannot be given {text!a}, which holds a line break or bytes that are not "
            "text. Rename that folder."
        )
    return text.replace("%", "%%")
