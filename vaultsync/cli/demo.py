"""`vaultsync demo`: its scenes, and the made-up notes that they use.

The notes are written day by day, through the same code as any others.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import click

from vaultsync import clock
from vaultsync.cli.output import ProgressBar, say, styled
from vaultsync.errors import VaultError
from vaultsync.merge.note_merge import merge_text
from vaultsync.progress import no_progress
from vaultsync.resources import vaultsync_command
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.settings.yaml_edits import set_key
from vaultsync.vault import Vault, open_session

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

_ENTITIES = (
    ("Maya Chen", "person", "Leads the platform team. Allergic to peanuts and sesame"),
    ("Ines Chen", "person", "Nine years old, plays the cello"),
    ("Tom Okafor", "person", "Heating engineer, works Tuesday to Friday"),
    ("Atlas", "project", "The new billing system, replacing the spreadsheet"),
    ("Hetzner", "service", "Hosts the Atlas servers"),
)
_RELATIONS = (("Ines", "parent", "Maya"), ("Maya", "owns", "Atlas"), ("Atlas", "uses", "Hetzner"))
_LOG_BY_DAYS_AGO = {
    20: ["Agreed the scope of [[Projects/Atlas|Atlas]] with [[People/Maya Chen|Maya]] #work"],
    17: ["The radiators stayed cold all morning and the boiler showed fault F22 #home"],
    16: [
        "[[People/Tom Okafor|Tom]] repaired the boiler with a new pressure valve, 140 euros #home"
    ],
    12: ["Went to the cello recital of [[People/Ines Chen|Ines]]", "Renewed the car insurance"],
    6: ["Deployed [[Projects/Atlas|Atlas]] to production #work #important"],
    3: ["Maya left for two weeks in Lisbon", "Planted garlic in the north bed #garden"],
}
_FACTS_BY_DAYS_AGO = {
    20: ["Atlas deploys from the main branch", "The spare key is with the neighbour at number 14"],
    12: ["The car is insured until October", "Ines has cello lessons on Wednesdays"],
    3: ["The kitchen tiles come from a yard in Maastricht"],
}
_KITCHEN, _ATLAS, _GARDEN = "Kitchen refit", "Atlas", "Garden"
_GUIDE = """\
---
tags: home
serviced by: "[[People/Tom Okafor|Tom]]"
---
# Boiler

It hangs in the utility room, and moves during the [[Projects/Kitchen refit|kitchen refit]].

## When it shows a fault

| Code | Meaning | What to do |
|---|---|---|
| F22 | Low pressure | Top it up to 1.5 bar |
| F28 | No ignition | Call [[People/Tom Okafor|Tom]] |

## Before winter

- [x] Bleed the radiators
- [ ] Book the yearly service [cost: 90 euros]
"""
_PACKING = "# Texel\n\n- We take the 9:30 ferry\n- [[People/Ines Chen|Ines]] brings her cello\n"
_LETTER = """\
Dear neighbours,

Our kitchen is being refitted from Monday, for about **two weeks**. The loud work is done between
nine and four, and the van will not block your drive.

If anything bothers you, please knock. There will be cake once we have an oven again.
"""


def run_demo(path: Path | None) -> None:
    if path and path.exists() and any(path.iterdir()):
        raise VaultError(f"{path} is not empty. Name a new folder, or none for a scratch one.")
    root = path or Path(tempfile.mkdtemp(prefix="vaultsync-demo-"))
    say(f"Building three weeks of made-up notes in {root}")
    _write_past_notes(root)
    _show_memory(root)
    _show_rooms(root)
    _add_app_content(root)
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
    with _scratch_config() as folder:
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
    with _days_ago(21), tempfile.TemporaryDirectory() as folder:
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


def _write_past_notes(root: Path) -> None:
    with _days_ago(21):
        vault = Vault.init(root, actor="assistant", progress=ProgressBar())
    with vault:
        with _days_ago(21):
            _keep_notes_readable(root)
            for name, kind, about in _ENTITIES:
                vault.add_entity(name, kind, about=about)
            for relation in _RELATIONS:
                vault.link_entities(*relation)
            vault.remember("Bin day is Tuesday, not Monday")
            vault.hot.add("The home server runs Debian, and lives in the attic")
        for ago, lines in _LOG_BY_DAYS_AGO.items():
            with _days_ago(ago):
                for line in lines:
                    vault.log(line)
                for fact in _FACTS_BY_DAYS_AGO.get(ago, ()):
                    vault.facts.add(fact, personal=False)
    with _days_ago(2), open_session(root, "editor", no_progress).call() as call:
        edits = {"MEMORY.md": lambda text: text.replace("Tuesday, not Monday", "Thursday now")}
        call.write(edits, "edit: MEMORY.md")


def _keep_notes_readable(root: Path) -> None:
    """The demo must leave no key on this device, so its notes cannot be encrypted."""

    def edit(text: str) -> str:
        return set_key(text, ("privacy", "encrypt_notes"), "false")[0]

    with open_session(root, "assistant", no_progress).call() as call:
        call.write({SETTINGS_FILE: edit}, "settings: keep notes readable")


def _add_app_content(root: Path) -> None:
    """Leaves something for the app to show: work that waits, facts, and a note worth reading."""
    with _scratch_config(), Vault(root, actor="assistant") as vault:
        _add_notes(vault)
        _add_memory(vault)
        _add_work(vault)
        _add_waiting_items(vault)
        vault.run("mirror")


def _add_notes(vault: Vault) -> None:
    vault.notes.replace("Guides/Boiler.md", _GUIDE, version=None)
    vault.notes.append("Guides/Boiler.md", "- [ ] Test the carbon monoxide alarm #important")
    vault.log("Wrote down the fault codes in [[Guides/Boiler|the boiler guide]]")
    saved = vault.notes.replace("Guides/Texel.md", _PACKING, version=None)
    merged = merge_text(_PACKING, *(_PACKING.replace("9:30", time) for time in ("10:30", "11:30")))
    with vault.acting_as("sync"):
        vault.notes.replace(saved.path, merged, version=saved.version)


def _add_memory(vault: Vault) -> None:
    vault.facts.verify(vault.facts.list()[0].id)
    vault.hot.add("Answer briefly, and never use emoji", "user", pin=True)
    vault.hot.add("Choosing a worktop, then booking the fitter", "now")


def _add_work(vault: Vault) -> None:
    nodes, tasks = vault.nodes, vault.tasks
    nodes.set(_KITCHEN, stands="Tiles are ordered; the worktop is still to be chosen")
    nodes.add(_GARDEN, areas="Home", stands="Garlic is in, and nothing is urgent until spring")
    nodes.add("Work", stands="A quiet month, with Maya away")
    nodes.link(_ATLAS, "Work")
    nodes.set(_ATLAS, stands="Live, with the old invoices still to move")
    tasks.add("Move the old invoices", node=_ATLAS, owner="assistant", state="doing")
    tasks.add("Write the runbook", node=_ATLAS, next="List the alerts first", due="in 5 days")
    tasks.add("Order mulch", node=_GARDEN, priority="low")
    tasks.set(tasks.add("Measure the kitchen", node=_KITCHEN).id, state="done")
    vault.workers.start("Compare three fitters' quotes", room="kitchen", node=_KITCHEN)
    vault.rooms.post("home", "[done] The gutters are cleared for the winter", speaker="assistant")


def _add_waiting_items(vault: Vault) -> None:
    vault.tasks.add(
        "Sign the electrician's quote",
        state="waiting",
        action="Sign page 2 of the quote (640 euros) and mail it to office@volt.example",
        node=_KITCHEN,
        due="tomorrow",
    )
    vault.decisions.add(
        "Which worktop should I order?",
        ["Oiled oak, 1,150 euros, in two weeks", "Grey quartz, 1,900 euros, in five weeks"],
        context="Oak needs oiling twice a year. Quartz would hold up the fitter.",
        node=_KITCHEN,
        room="kitchen",
    )
    vault.drafts.add("Note to the neighbours", _LETTER, node=_KITCHEN, room="home")


def _days_ago(days: int) -> AbstractContextManager[object]:
    return patch.dict(os.environ, VAULTSYNC_NOW=(clock.now() - timedelta(days)).isoformat())


@contextmanager
def _scratch_config() -> Iterator[Path]:
    """Uses an empty config folder, so that nothing is sent to this device's real chats."""
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, VAULTSYNC_CONFIG_DIR=folder),
    ):
        yield Path(folder)
