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
    FileChange,
    Setup,
    carry_out,
    own_file,
    saved_as_before,
    skill_in,
    text_in,
    vaultsync_command,
)
from vaultsync.install.json_edits import section, values_in, with_values
from vaultsync.resources import shipped

_NAME = "vaultsync"
_MANIFEST = "openclaw.plugin.json"
_INCLUDE = "$include"
# OpenClaw runs as a service and starts servers with few variables. These find our own files.
_PLACES = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")

_Values = dict[str, Any]


class _Config:
    """openclaw.json, and the files that it hands whole sections to."""

    def __init__(self, path: Path) -> None:
        self._read: dict[Path, tuple[bytes | None, str, _Values]] = {}
        self.path, self.values = path, self._values(path)

    def _values(self, path: Path) -> _Values:
        if path not in self._read:
            before, text = text_in(path)
            self._read[path] = before, text, values_in(path, text, strict=False)
        return self._read[path][2]

    def at(self, *keys: str, make: bool = False) -> _Values:
        """What lies under those keys. Unless it is to be made, nothing there is an empty object."""
        path, values = self._included(self.path, self.values)
        for key in keys:
            if not make and not isinstance(values.get(key), dict):
                return {}
            path, values = self._included(path, section(path, values, key))
        return values

    def _included(self, path: Path, values: _Values) -> tuple[Path, _Values]:
        seen = {path}
        while values.keys() == {_INCLUDE} and isinstance(values[_INCLUDE], str):
            file = Path(os.path.normpath(path.parent / values[_INCLUDE]))
            if file in seen or not file.is_file():
                cause = "includes it in turn" if file in seen else "is not there"
                raise VaultError(f"{path} includes {file}, which {cause}. Mend it, and try again.")
            seen.add(file)
            path, values = file, self._values(file)
        return path, values

    def remove(self, *keys: str) -> None:
        """Also the objects that held nothing else."""
        if self.at(*keys[:-1]).pop(keys[-1], None) is not None:
            for end in range(len(keys) - 1, 0, -1):
                if (holder := self.at(*keys[: end - 1])).get(keys[end - 1]) == {}:
                    del holder[keys[end - 1]]

    def changes(self) -> Iterator[FileChange]:
        for path, (before, text, values) in self._read.items():
            if values != values_in(path, text, strict=False):
                edited = with_values(text, values)
                is_spent = path == self.path and edited.strip() == "{}" and not path.is_symlink()
                yield saved_as_before(path, before, None if is_spent else edited)


def install(
    root: Path, *, room: str | None, audience: str, uninstall: bool, dry_run: bool
) -> Setup:
    """One OpenClaw has one vault: installing another takes the place of the first."""
    folder, path = _places()
    config, plugin = _Config(path), folder / "extensions" / _NAME
    advice = ["Run `openclaw gateway restart`, so that it reads its plugins anew."]
    if uninstall:
        _take_out(config)
        # In this order, the settings never name a plugin that is not there.
        changes = [*config.changes(), *_plugin_files(plugin, None)]
    else:
        if audience == "owner" and config.at("channels"):
            raise VaultError(
                "One MCP server answers every chat of this OpenClaw, so it cannot be the owner's. "
                "Leave out `--audience owner`: the plugin's own tools already reach private "
                "memory in your own chats."
            )
        _put_in(config, root, [*([f"--room={room}"] if room else []), f"--audience={audience}"])
        changes = [*_plugin_files(plugin, _tools(root)), *config.changes()]
        advice += _advice(config, root)
    return carry_out([*changes, skill_in(folder / "skills", uninstall)], dry_run, advice)


def _places() -> tuple[Path, Path]:
    """The state folder and openclaw.json, found as OpenClaw finds them."""

    def given(name: str) -> Path | None:
        value = os.environ.get(f"OPENCLAW_{name}", "").strip()
        return Path(value).expanduser().absolute() if value else None

    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    folder = given("STATE_DIR") or (given("HOME") or Path.home()) / name
    return folder, given("CONFIG_PATH") or folder / "openclaw.json"


def _put_in(config: _Config, root: Path, fixed: list[str]) -> None:
    places = {name: _literal(os.environ[name]) for name in _PLACES if os.environ.get(name)}
    program, *arguments = map(_literal, vaultsync_command(root, "mcp", *fixed))
    server = config.at("mcp", "servers", _NAME, make=True)
    if "url" in server:
        server.clear()
    server.update(command=program, args=arguments)

    entry = ("plugins", "entries", _NAME)
    config.at(*entry, make=True)["enabled"] = True
    config.at(*entry, "hooks", make=True)["allowConversationAccess"] = True
    hook = [_literal(part) for part in vaultsync_command(root, "hook", "openclaw")]
    config.at(*entry, "config", make=True)["command"] = hook
    if places:
        config.at("mcp", "servers", _NAME, "env", make=True).update(places)
        config.at(*entry, "config", "env", make=True).update(places)
    # With no list every plugin may load, so to start one would shut the others out.
    allowed = config.at("plugins").get("allow")
    if allowed and isinstance(allowed, list) and _NAME not in allowed:
        allowed.append(_NAME)


def _take_out(config: _Config) -> None:
    config.remove("mcp", "servers", _NAME)
    config.remove("plugins", "entries", _NAME)
    allowed = config.at("plugins").get("allow")
    # To empty the list would let every plugin in.
    if isinstance(allowed, list) and (others := [it for it in allowed if it != _NAME]):
        allowed[:] = others


def _literal(text: str) -> str:
    """OpenClaw would put a variable's value in the place of ${NAME}."""
    return re.sub(r"\$\{[A-Z_][A-Z0-9_]*\}", r"$\g<0>", text)


def _tools(root: Path) -> list[_Values]:
    """Asked as the plugin will ask, which shows too that its command works."""
    event = json.dumps({"event": "tools", "session": "install"})
    hook = vaultsync_command(root, "hook", "openclaw")
    done = subprocess.run(hook, input=event, capture_output=True, text=True, check=False)
    try:
        return list(json.loads(done.stdout)["tools"])
    except (ValueError, KeyError):
        cause = (done.stdout or done.stderr).strip().rpartition("\n")[2]
        raise VaultError(
            f"OpenClaw could not call vaultsync with {hook[0]}: {cause} "
            "Install vaultsync for that Python, and try again."
        ) from None


def _plugin_files(folder: Path, tools: list[_Values] | None) -> list[FileChange]:
    """OpenClaw takes only the tools that a manifest names, so they are written down here."""
    files = {it.name: it.read_bytes() for it in sorted(shipped("hooks").glob("openclaw/*.js*"))}
    names = [f"{_NAME}_{tool['name']}" for tool in tools or ()]
    manifest = json.loads(files.pop(_MANIFEST)) | {
        "contracts": {"tools": names},
        "toolMetadata": {name: {"profiles": ["coding", "messaging"]} for name in names},
    }
    for name, value in (("tools.json", tools), (_MANIFEST, manifest)):
        files[name] = f"{json.dumps(value, indent=2)}\n".encode()
    return [own_file(folder / name, None if tools is None else it) for name, it in files.items()]


def _advice(config: _Config, root: Path) -> Iterator[str]:
    yield "Keep `vaultsync agent` running: without it each message waits for the index."
    plugins = config.at("plugins")
    if plugins.get("enabled") is False or _NAME in (plugins.get("deny") or ()):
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
