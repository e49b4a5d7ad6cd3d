"""The demo's main scene: a remark to one assistant comes back, weeks later, in another.

It calls `vaultsync hook` as Claude Code and Hermes do, so it needs neither of them.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from vaultsync.cli.demo_vault import days_ago
from vaultsync.cli.output import say, styled

_REMARK = (
    "Can you make this script skip empty rows? Quickly please, I have to drop my motorbike at "
    "Bruno's garage before five."
)
_REPLY = "Done: rows with no values are skipped now."
_REQUEST = "my bike won't start, who should I call?"


def remark_in_passing(root: Path) -> None:
    _heading(f"Three weeks ago, to Claude Code: {_REMARK}")
    with days_ago(21), tempfile.TemporaryDirectory() as folder:
        transcript = Path(folder, "transcript.jsonl")
        rows = (
            {"type": role, "uuid": role, "message": {"role": role, "content": text}}
            for role, text in (("user", _REMARK), ("assistant", _REPLY))
        )
        transcript.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
        session = {"session_id": "demo", "transcript_path": str(transcript)}
        _hook(root, "claude", {"hook_event_name": "SessionEnd", **session})
    say(_REPLY)
    _heading(f"Today, to Hermes: {_REQUEST}")
    chat = {"session": "demo", "chat": {"platform": "cli"}}
    say(json.loads(_hook(root, "hermes", {"event": "prompt", "message": _REQUEST, **chat}))["text"])


def _heading(text: str) -> None:
    click.echo(styled(f"\n> {text}", bold=True))


def _hook(root: Path, host: str, event: dict[str, object]) -> str:
    program = [sys.executable, "-P", "-m", "vaultsync", "-C", str(root)]
    command = [*program, "hook", host, "--deadline", "600"]
    return subprocess.check_output(command, input=json.dumps(event), encoding="utf-8")
