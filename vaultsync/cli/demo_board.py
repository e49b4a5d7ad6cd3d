"""What the demo leaves for the app to show: work that waits, facts, and a note worth reading."""

import tempfile
from pathlib import Path

from vaultsync.cli.demo_vault import environment_with
from vaultsync.merge.note_merge import merge_text
from vaultsync.vault import Vault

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


def furnish(root: Path) -> None:
    """Under settings of its own, so that nothing is sent to a real chat or service."""
    with (
        tempfile.TemporaryDirectory() as folder,
        environment_with("VAULTSYNC_CONFIG_DIR", folder),
        Vault(root, actor="assistant") as vault,
    ):
        _notes(vault)
        _memory(vault)
        _work(vault)
        _waiting(vault)
        vault.run("mirror")


def _notes(vault: Vault) -> None:
    vault.notes.replace("Guides/Boiler.md", _GUIDE, version=None)
    vault.notes.append("Guides/Boiler.md", "- [ ] Test the carbon monoxide alarm #important")
    vault.log("Wrote down the fault codes in [[Guides/Boiler|the boiler guide]]")
    saved = vault.notes.replace("Guides/Texel.md", _PACKING, version=None)
    merged = merge_text(_PACKING, *(_PACKING.replace("9:30", it) for it in ("10:30", "11:30")))
    with vault.acting_as("sync"):
        vault.notes.replace(saved.path, merged, version=saved.version)


def _memory(vault: Vault) -> None:
    vault.facts.verify(vault.facts.list()[0].id)
    vault.hot.add("Answer briefly, and never use emoji", "user", pin=True)
    vault.hot.add("Choosing a worktop, then booking the fitter", "now")


def _work(vault: Vault) -> None:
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


def _waiting(vault: Vault) -> None:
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
