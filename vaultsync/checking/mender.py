"""What every mend needs: the vault, and a write whose refusal does not stop the other mends."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

from vaultsync.errors import VaultError
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings
from vaultsync.store.files import readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.transaction import Edit, write

_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class Mender:
    repo: Repository
    settings: Settings
    audience: Audience
    actor: str

    def text(self, path: str) -> str:
        return readable_text(self.repo.root, path) or ""

    def write(
        self,
        edits: Mapping[str, Edit],
        subject: str,
        *,
        moves: Mapping[str, str] | None = None,
        removals: Mapping[str, str] | None = None,
    ) -> bool:
        """Says whether anything changed."""
        # A mend only rearranges a person's words, so how they wrote them must not stop it.
        rules = replace(self.settings.rules, dated="off", filing="off")
        try:
            saved = write(
                *(self.repo, replace(self.settings, rules=rules), edits, subject),
                actor=self.actor,
                audience=self.audience,
                moves=moves,
                removals=removals,
            )
        except VaultError as error:
            _log.warning("Not mended: %s", error)
            return False
        return bool(saved.lines or moves or removals)
