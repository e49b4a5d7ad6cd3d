"""`Vault.install_claude` and its kin. Each installer is imported when it is used."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from vaultsync.privacy.encryption import COPY_KEY_ADVICE, backup_advice, current_key
from vaultsync.session.call import Api, Session
from vaultsync.session.room_audience import audience_and_conversation

if TYPE_CHECKING:
    from vaultsync.install.host_files import Setup
    from vaultsync.install.systemd import Installation


def _after_install(session: Session, done: Setup, keep: bool) -> Setup:
    """A hook has nobody to ask for a backup, so the key is made now."""
    from vaultsync.memory.episodes import sentence_encryption
    from vaultsync.memory.episodes.api import TURN_ON, Episodes

    notices = []
    with session.call() as call:
        settings = call.settings
        if done.dry_run:
            notices += ["Would make the vault's key."] * (not settings.keys)
        elif key := sentence_encryption.make_first_key(call):
            notices.append(backup_advice(key))
    if settings.keys and not current_key(settings):
        notices.append(f"This device lacks the vault's key {settings.keys[-1]}. {COPY_KEY_ADVICE}")
    if keep and not settings.episodes.keep:
        would = "Would keep conversations from now on."
        notices.append(would if done.dry_run else Episodes(session).on().summary)
    elif not settings.episodes.keep and (done.changes or notices):
        notices.append(f"Conversations are not kept in this vault. {TURN_ON}")
    return replace(done, notices=notices)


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
        """Adds the hooks, the MCP server and the skill to Claude Code's settings: the user's, or
        those of one `project` folder.

        Each host's installer makes the vault's key, and with `keep` turns episodes on."""
        from vaultsync.install.claude_setup import install

        audience, _ = audience_and_conversation(self._session, room, audience, None)
        with self._session.call(audience):
            done = install(
                self._session.repo.root,
                project=None if project is None else Path(project),
                room=room,
                audience=audience,
                uninstall=uninstall,
                dry_run=dry_run,
            )
        return done if uninstall else _after_install(self._session, done, keep)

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
        from vaultsync.install.hermes_setup import install

        with self._session.call() as call:
            done = install(
                self._session.repo.root,
                call.settings,
                home=None if home is None else Path(home),
                private_skills=private_skills,
                uninstall=uninstall,
                dry_run=dry_run,
            )
        return done if uninstall else _after_install(self._session, done, keep)

    def install_openclaw(
        self,
        *,
        room: str | None = None,
        audience: str = "shared",
        uninstall: bool = False,
        dry_run: bool = False,
        keep: bool = False,
    ) -> Setup:
        """Adds the plugin, the MCP server and the skill to OpenClaw. `room` and `audience` are the
        MCP server's; the plugin finds those of each chat."""
        from vaultsync.install.openclaw_setup import install

        audience, _ = audience_and_conversation(self._session, room, audience, None)
        with self._session.call("owner" if uninstall else audience):
            done = install(
                self._session.repo.root,
                room=room,
                audience=audience,
                uninstall=uninstall,
                dry_run=dry_run,
            )
        return done if uninstall else _after_install(self._session, done, keep)
