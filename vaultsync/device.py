"""This device's own settings. They are never synced, so no remote can change them."""

from dataclasses import dataclass, replace
from pathlib import Path

from platformdirs import user_config_path

from vaultsync.errors import Problem, os_errors_explained
from vaultsync.schema import fields_of, filled, number, setting, switch

_DAY = 86_400


@dataclass(frozen=True)
class AgentSettings:
    polling: bool = setting(False, switch)
    settle_seconds: float = setting(3.0, number(0, 3600))
    sync_seconds: float = setting(60.0, number(1, _DAY))
    rescan_seconds: float = setting(1800.0, number(1, _DAY))


@dataclass(frozen=True)
class Device:
    agent: AgentSettings = AgentSettings()
    warnings: tuple[Problem, ...] = ()


def config_folder() -> Path:
    return user_config_path("vaultsync")


def load_device() -> Device:
    file = config_folder() / "config.yaml"
    with os_errors_explained():
        data = file.read_bytes() if file.exists() else b""
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    unknown: dict[str, Problem] = {}
    found = fields_of(data.decode(encoding, errors="replace"), str(file))
    device: Device = filled(Device(), found, str(file), unknown)
    return replace(device, warnings=tuple(unknown.values()))
