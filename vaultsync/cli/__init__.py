"""The command line. Commands are grouped by subject, and each is a thin call into Vault."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vaultsync.cli.root import main

__all__ = ["main"]


def __getattr__(name: str) -> object:
    """Imports `main` on first use, so that an assistant's hook does not load click."""
    if name != "main":
        raise AttributeError(f"module 'vaultsync.cli' has no attribute {name!r}")
    from vaultsync.cli.root import main

    return main
