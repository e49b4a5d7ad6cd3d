"""The `install_` methods of `Vault`. Each installer is imported when it is used."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from vaultsync.privacy.encryption import COPY_KEY_ADVICE, backup_advice, current_key
from vaultsync.session.call import Api, Session
from vaultsync.session.room_audience import in_room

if TYPE_CHECKING:
    from vaultsync.install.host_files import Setup
    from vaultsync.install.services import Installation


class InstallApi(Api):
    def install_systemd(
        self,
        *,
        bot: bool = False,
        app: bool = False,
        uninstall: bool = False,
        dry_run: bool = False,
    ) -> Installation:
        """Writes and starts this user's units for the agent and the jobs, or removes them."""
        from vaultsync.install.systemd import install

        with self._session.call() as call:
            return install(call, bot=bot, app=app, uninstall=uninstall, dry_run=dry_run)

    def install_launchd(
        self,
        *,
        bot: bool = False,
        app: bool = False,
        uninstall: bool = False,
        dry_run: bool = False,
    ) -> Installation:
        """Has a Mac's launchd keep the agent running, with every job, or stops that."""
        from vaultsync.install.launchd import install

        with self._session.call() as call:
            return install(call, bot=bot, app=app, uninstall=uninstall, dry_run=dry_run)

    def install_claude(
        self,
        *,
        project: str | os.PathLike[str] | None = None,
        room: str | None = None,
        audience: str = "owner",
        uninstall: bool = False,
        dry_run: bool = False,
        keep: bool = False,
    ) -> Setup:
        """Adds the hooks, the MCP server and the skill to Claude Code's settings.

        Those are the user's, or those of one `project` folder. It also makes the vault's key if
        there is none, and with `keep` turns episodes on.
        """
        return self.install_assistant(
            "claude",
            project=project,
            room=room,
            audience=audience,
            uninstall=uninstall,
            dry_run=dry_run,
            keep=keep,
        )

    def install_assistant(
        self,
        host: str,
        *,
        project: str | os.PathLike[str] | None = None,
        room: str | None = None,
        audience: str = "owner",
        uninstall: bool = False,
        dry_run: bool = False,
        keep: bool = False,
    ) -> Setup:
        """Does what `install_claude` does, for `claude`, `codex`, `gemini` or `opencode`.

        For `cursor` it adds the MCP server and the skill.
        """
        from vaultsync.install.coding_setup import plan

        with self._session.call(audience) as call:
            setup = plan(in_room(call, room), host, project, uninstall).carry_out(dry_run)
        return setup if uninstall else _prepare_vault(self._session, setup, keep)

    def install_hermes(
        self,
        *,
        home: str | os.PathLike[str] | None = None,
        private_skills: bool = False,
        uninstall: bool = False,
        dry_run: bool = False,
        keep: bool = False,
    ) -> Setup:
        """Makes this vault the memory provider of the Hermes in `home`, and offers its skills."""
        from vaultsync.install.hermes_setup import plan

        with self._session.call() as call:
            setup = plan(call, home, private_skills, uninstall).carry_out(dry_run)
        return setup if uninstall else _prepare_vault(self._session, setup, keep)

    def install_openclaw(
        self,
        *,
        room: str | None = None,
        audience: str = "shared",
        uninstall: bool = False,
        dry_run: bool = False,
        keep: bool = False,
    ) -> Setup:
        """Adds the plugin, the MCP server and the skill to OpenClaw.

        `room` and `audience` are the MCP server's. The plugin finds those of each chat.
        """
        from vaultsync.install.openclaw_setup import plan

        if uninstall:
            # It needs neither, and a shared one is refused while the privacy settings are unclear.
            room, audience = None, "owner"
        with self._session.call(audience) as call:
            setup = plan(in_room(call, room), uninstall).carry_out(dry_run)
        return setup if uninstall else _prepare_vault(self._session, setup, keep)


def _prepare_vault(session: Session, setup: Setup, keep: bool) -> Setup:
    """Makes the key now, since a hook could not ask anyone to back it up. Adds the notices."""
    from vaultsync.memory.episodes.api import TURN_ON, Episodes
    from vaultsync.screening import sentence_encryption

    notices = []
    with session.call() as call:
        settings = call.settings
        if setup.dry_run:
            notices += ["Would make the vault's key."] * (not settings.keys)
        elif key := sentence_encryption.make_first_key(call):
            notices.append(backup_advice(key))
    if settings.keys and not current_key(settings):
        notices.append(f"This device lacks the vault's key {settings.keys[-1]}. {COPY_KEY_ADVICE}")
    if keep and not settings.episodes.keep:
        would = "Would keep conversations from now on."
        notices.append(would if setup.dry_run else Episodes(session).on().summary)
    elif not settings.episodes.keep and (setup.changes or notices):
        notices.append(f"Conversations are not kept in this vault. {TURN_ON}")
    return replace(setup, notices=notices)
