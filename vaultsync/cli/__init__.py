"""The command line: one module per command, each a thin call into Vault."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vaultsync.cli.root import main

__all__ = ["main"]


def __getattr__(name: str) -> object:
    """click loads on first use, since a hook does without it."""
    if name != "main":
        raise AttributeError(f"module 'vaultsync.cli' has no attribute {name!r}")
    from vaultsync.cli.root import main

    return main
