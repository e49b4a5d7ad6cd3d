"""The command line: one module per command, each a thin call into Vault."""

from vaultsync.cli.root import main

__all__ = ["main"]
