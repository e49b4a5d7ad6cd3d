"""Sets a vault up in a coding assistant: its hooks, the MCP server and the skill."""

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from vaultsync.chat.coding_hosts import CODING_HOSTS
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
from vaultsync.install.json_edits import section
from vaultsync.install.leftovers import Leftovers
from vaultsync.install.toml_edits import with_table
from vaultsync.resources import shipped, vaultsync_command
from vaultsync.session.call import Call


@dataclass(frozen=True)
class HostLayout:
    """Where a host keeps its settings: in `folder` under the home folder, or in `subfolder` under
    the one that `variable` names, or in `.NAME` in a project. `hooks` and `servers` are files.

    Its timeouts count `units_per_second`, and `context_keys` go into each hook that gives memory.
    """

    title: str
    folder: str
    hooks: str
    servers: str
    variable: str = ""
    subfolder: str = ""
    has_comments: bool = False
    units_per_second: int = 1
    context_keys: Mapping[str, int] = field(default_factory=dict)
    advice: str = ""
    project_advice: str = ""


LAYOUTS = {
    "claude": HostLayout(
        *("Claude Code", ".claude", "settings.json", ".claude.json", "CLAUDE_CONFIG_DIR"),
        project_advice="Approve its server when Claude Code asks: it has this room and audience.",
    ),
    "codex": HostLayout(
        *("Codex", ".codex", "hooks.json", "config.toml", "CODEX_HOME"),
        # It counts a token as four bytes, and by default cuts what has more than 2,500.
        context_keys={"additionalContextLimit": 10_000},
        advice="Type /hooks in Codex and trust vaultsync's. Until then it skips them in silence.",
        project_advice="Trust the folder when Codex asks, or it reads none of this.",
    ),
    "gemini": HostLayout(
        *("Gemini CLI", ".gemini", "settings.json", "settings.json", "GEMINI_CLI_HOME", ".gemini"),
        has_comments=True,
        units_per_second=1000,
        advice="With `gemini -p`, add `--allowed-mcp-server-names vaultsync` to offer the tools.",
        project_advice="It holds only when Gemini CLI starts in that very folder, and trusts it.",
    ),
    "opencode": HostLayout(
        *("OpenCode", ".config/opencode", "plugins/vaultsync.js", "opencode.json"),
        *("XDG_CONFIG_HOME", "opencode"),
        has_comments=True,
    ),
    "cursor": HostLayout(
        *("Cursor", ".cursor", "", "mcp.json"),
        has_comments=True,
        advice="Cursor gets the tools only: no memory comes unasked, and its chats are not kept.",
    ),
}
# Codex starts a server with next to no environment, and these say where the keys and models are.
_CODEX_SERVER = {
    "env_vars": ["VAULTSYNC_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"],
    "startup_timeout_sec": 30,
}


@dataclass(frozen=True)
class _Commands:
    """`hook` is for a shell. Both are empty when ours are to be taken out."""

    hook: str = ""
    server: Sequence[str] = ()


def user_folder(host: str) -> Path:
    layout = LAYOUTS[host]
    if moved := os.environ.get(layout.variable):
        return Path(moved).expanduser().absolute() / layout.subfolder
    return Path.home() / layout.folder


def plan(
    call: Call, host: str, project: str | os.PathLike[str] | None, uninstall: bool
) -> InstallPlan:
    """One project, or the user, has one vault: installing another replaces the first."""
    if not (layout := LAYOUTS.get(host)):
        raise VaultError(f"There is no assistant {host!r}. Name one of {', '.join(LAYOUTS)}.")
    top = None if project is None else Path(project).expanduser().absolute()
    if top and not top.is_dir():
        raise VaultError(f"{top} is not a folder. Name the one that {layout.title} starts in.")
    folder = top / f".{host}" if top else user_folder(host)
    hooks, servers = _settings_paths(host, folder, top)
    commands = _Commands() if uninstall else _commands(call, host, top)
    leftovers, files = Leftovers(call.session.repo.state_dir), []
    if hooks and host == "opencode":
        files.append(own_file(hooks, None if uninstall else _plugin(commands.hook)))
    for path in dict.fromkeys([servers] if files or not hooks else [hooks, servers]):
        edit = partial(_edited, host, path == hooks, path == servers)
        new = edit(old := host_file(path), commands)
        if new != old and uninstall:
            new = replace(new, after=leftovers.restored(path, new.after))
        elif new != old and edit(old, _Commands()) == old:
            leftovers.remember(path, old.before, edit(new, _Commands()).after)
        files.append(new)
    files.append(skill_file(folder / "skills", uninstall))
    advice = [f"Start {layout.title} anew, so that it reads its settings."]
    if not uninstall:
        advice += [KEEP_AGENT_RUNNING * bool(hooks), layout.advice]
    if top and not uninstall:
        named = servers if host == "claude" else folder
        advice.append(f"{named} names paths of this machine, so do not commit it.")
        advice.append(layout.project_advice)
    return InstallPlan(files, [*filter(None, advice)], prepare=leftovers.save)


def _settings_paths(host: str, folder: Path, project: Path | None) -> tuple[Path | None, Path]:
    """Returns the file that holds the hooks, and the one that holds the MCP servers."""
    layout = LAYOUTS[host]
    hooks, servers = folder / layout.hooks, folder / layout.servers
    if project and layout.hooks:
        hooks = project / CODING_HOSTS[host].project_hooks
    if host == "claude" and (project or not os.environ.get(layout.variable)):
        servers = project / ".mcp.json" if project else Path.home() / layout.servers
    if host == "opencode" and not servers.exists() and servers.with_suffix(".jsonc").exists():
        servers = servers.with_suffix(".jsonc")
    return hooks if layout.hooks else None, servers


def _commands(call: Call, host: str, project: Path | None) -> _Commands:
    root, options = call.session.repo.root, audience_options(call)
    scope = [] if project else ["--scope=user"]
    # Cursor does not start a server in the project's folder.
    place = [f"--project={project}"] if project and host == "cursor" else []
    # Python exits with 2 if it cannot start, and to a host a 2 means "erase this prompt".
    hook = f"{shlex.join(vaultsync_command(root, 'hook', host, *options, *scope))} || true"
    return _Commands(hook, vaultsync_command(root, "mcp", *options, *place))


def _plugin(hook: str) -> bytes:
    source = (shipped("hooks") / "opencode" / "vaultsync.js").read_text("utf-8")
    return source.replace('COMMAND = ""', f"COMMAND = {json.dumps(hook)}", 1).encode()


def _edited(
    host: str, has_hooks: bool, has_servers: bool, file: HostFile, ours: _Commands
) -> HostFile:
    """Returns the file with these commands in the place of any of ours."""
    path, server = file.path, list(ours.server)
    if path.suffix == ".toml":
        text = with_table(path, file.text, "mcp_servers", NAME, partial(_codex_server, server))
        if text == file.text:
            return file
        return file.with_text(text if text or path.is_symlink() else None)
    settings = JsonFile(file, strict=not LAYOUTS[host].has_comments)
    if has_hooks:
        _set_hooks(settings, host, ours.hook)
    if has_servers:
        _set_server(settings, host, server)
    return settings.edited()


def _codex_server(command: list[str], entry: dict[str, Any]) -> dict[str, Any]:
    if not command:
        return {}
    set_mcp_server(entry, command)
    return entry | {key: value for key, value in _CODEX_SERVER.items() if key not in entry}


def _set_hooks(file: JsonFile, host: str, command: str) -> None:
    """Leaves one hook of ours on each event, or none if there is no `command`."""
    layout = LAYOUTS[host]
    for event, wanted in CODING_HOSTS[host].hooks.items():
        ours = _our_hooks(host, file.at("hooks").get(event))
        if not (command or ours):
            continue
        groups = section(file.path, file.at("hooks", make=True), event, list)
        if command and ours:
            # Its place, and a timeout that was changed by hand, are kept.
            ours.pop(0)[1]["command"] = command
        elif command:
            timeout = wanted.timeout * layout.units_per_second
            hook = {"type": "command", "command": command, "timeout": timeout}
            hook |= layout.context_keys if wanted.step in ("start", "prompt") else {}
            matcher = {"matcher": wanted.matcher} if wanted.matcher else {}
            groups.append({**matcher, "hooks": [hook]})
        for group, surplus in ours:
            group["hooks"][:] = [hook for hook in group["hooks"] if hook is not surplus]
            if not group["hooks"]:
                groups.remove(group)
        if not groups:
            file.remove("hooks", event)


def _our_hooks(host: str, groups: object) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each with its group."""
    is_ours = re.compile(rf"\bvaultsync\b.* hook {host}\b", re.DOTALL).search
    return [
        (group, hook)
        for group in (groups if isinstance(groups, list) else [])
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for hook in group["hooks"]
        if isinstance(hook, dict) and is_ours(str(hook.get("command")))
    ]


def _set_server(file: JsonFile, host: str, command: list[str]) -> None:
    key = "mcp" if host == "opencode" else "mcpServers"
    if not command:
        file.remove(key, NAME)
        return
    set_mcp_server(entry := file.at(key, NAME, make=True), command)
    if host == "opencode":
        entry.update(type="local", command=[entry["command"], *entry.pop("args")])
