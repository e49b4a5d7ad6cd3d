"""Tells a refusal from a trouble that may pass."""

from vaultsync.errors import VaultError
from vaultsync.net.telegram_api import OutageError
from vaultsync.settings.schema import SettingsError
from vaultsync.store.writes.vault_lock import BusyError


def may_pass(error: VaultError) -> bool:
    """Whether the same message could be saved once a server, a disk or a setting is mended."""
    is_of_the_disk = isinstance(error.__cause__, OSError)
    return is_of_the_disk or isinstance(error, OutageError | SettingsError | BusyError)
