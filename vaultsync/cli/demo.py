"""`vaultsync demo`: the scenes that it shows. demo_vault.py writes the notes that they use."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import click

from vaultsync.cli.demo_vault import add_app_content, days_ago, scratch_config, write_past_notes
from vaultsync.cli.output import ProgressBar, say, styled
from vaultsync.errors import VaultError
from vaultsync.resources import vaultsync_command
from vaultsync.vault import Vault

_REMEMBER_COMMANDS = """
    remember "Booked the ferry to Texel for the school holiday"
    remember "I prefer trains to flights under five hours"
    remember "The nightly backup fails when the NAS is asleep"
"""
_LOOKUP_COMMANDS = """
    search "furnace broken" --limit 2
    entity show Maya
    history "bin day"
"""
_TO_RECALL = ("who repaired the boiler?", "what is Maya allergic to?", "thanks, perfect!")
_ROOM_COMMANDS = """
    room add hub
    node add Home --room home
    node add "Kitchen refit" --area Home --room kitchen
    room add home
    task add "Pay the tile deposit" --node "Kitchen refit" --room kitchen --owner kitchen
    task set T-01 --state waiting --action "Pay the tile deposit of 200 euros" --room kitchen
    room post kitchen "[blocked] The tiler cannot start without the deposit" --speaker assistant
    room post hub "I paid the tile deposit"
    room catchup home
"""
_REMARK = (
    "Can you make this script skip empty rows? Quickly please, I have to drop my motorbike at "
    "Bruno's garage before five."
)
_REPLY = "Done: rows with no values are skipped now."
_REQUEST = "my bike won't start, who should I call?"


def run_demo(path: Path | None) -> None:
    if path and path.exists() and any(path.iterdir()):
        raise VaultError(f"{path} is not empty. Name a new folder, or none for a scratch one.")
    root = path or Path(tempfile.mkdtemp(prefix="vaultsync-demo-"))
    say(f"Building three weeks of made-up notes in {root}")
    write_past_notes(root, ProgressBar())
    _show_memory(root)
    _show_rooms(root)
    add_app_content(root)
    _show_hooks(root)
    # In a checkout's own environment, the command is not on the PATH.
    is_on_path = shutil.which("vaultsync")
    program = "vaultsync" if is_on_path else f"{shlex.quote(sys.executable)} -m vaultsync"
    command = f"{program} -C {shlex.quote(str(root))}"
    say(f"\nTry it yourself: {command} search ferry")
    say(f"Or see it in a browser: {command} app")


def _show_memory(root: Path) -> None:
    with patch.dict(os.environ, VAULTSYNC_ACTOR="assistant"):
        _run_commands(root, _REMEMBER_COMMANDS)
    with Vault(root, progress=ProgressBar()) as vault:
        for message in _TO_RECALL:
            _print_heading(f"$ vaultsync recall {shlex.quote(message)}")
            say(vault.recall(message).text or "(nothing: small talk needs no memory)")
    _run_commands(root, _LOOKUP_COMMANDS)


def _show_rooms(root: Path) -> None:
    """The wake-ups go to a file, and are shown from there."""
    with scratch_config() as folder:
        wake_up = folder / "wake-up.txt"
        settings = {"wake": {"default": {"command": ["tee", wake_up.name]}}}
        (folder / "config.yaml").write_text(json.dumps(settings), "utf-8")
        for command in _ROOM_COMMANDS.strip().splitlines():
            _run_commands(root, command)
            if wake_up.exists():
                say(f"(the wake-up: {wake_up.read_text('utf-8').splitlines()[0]})")
                wake_up.unlink()


def _run_commands(root: Path, lines: str) -> None:
    """Runs the real commands, which print for themselves."""
    program = click.get_current_context().find_root().command
    for arguments in map(shlex.split, lines.strip().splitlines()):
        _print_heading(f"$ vaultsync {shlex.join(arguments)}")
        program.main(["-C", str(root), *arguments], "vaultsync", standalone_mode=False)


def _show_hooks(root: Path) -> None:
    """The main scene: a remark to one assistant comes back, weeks later, in another.

    It calls `vaultsync hook` as Claude Code and Hermes do, so it needs neither of them.
    """
    _print_heading(f"> Three weeks ago, to Claude Code: {_REMARK}")
    with days_ago(21), tempfile.TemporaryDirectory() as folder:
        transcript = Path(folder, "transcript.jsonl")
        rows = (
            {"type": role, "uuid": role, "message": {"role": role, "content": text}}
            for role, text in (("user", _REMARK), ("assistant", _REPLY))
        )
        transcript.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
        session = {"session_id": "demo", "transcript_path": str(transcript)}
        _call_hook(root, "claude", {"hook_event_name": "SessionEnd", **session})
    say(_REPLY)
    _print_heading(f"> Today, to Hermes: {_REQUEST}")
    chat = {"session": "demo", "chat": {"platform": "cli"}}
    reply = _call_hook(root, "hermes", {"event": "prompt", "message": _REQUEST, **chat})
    say(json.loads(reply)["text"])


def _call_hook(root: Path, host: str, event: dict[str, object]) -> str:
    command = vaultsync_command(root, "hook", host, "--deadline", "600")
    return subprocess.check_output(command, input=json.dumps(event), encoding="utf-8")


def _print_heading(text: str) -> None:
    click.echo(styled(f"\n{text}", bold=True))
