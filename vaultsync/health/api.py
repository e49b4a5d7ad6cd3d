"""`Vault.status` and `Vault.index`. The checks import most features, so they load on use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaultsync.session.call import Api
from vaultsync.settings.schema import SettingsError

if TYPE_CHECKING:
    from vaultsync.health.status import Status


class HealthApi(Api):
    def index(self, rebuild: bool = False) -> Status:
        """Indexes now, instead of at the next read, and tries again for a missing model."""
        with self._session.call(quiet=True) as call:
            call.index.read_documents(again=rebuild)
            (index := call.index).refresh(rebuild)
            with self._session.released():
                index.index_waiting()
                index.compact()
            call.index.refresh()
            call.sentence_vectors.download_multilingual()
            return self.status()

    def status(self, audience: str = "owner") -> Status:
        """Returns what the vault holds and what is wrong with it, each problem with its remedy."""
        from vaultsync.health.status import Status, read_status

        try:
            with self._session.call(audience, quiet=True) as call:
                return read_status(call)
        except SettingsError as error:
            return Status(False, self._session.repo.root, [error.problem])
