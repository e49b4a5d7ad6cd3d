"""Puts a vault's units into the user's systemd, brings them up to date, or takes them out."""

import getpass
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from string import Template

from platformdirs import user_config_path

from vaultsync.disk.state_files import write_state
from vaultsync.errors import VaultError
from vaultsync.install.services import (
    Installation,
    ServiceManager,
    common_advice,
    service_command,
    service_environment,
    unit_prefix,
    units_to_change,
    write_units,
)
from vaultsync.jobs.schedule import JOBS
from vaultsync.jobs.scheduler import Timers, recorded_timers, timers_file
from vaultsync.resources import shipped
from vaultsync.session.call import Call

_SIGNATURE = (
    "# Written by `vaultsync install systemd`. To change it, use `systemctl --user edit`.\n"
)
_DAEMONS = {"agent": "on-failure", "bot": "on-abnormal", "app": "on-failure"}
"""Says when each is restarted. The bot exits if another program reads its messages, and each new
start could take some of them."""
_SYSTEMCTL = ServiceManager(
    ["systemctl", "--user"],
    if_missing="`vaultsync agent --jobs` runs the same schedule, "
    "and on a Mac `vaultsync install launchd` keeps that running.",
    if_failed="It needs a login of this user's own, such as by ssh and not by su. "
    "Without systemd, use `vaultsync agent --jobs`.",
)
_LINGERING = Path("/var/lib/systemd/linger")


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
    written, removed = units_to_change(folder, units, present)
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
            _SYSTEMCTL.require(arguments)
        write_units(folder, {unit: units[unit] for unit in written}, removed)
        for arguments in after:
            _SYSTEMCTL.require(arguments)
        if units:
            timers = Timers(prefix, str(repo.root), call.now.timestamp(), calendars, False)
            write_state(timers_file(repo), asdict(timers))
        else:
            timers_file(repo).unlink(missing_ok=True)
    commands = [*map(_SYSTEMCTL.shown, before + after)]
    advice = _advice(call, bot, app) if units else []
    return Installation(dry_run, folder, units, written, removed, commands, advice)


def _our_units(folder: Path, prefixes: set[str]) -> dict[str, str]:
    texts = {}
    for file in sorted(file for name in prefixes for file in folder.glob(f"{name}-*")):
        # Another vault's name may start with this one's, but then more than a job follows.
        if file.is_file() and file.stem.rpartition("-")[0] in prefixes:
            texts[file.name] = file.read_text("utf-8", "replace")
    return {unit: text for unit, text in texts.items() if text.startswith(_SIGNATURE)}


def _advice(call: Call, bot: bool, app: bool) -> list[str]:
    advice = common_advice(call, bot, app)
    with suppress(OSError, KeyError):
        if not (_LINGERING / getpass.getuser()).exists():
            advice.append("Run `loginctl enable-linger`, or it all stops when you log out.")
    return advice


def _unit_texts(root: Path, calendars: Mapping[str, list[str]]) -> dict[str, str]:
    """Returns each unit's text by file name. `calendars` has each job's `OnCalendar=` values."""
    variables = (_quoted(f"{name}={value}") for name, value in service_environment().items())
    common = _template("common.conf").substitute(environment=" ".join(variables))
    shared = {"vault": _escape(str(root)).replace("\\", "/"), "common": common.rstrip()}
    prefix, units = unit_prefix(root), {}

    def add(template: str, name: str, **values: str) -> None:
        text = _template(template).substitute(shared, name=name, **values)
        units[f"{prefix}-{name}{Path(template).suffix}"] = _SIGNATURE + text

    for name, restart in _DAEMONS.items():
        add("daemon.service", name, command=_command(root, name), restart=restart)
    for name, values in calendars.items():
        command = _command(root, "run", name, "--if-due")
        add("job.service", name, command=command, pause=f"{JOBS[name].retry_minutes}min")
        add("job.timer", name, calendars="\n".join(f"OnCalendar={value}" for value in values))
    return units


def _template(name: str) -> Template:
    return Template((shipped("systemd") / name).read_text("utf-8"))


def _command(root: Path, *arguments: str) -> str:
    program, *words = service_command(root, *arguments)
    quoted = (_quoted(word).replace("$", "$$") if "/" in word else word for word in words)
    return " ".join([_quoted(program), *quoted])


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", _escape(text)) + '"'


def _escape(text: str) -> str:
    if not text.isprintable():
        raise VaultError(
            f"systemd cannot be given {text!a}, which holds a line break or bytes that are not "
            "text. Rename that folder."
        )
    return text.replace("%", "%%")
