"""`Vault.import_from`. The importer is loaded on use."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from vaultsync.session.call import Api

if TYPE_CHECKING:
    from vaultsync.importing.importer import ImportResult


class ImportApi(Api):
    def import_from(
        self,
        source: str | os.PathLike[str],
        format: str | None = None,
        *,
        me: str = "Me",
        shared: bool = False,
        dry_run: bool = False,
        restore_deleted: bool = False,
    ) -> ImportResult:
        """Adds earlier chats as episodes, each message once, and what lasts to the portrait.

        `source` is a file, a folder or an export's zip. Its `format` is told from its content:
        `chatgpt`, `claude-ai`, `claude`, `codex`, `gemini`, `opencode`, `openclaw`, `hermes` or
        `chat`. The notes are private, unless `shared`. A message that was deleted from the vault
        stays out, unless `restore_deleted`.
        """
        from vaultsync.importing.importer import import_from

        with self._session.call() as call:
            path = Path(source).expanduser()
            return import_from(call, path, format, shared, me, dry_run, restore_deleted)
