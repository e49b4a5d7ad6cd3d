"""Long-term memory for AI assistants, kept as a git repository of Markdown.

    with Vault.init("notes") as vault:
        vault.log("Deployed Atlas")
        print(vault.recall("when did we deploy Atlas?").text)

Exports load on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vaultsync.errors import MissingError, Problem, StaleError, VaultError
    from vaultsync.health import Status
    from vaultsync.index.search import Hit
    from vaultsync.memory.answer import Answer
    from vaultsync.memory.context import Context
    from vaultsync.memory.entities import Entity
    from vaultsync.memory.facts.fact import Fact
    from vaultsync.memory.recall import Recall
    from vaultsync.memory.remember import Written
    from vaultsync.vault import Vault
    from vaultsync.work.tasks import StateError, Task

__all__ = [
    "Answer",
    "Context",
    "Entity",
    "Fact",
    "Hit",
    "MissingError",
    "Problem",
    "Recall",
    "StaleError",
    "StateError",
    "Status",
    "Task",
    "Vault",
    "VaultError",
    "Written",
]

_HOMES = {
    "Answer": "memory.answer",
    "Context": "memory.context",
    "Entity": "memory.entities",
    "Fact": "memory.facts.fact",
    "Hit": "index.search",
    "MissingError": "errors",
    "Problem": "errors",
    "Recall": "memory.recall",
    "StaleError": "errors",
    "StateError": "work.tasks",
    "Status": "health",
    "Task": "work.tasks",
    "Vault": "vault",
    "VaultError": "errors",
    "Written": "memory.remember",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'vaultsync' has no attribute {name!r}")
    return getattr(import_module(f"vaultsync.{_HOMES[name]}"), name)
