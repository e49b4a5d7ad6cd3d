"""Sets a vault up in Claude Code: its hooks, the MCP server and the skill."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from vaultsync.errors import VaultError
from vaultsync.install.host_files import (
    KEEP_AGENT_RUNNING,
    NAME,
    InstallPlan,
    JsonFile,
    audience_options,
    set_mcp_server,
    skill_file,
    vaultsync_command,
)
from vaultsync.install.json_edits import section
from vaultsync.session.call import Call

# Each event's timeout is in seconds. The hook gives up by itself before that.
_EVENTS = {
    "SessionStart": 30,
    "UserPromptSubmit": 15,
    "Stop": 60,
    "PreCompact": 60,
    "SessionEnd": 10,
}
_OUR_HOOK = re.compile(r"\bvaultsync\b.* hook claude\b", re.DOTALL)


def plan(
    call: Call,
    uninstall: bool,
    *,
    project: str | os.PathLike[str] | None,
    room: str | None,
    audience: str,
) -> InstallPlan:
    """One project, or the user, has one vault: installing another replaces the first."""
    root, options = call.session.repo.root, audience_options(room, audience)
    settings, servers = (JsonFile(path, strict=True) for path in _settings_paths(project))
    scope = ["--scope=user"] if project is None else []
    # Python exits with 2 if it cannot start, and to Claude Code a 2 means "erase this prompt".
    hook = f"{shlex.join(vaultsync_command(root, 'hook', 'claude', *options, *scope))} || true"
    _set_hooks(settings, None if uninstall else hook)
    _set_server(servers, None if uninstall else vaultsync_command(root, "mcp", *options))
    skill = skill_file(settings.path.parent / "skills", uninstall)
    advice = ["Start Claude Code anew, so that it reads its settings."]
    if not uninstall:
        advice.append(KEEP_AGENT_RUNNING)
    if project is not None and not uninstall:
        advice.append(f"{servers.path} names paths of this machine, so do not commit it.")
        advice.append("Approve its server when Claude Code asks: it has this room and audience.")
    return InstallPlan([settings.change(), servers.change(), skill], advice)


def _settings_paths(project: str | os.PathLike[str] | None) -> tuple[Path, Path]:
    """Returns the file that holds the hooks, and the one that holds the MCP servers."""
    if project is not None:
        folder = Path(project).expanduser().absolute()
        if not folder.is_dir():
            raise VaultError(f"{folder} is not a folder. Name the one that Claude Code starts in.")
        return folder / ".claude" / "settings.local.json", folder / ".mcp.json"
    if config_dir := os.environ.get("CLAUDE_CONFIG_DIR"):
        folder = Path(config_dir).expanduser().absolute()
        return folder / "settings.json", folder / ".claude.json"
    return Path.home() / ".claude" / "settings.json", Path.home() / ".claude.json"


def _set_hooks(file: JsonFile, command: str | None) -> None:
    """Leaves one hook of ours on each event, or none if there is no `command`."""
    if command is None and not file.values.get("hooks"):
        return
    hooks = section(file.path, file.values, "hooks")
    for event, seconds in _EVENTS.items():
        if command is None and not hooks.get(event):
            continue
        groups = section(file.path, hooks, event, list)
        ours = [(group, hook) for group in groups for hook in _our_hooks(group)]
        if command and ours:
            # Its place, and a timeout that was changed by hand, are kept.
            ours.pop(0)[1]["command"] = command
        elif command:
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": seconds}]})
        for group, surplus in ours:
            group["hooks"][:] = [hook for hook in group["hooks"] if hook is not surplus]
            if not group["hooks"]:
                groups.remove(group)
        if not groups:
            del hooks[event]
    if not hooks:
        del file.values["hooks"]


def _our_hooks(group: object) -> list[dict[str, Any]]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return [
        hook
        for hook in (hooks if isinstance(hooks, list) else [])
        if isinstance(hook, dict) and _OUR_HOOK.search(str(hook.get("command")))
    ]


def _set_server(file: JsonFile, command: list[str] | None) -> None:
    if command is None and not file.values.get("mcpServers"):
        return
    servers = section(file.path, file.values, "mcpServers")
    if command:
        set_mcp_server(section(file.path, servers, NAME), command)
    else:
        servers.pop(NAME, None)
    if not servers:
        del file.values["mcpServers"]
