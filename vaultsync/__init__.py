"""Long-term memory for AI assistants, kept as a git repository of Markdown.

    with Vault.init("notes") as vault:
        vault.log("Deployed Atlas")
        print(vault.recall("when did we deploy Atlas?").text)

Exports load on first use, so that importing the package costs next to nothing.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vaultsync.errors import MissingError, Problem, StaleError, VaultError
    from vaultsync.health.status import Status
    from vaultsync.index.search import Hit
    from vaultsync.memory.entities.lookup import Entity
    from vaultsync.memory.facts.fact import Fact
    from vaultsync.memory.journal.api import UntranscribedError
    from vaultsync.memory.recall.answer import Answer
    from vaultsync.memory.recall.context import Context
    from vaultsync.memory.recall.selection import Recall
    from vaultsync.memory.remember.file_by_kind import Written
    from vaultsync.vault import Vault
    from vaultsync.work.decisions import PickError
    from vaultsync.work.tasks.task import StateError, Task

# Whoosh predates these warnings, which Python prints the first time it compiles the package.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*whoosh")
warnings.filterwarnings("ignore", category=DeprecationWarning, module=r".*whoosh")

__all__ = [
    "Answer",
    "Context",
    "Entity",
    "Fact",
    "Hit",
    "MissingError",
    "PickError",
    "Problem",
    "Recall",
    "StaleError",
    "StateError",
    "Status",
    "Task",
    "UntranscribedError",
    "Vault",
    "VaultError",
    "Written",
]

_HOMES = {
    "Answer": "memory.recall.answer",
    "Context": "memory.recall.context",
    "Entity": "memory.entities.lookup",
    "Fact": "memory.facts.fact",
    "Hit": "index.search",
    "MissingError": "errors",
    "PickError": "work.decisions",
    "Problem": "errors",
    "Recall": "memory.recall.selection",
    "StaleError": "errors",
    "StateError": "work.tasks.task",
    "Status": "health.status",
    "Task": "work.tasks.task",
    "UntranscribedError": "memory.journal.api",
    "Vault": "vault",
    "VaultError": "errors",
    "Written": "memory.remember.file_by_kind",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'vaultsync' has no attribute {name!r}")
    return getattr(import_module(f"vaultsync.{_HOMES[name]}"), name)
