"""vaultsync as a memory provider of Hermes. `vaultsync install hermes` copies this folder.

It runs in Hermes's interpreter, so it imports only Hermes and the standard library.
"""

from typing import Any

from .provider import VaultsyncProvider


def register(context: Any) -> None:
    context.register_memory_provider(VaultsyncProvider())
