"""Sets a vault up in OpenClaw: the plugin, the MCP server and the skill."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vaultsync.errors import VaultError
from vaultsync.install.host_files import (
    KEEP_AGENT_RUNNING,
    NAME,
    HostFile,
    InstallPlan,
    JsonFile,
    audience_options,
    host_file,
    own_file,
    set_mcp_server,
    skill_file,
)
from vaultsync.resources import shipped, vaultsync_command
from vaultsync.session.call import Call

_MANIFEST = "openclaw.plugin.json"
_INCLUDE = "$include"
# OpenClaw runs as a service and starts servers with few variables. These locate our files.
_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")

_Values = dict[str, Any]


class _Config(JsonFile):
    """openclaw.json, and the files that it includes as whole sections."""

    def __init__(self, path: Path) -> None:
        super().__init__(host_file(path), strict=False)
        self._files: dict[Path, JsonFile] = {path: self}

    def _resolved(self, path: Path, values: _Values) -> tuple[Path, _Values]:
        seen = {path}
        while values.keys() == {_INCLUDE} and isinstance(values[_INCLUDE], str):
            file = Path(os.path.normpath(path.parent / values[_INCLUDE]))
            if file in seen or not file.is_file():
                cause = "includes it in turn" if file in seen else "is not there"
                raise VaultError(f"{path} includes {file}, which {cause}. Mend it, and try again.")
            seen.add(file)
            if file not in self._files:
                self._files[file] = JsonFile(host_file(file), strict=False)
            path, values = file, self._files[file].values
        return path, values

    def all_edited(self) -> list[HostFile]:
        return [file.edited(remove_if_empty=file is self) for file in self._files.values()]


def plan(call: Call, uninstall: bool) -> InstallPlan:
    """One OpenClaw has one vault: installing another replaces the first."""
    root, (folder, path) = call.session.repo.root, locate()
    config, plugin = _Config(path), folder / "extensions" / NAME
    advice = ["Run `openclaw gateway restart`, so that it reads its plugins anew."]
    if uninstall:
        _remove_vault(config)
        # In this order, the settings never name a plugin that is not there.
        files = [*config.all_edited(), *_plugin_files(plugin, None)]
    else:
        if call.audience.is_owner and config.at("channels"):
            raise VaultError(
                "One MCP server answers every chat of this OpenClaw, so it cannot be the owner's. "
                "Leave out `--audience owner`: the plugin's own tools already reach private "
                "memory in your own chats."
            )
        _add_vault(config, root, audience_options(call))
        files = [*_plugin_files(plugin, _tools(root)), *config.all_edited()]
        advice += _advice(config, root)
    return InstallPlan([*files, skill_file(folder / "skills", uninstall)], advice)


def locate() -> tuple[Path, Path]:
    """Finds the state folder and openclaw.json as OpenClaw does."""

    def path_from(name: str) -> Path | None:
        value = os.environ.get(f"OPENCLAW_{name}", "").strip()
        return Path(value).expanduser().absolute() if value else None

    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    folder = path_from("STATE_DIR") or (path_from("HOME") or Path.home()) / name
    return folder, path_from("CONFIG_PATH") or folder / "openclaw.json"


def _add_vault(config: _Config, root: Path, options: list[str]) -> None:
    variables = {
        name: _escape(os.environ[name]) for name in _FOLDER_VARIABLES if os.environ.get(name)
    }
    server = [_escape(part) for part in vaultsync_command(root, "mcp", *options)]
    set_mcp_server(config.at("mcp", "servers", NAME, make=True), server)

    entry = ("plugins", "entries", NAME)
    config.at(*entry, make=True)["enabled"] = True
    config.at(*entry, "hooks", make=True)["allowConversationAccess"] = True
    hook = [_escape(part) for part in vaultsync_command(root, "hook", "openclaw")]
    config.at(*entry, "config", make=True)["command"] = hook
    if variables:
        config.at("mcp", "servers", NAME, "env", make=True).update(variables)
        config.at(*entry, "config", "env", make=True).update(variables)
    # With no list every plugin may load, so to start one would shut the others out.
    allowed = config.at("plugins").get("allow")
    if allowed and isinstance(allowed, list) and NAME not in allowed:
        allowed.append(NAME)


def _remove_vault(config: _Config) -> None:
    config.remove("mcp", "servers", NAME)
    config.remove("plugins", "entries", NAME)
    allowed = config.at("plugins").get("allow")
    # To empty the list would let every plugin in.
    if isinstance(allowed, list) and (others := [name for name in allowed if name != NAME]):
        allowed[:] = others


def _escape(text: str) -> str:
    """OpenClaw would put a variable's value in the place of ${NAME}."""
    return re.sub(r"\$\{[A-Z_][A-Z0-9_]*\}", r"$\g<0>", text)


def _tools(root: Path) -> list[_Values]:
    """Asks for the tools as the plugin will, which also proves that the command works."""
    event = json.dumps({"event": "tools", "session": "install"})
    hook = vaultsync_command(root, "hook", "openclaw")
    process = subprocess.run(hook, input=event, capture_output=True, text=True, check=False)
    try:
        return list(json.loads(process.stdout)["tools"])
    except (ValueError, KeyError):
        cause = (process.stdout or process.stderr).strip().rpartition("\n")[2]
        raise VaultError(
            f"OpenClaw could not call vaultsync with {hook[0]}: {cause} "
            "Install vaultsync for that Python, and try again."
        ) from None


def _plugin_files(folder: Path, tools: list[_Values] | None) -> list[HostFile]:
    """OpenClaw takes only the tools that a manifest names, so they are written down here."""
    files = {
        file.name: file.read_bytes() for file in sorted(shipped("hooks").glob("openclaw/*.js*"))
    }
    names = [f"{NAME}_{tool['name']}" for tool in tools or ()]
    manifest = json.loads(files.pop(_MANIFEST)) | {
        "contracts": {"tools": names},
        "toolMetadata": {name: {"profiles": ["coding", "messaging"]} for name in names},
    }
    for name, value in (("tools.json", tools), (_MANIFEST, manifest)):
        files[name] = f"{json.dumps(value, indent=2)}\n".encode()
    return [
        own_file(folder / name, None if tools is None else data) for name, data in files.items()
    ]


def _advice(config: _Config, root: Path) -> Iterator[str]:
    yield KEEP_AGENT_RUNNING
    plugins = config.at("plugins")
    if plugins.get("enabled") is False or NAME in (plugins.get("deny") or ()):
        yield "`plugins.enabled` or `plugins.deny` keeps the plugin from loading. Change that."
    elif _INCLUDE in plugins or _INCLUDE in config.at():
        yield "If an included file has `plugins.allow`, add vaultsync to that list."
    if not config.at("channels"):
        return
    if not config.at("commands").get("ownerAllowFrom"):
        yield (
            "OpenClaw does not know which sender you are, so your chats get no private memory. "
            'Set `commands.ownerAllowFrom`, such as ["telegram:123456789"].'
        )
    if (root / "AGENTS.md").exists():
        yield (
            "If this vault is OpenClaw's workspace, OpenClaw itself shows USER.md to groups, and "
            "its own file tools read every note. Give groups an agent with another workspace."
        )
