"""The demo's scene across rooms. Each command is the real one, and prints for itself."""

import json
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

from vaultsync.cli.demo_vault import environment_with
from vaultsync.cli.output import say

_SCENE = """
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


def play(run: Callable[..., None]) -> None:
    """Under settings of its own, so that it cannot wake one of this device's real rooms."""
    with tempfile.TemporaryDirectory() as folder, environment_with("VAULTSYNC_CONFIG_DIR", folder):
        heard = Path(folder, "heard.txt")
        settings = {"wake": {"default": {"command": ["tee", heard.name]}}}
        Path(folder, "config.yaml").write_text(json.dumps(settings), "utf-8")
        for command in _SCENE.strip().splitlines():
            run(*shlex.split(command))
            if heard.exists():
                say(f"(the wake-up: {heard.read_text('utf-8').splitlines()[0]})")
                heard.unlink()
