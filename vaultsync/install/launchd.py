"""Puts a vault's agent into a Mac's launchd, brings it up to date, or takes it out.

The agent runs the schedule itself. launchd's calendar knows no time zone and tries nothing again.
"""

import os
import plistlib
import time
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError, os_errors_explained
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
from vaultsync.privacy.audience import is_under
from vaultsync.session.call import Call

_SERVICES: dict[str, tuple[list[str], object]] = {
    "agent": (["agent", "--jobs"], True),
    # The bot exits if another program reads its messages, and each new start could take some.
    "bot": (["bot"], {"Crashed": True}),
    "app": (["app"], True),
}
"""The arguments of each, and when launchd starts it again."""
# macOS keeps a background program out of these, and has no way to ask the user.
_GUARDED = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")
_STOP_SECONDS = 120
# Just after a service has ended, launchd may refuse to load it with this exit code.
_INPUT_OUTPUT_ERROR = 5
_LAUNCHCTL = ServiceManager(
    ["launchctl"],
    if_missing="On Linux, use `vaultsync install systemd`.",
    if_failed="Allow it under Login Items in System Settings, then try again.",
)


def install(call: Call, *, bot: bool, app: bool, uninstall: bool, dry_run: bool) -> Installation:
    """The bot and the app start only when asked for, and then stay until `uninstall`."""
    root, folder = call.session.repo.root, Path.home() / "Library/LaunchAgents"
    record = call.session.repo.state_dir / "launchd.json"
    # A vault that was moved takes over the services of its old place.
    earlier = read_state(record, lambda stored: Path(stored["root"]), root, unreadable_ok=True)
    places = {root} if earlier.exists() else {root, earlier}
    present = _our_files(folder, places)
    is_asked = {"agent": True, "bot": bot, "app": app}
    wanted = [
        name
        for name in _SERVICES
        if is_asked[name] or any(_file_name(place, name) in present for place in places)
    ]
    units = {_file_name(root, name): _plist(root, name) for name in wanted if not uninstall}
    written, removed = units_to_change(folder, units, present)
    # A restart also takes in a new version of vaultsync, and new secrets.
    before = [["bootout", _target(unit)] for unit in present]
    after = [["enable", _target(unit)] for unit in units]
    after += [["bootstrap", _domain(), str(folder / unit)] for unit in units]
    if not dry_run:
        with os_errors_explained():
            if units:
                _require_login()
                _logs().mkdir(0o700, parents=True, exist_ok=True)
            for unit in present:
                _stop(unit)
            write_units(folder, {unit: units[unit] for unit in written}, removed)
            if units:
                write_state(record, {"root": str(root)})
            else:
                record.unlink(missing_ok=True)
        for arguments in after:
            _LAUNCHCTL.require(arguments, retry_on=_INPUT_OUTPUT_ERROR)
    commands = [*map(_LAUNCHCTL.shown, before + after)]
    advice = _advice(call, "bot" in wanted, "app" in wanted) if units else []
    return Installation(dry_run, folder, units, written, removed, commands, advice)


def _file_name(root: Path, name: str) -> str:
    return f"{unit_prefix(root)}-{name}.plist"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _target(unit: str) -> str:
    return f"{_domain()}/{unit.removesuffix('.plist')}"


def _logs() -> Path:
    return Path.home() / "Library/Logs/vaultsync"


def _our_files(folder: Path, places: set[Path]) -> dict[str, str]:
    """Another program may have saved one again, as a binary plist."""
    texts = {}
    for unit in sorted(_file_name(place, name) for place in places for name in _SERVICES):
        with suppress(OSError, ValueError, LookupError, TypeError, ExpatError):
            data = (folder / unit).read_bytes()
            if "VAULTSYNC_SERVICE" in plistlib.loads(data)["EnvironmentVariables"]:
                texts[unit] = data.decode(errors="replace")
    return texts


def _plist(root: Path, name: str) -> str:
    label, (arguments, keep_alive) = _file_name(root, name).removesuffix(".plist"), _SERVICES[name]
    log = str(_logs() / f"{label}.log")
    service = {
        "Label": label,
        "ProgramArguments": service_command(root, *arguments),
        "EnvironmentVariables": service_environment(),
        "RunAtLoad": True,
        "KeepAlive": keep_alive,
        "ThrottleInterval": 30,
        # A git command that is under way gets to finish.
        "ExitTimeOut": _STOP_SECONDS,
        # Hooks wait for the agent, so it must not be slowed down as background work is.
        "ProcessType": "Interactive",
        # The default of 256 open files is too few to sync many notes. A core dump would hold keys.
        "SoftResourceLimits": {"NumberOfFiles": 8192, "Core": 0},
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    try:
        return plistlib.dumps(service).decode()
    except ValueError:
        raise VaultError(
            f"launchd cannot be given {str(root)!a} or this PATH: one of them holds a control "
            "character or bytes that are not text. Rename that folder."
        ) from None


def _require_login() -> None:
    if _LAUNCHCTL.run(["print", _domain()]).returncode:
        raise VaultError(
            "launchd has no desktop session for this user, so nothing was changed. Log in at the "
            "Mac's screen, and run this there without sudo."
        )


def _stop(unit: str) -> None:
    """`bootout` fails for what is not loaded, and may return before the service has ended."""
    _LAUNCHCTL.run(["bootout", _target(unit)])
    deadline = time.monotonic() + _STOP_SECONDS + 10
    while not _LAUNCHCTL.run(["print", _target(unit)]).returncode:
        if time.monotonic() > deadline:
            raise VaultError(f"{_target(unit)} did not stop. Log out and in, then try again.")
        time.sleep(0.5)


def _advice(call: Call, bot: bool, app: bool) -> list[str]:
    root = str(call.session.repo.root)
    guarded = [
        f"macOS keeps background programs out of ~/{name}. Move the vault, for example to "
        "~/notes, or give Python Full Disk Access in System Settings."
        for name in _GUARDED
        if is_under(root, str(Path.home().resolve() / name))
    ]
    return [*guarded, f"The logs are in {_logs()}.", *common_advice(call, bot, app)]
