"""Sets a vault up in Claude Code: its hooks, the MCP server and the skill."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vaultsync.errors import VaultError
from vaultsync.install.host_files import (
    FileChange,
    Setup,
    carry_out,
    saved_as_before,
    skill_in,
    text_in,
    vaultsync_command,
)
from vaultsync.install.json_edits import section, values_in, with_values

# Seconds. The hook gives up by itself before each of these.
_EVENTS = {
    "SessionStart": 30,
    "UserPromptSubmit": 15,
    "Stop": 60,
    "PreCompact": 60,
    "SessionEnd": 10,
}
_OUR_HOOK = re.compile(r"\bvaultsync\b.* hook claude\b", re.DOTALL)
_SERVER = "vaultsync"

_Values = dict[str, Any]


def install(
    root: Path,
    *,
    project: Path | None,
    room: str | None,
    audience: str,
    uninstall: bool,
    dry_run: bool,
) -> Setup:
    """One place has one vault: installing another there takes the place of the first."""
    settings, servers = _files(project)
    fixed = [*([f"--room={room}"] if room else []), f"--audience={audience}"]
    scope = [] if project else ["--scope=user"]
    # Python exits with 2 if it cannot start, and to Claude Code a 2 means "erase this prompt".
    hook = f"{shlex.join(vaultsync_command(root, 'hook', 'claude', *fixed, *scope))} || true"
    program, *arguments = vaultsync_command(root, "mcp", *fixed)
    server = {"command": program, "args": arguments}
    changes = [
        _edited(settings, lambda it: _set_hooks(settings, it, None if uninstall else hook)),
        _edited(servers, lambda it: _set_server(servers, it, None if uninstall else server)),
        skill_in(settings.parent / "skills", uninstall),
    ]
    advice = ["Start Claude Code anew, so that it reads its settings."]
    if not uninstall:
        advice.append("Keep `vaultsync agent` running: without it each prompt waits for the index.")
    if project and not uninstall:
        advice.append(f"{servers} names paths of this machine, so do not commit it.")
        advice.append("Approve its server when Claude Code asks: it has this room and audience.")
    return carry_out(changes, dry_run, advice)


def _files(project: Path | None) -> tuple[Path, Path]:
    if project:
        project = project.expanduser().absolute()
        if not project.is_dir():
            raise VaultError(f"{project} is not a folder. Name the one that Claude Code starts in.")
        return project / ".claude" / "settings.local.json", project / ".mcp.json"
    if given := os.environ.get("CLAUDE_CONFIG_DIR"):
        folder = Path(given).expanduser().absolute()
        return folder / "settings.json", folder / ".claude.json"
    return Path.home() / ".claude" / "settings.json", Path.home() / ".claude.json"


def _edited(path: Path, edit: Callable[[_Values], None]) -> FileChange:
    before, text = text_in(path)
    old, values = (values_in(path, text, strict=True) for _ in range(2))
    edit(values)
    if values == old:
        return FileChange(path, before, before)
    is_spent = not values and not path.is_symlink()
    return saved_as_before(path, before, None if is_spent else with_values(text, values))


def _set_hooks(path: Path, values: _Values, hook: str | None) -> None:
    if hook is None and not values.get("hooks"):
        return
    hooks = section(path, values, "hooks")
    for event, seconds in _EVENTS.items():
        if hook is None and not hooks.get(event):
            continue
        groups = section(path, hooks, event, list)
        found = [(group, it) for group in groups for it in _hooks_of(group) if _is_ours(it)]
        if hook and found:
            # Its place, and a timeout that was changed by hand, are kept.
            found.pop(0)[1]["command"] = hook
        elif hook:
            groups.append({"hooks": [{"type": "command", "command": hook, "timeout": seconds}]})
        for group, spare in found:
            group["hooks"][:] = [it for it in group["hooks"] if it is not spare]
            if not group["hooks"]:
                groups.remove(group)
        if not groups:
            del hooks[event]
    if not hooks:
        del values["hooks"]


def _hooks_of(group: object) -> list[Any]:
    found = group.get("hooks") if isinstance(group, dict) else None
    return found if isinstance(found, list) else []


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OUR_HOOK.search(str(hook.get("command"))))


def _set_server(path: Path, values: _Values, server: _Values | None) -> None:
    if server:
        servers = section(path, values, "mcpServers")
        earlier = section(path, servers, _SERVER)
        # Variables that were added by hand are kept.
        servers[_SERVER] = server if "url" in earlier else earlier | server
    elif values.get("mcpServers"):
        section(path, values, "mcpServers").pop(_SERVER, None)
        if not values["mcpServers"]:
            del values["mcpServers"]
