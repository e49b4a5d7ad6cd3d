"""Vault, the public interface. Whatever the command line does to a vault, it does through this."""

from __future__ import annotations

import datetime
import os
import threading
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vaultsync.facade import filing, turns
from vaultsync.facade.hot import HotMemory
from vaultsync.index.catalog import Catalog
from vaultsync.index.export import Network, export
from vaultsync.index.filters import Filters
from vaultsync.index.query import parse_query
from vaultsync.index.search import Hit, search
from vaultsync.memory import entities, entity_notes
from vaultsync.memory.entities import Entity, Listed, find_entity
from vaultsync.memory.gate.candidates import Asked
from vaultsync.memory.recall import Recall
from vaultsync.memory.remember import Written
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.periods import parse_period
from vaultsync.progress import Progress, unwatched
from vaultsync.schema import SettingsError
from vaultsync.session import Session, counted
from vaultsync.store import receipts
from vaultsync.store.setup import initialise

if TYPE_CHECKING:
    from vaultsync.config import Settings
    from vaultsync.facade.compacting import Compacted
    from vaultsync.facade.conflicts import Conflicts
    from vaultsync.facade.conversations import Conversations
    from vaultsync.facade.decisions import Decisions
    from vaultsync.facade.drafts import Drafts
    from vaultsync.facade.episodes import Episodes
    from vaultsync.facade.facts import Facts
    from vaultsync.facade.importing import Imported
    from vaultsync.facade.journal import Journal
    from vaultsync.facade.keys import Keys
    from vaultsync.facade.messages import Messages
    from vaultsync.facade.nodes import Nodes
    from vaultsync.facade.notes import Notes
    from vaultsync.facade.observing import Observed
    from vaultsync.facade.overview import Overview
    from vaultsync.facade.rooms import Rooms
    from vaultsync.facade.task_list import Tasks
    from vaultsync.facade.workers import Workers
    from vaultsync.health import Status
    from vaultsync.index.graph import BrokenLink, Relation
    from vaultsync.install.changes import Setup
    from vaultsync.install.systemd import Installation
    from vaultsync.jobs.job import JobResult
    from vaultsync.memory.answer import Answer
    from vaultsync.memory.context import Context
    from vaultsync.memory.explanation import Explanation
    from vaultsync.rules import Finding
    from vaultsync.store.history import Revision, Version
    from vaultsync.sync.cycle import Synced
    from vaultsync.sync.edits import Committed

When = str | datetime.date
"""A date, or days in words: `2026-01-31`, `March`, `last Tuesday`, `since Monday`."""


class Vault:
    """An open vault. It may be shared between threads, and opened by many processes at once.

    `actor` is recorded on each commit. `progress` hears of long work. Every refusal is a
    VaultError. `audience` is `owner`, or `shared` for what others may see.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, actor: str = "api", progress: Progress = unwatched
    ) -> None:
        self._session = Session(Path(path), actor, progress)
        self.root = self._session.repo.root
        self.origin = "existing"
        """How `init` found it: `created`, `adopted` or `existing`."""

    @classmethod
    def init(
        cls, path: str | os.PathLike[str], *, actor: str = "api", progress: Progress = unwatched
    ) -> Self:
        """Starts a vault in an empty or missing folder, or adopts the notes that are there."""
        done = initialise(Path(path))
        vault = cls(done.root, actor=actor, progress=progress)
        vault.origin = done.how
        return vault

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def hot(self) -> HotMemory:
        """MEMORY.md, USER.md and NOW.md: `vault.hot.add("Never use emoji", pin=True)`."""
        return HotMemory(self._session)

    @property
    def notes(self) -> Notes:
        """`vault.notes.read("Projects/Atlas.md")`, append, replace, links, versions."""
        from vaultsync.facade.notes import Notes

        return Notes(self._session)

    @property
    def conflicts(self) -> Conflicts:
        """What a merge left to settle: `vault.conflicts.list()`, and settle."""
        from vaultsync.facade.conflicts import Conflicts

        return Conflicts(self._session)

    @property
    def journal(self) -> Journal:
        """Private entries, typed or spoken: `vault.journal.add("Slept well")`."""
        from vaultsync.facade.journal import Journal

        return Journal(self._session)

    @property
    def messages(self) -> Messages:
        """For a chat, which may hand a message over twice: `vault.messages.keep(id, text, sent)`"""
        from vaultsync.facade.messages import Messages

        return Messages(self._session)

    @property
    def settings(self) -> Settings:
        """vaultsync.yaml, as it is on disk now."""
        return self._session.settings()

    def audience_in(self, room: str | None, audience: str = "owner") -> str:
        """The audience of a call from that room: a shared room narrows it. It makes no note."""
        return turns.speaking_in(self._session, room, audience, None)[0]

    def acting_as(self, actor: str) -> AbstractContextManager[None]:
        """Within the block, this thread's commits name another actor."""
        return self._session.acting_as(actor)

    @property
    def facts(self) -> Facts:
        """`vault.facts.add("Atlas deploys from main")`, list, verify, correct and forget."""
        from vaultsync.facade.facts import Facts

        return Facts(self._session)

    @property
    def rooms(self) -> Rooms:
        """`vault.rooms.post("kitchen", "I paid the deposit")`, catchup, add, set, list, flush."""
        from vaultsync.facade.rooms import Rooms

        return Rooms(self._session)

    @property
    def conversations(self) -> Conversations:
        """An assistant's turns: `vault.conversations.prompt(where, message)`, turn, compact."""
        from vaultsync.facade.conversations import Conversations

        return Conversations(self._session)

    @property
    def episodes(self) -> Episodes:
        """Whether conversations are kept: `vault.episodes.on()`, off, pause, resume and show."""
        from vaultsync.facade.episodes import Episodes

        return Episodes(self._session)

    @property
    def tasks(self) -> Tasks:
        """`vault.tasks.add("Pay the water bill", due="Friday")`, list, show, set and did."""
        from vaultsync.facade.task_list import Tasks

        return Tasks(self._session)

    @property
    def nodes(self) -> Nodes:
        """Areas and projects: `vault.nodes.add("Kitchen refit", areas=["Home"])`."""
        from vaultsync.facade.nodes import Nodes

        return Nodes(self._session)

    @property
    def workers(self) -> Workers:
        """`vault.workers.start("Compare the quotes", room="home")`, done and list."""
        from vaultsync.facade.workers import Workers

        return Workers(self._session)

    @property
    def drafts(self) -> Drafts:
        """`vault.drafts.add("Letter", text)`, list, show, accept, send_back and revise."""
        from vaultsync.facade.drafts import Drafts

        return Drafts(self._session)

    @property
    def decisions(self) -> Decisions:
        """`vault.decisions.add("Which tiles?", ["Slate", "Cork"])`, list, show and pick."""
        from vaultsync.facade.decisions import Decisions

        return Decisions(self._session)

    @property
    def overview(self) -> Overview:
        """For the owner's eyes: all the work, the rooms, a part of the graph, feeds and sync."""
        from vaultsync.facade.overview import Overview

        return Overview(self._session)

    @property
    def keys(self) -> Keys:
        """The keys of personal facts: show, export, load and rotate."""
        from vaultsync.facade.keys import Keys

        return Keys(self._session)

    def log(self, text: str, *, date: When | None = None, audience: str = "owner") -> Written:
        """Adds a dated line to the Log of the day's note."""
        return self.remember(text, kind="event", date=date, audience=audience)

    def remember(
        self,
        text: str,
        kind: str | None = None,
        *,
        date: When | None = None,
        audience: str = "owner",
    ) -> Written:
        """Files a dated line by its `kind`: event, issue, correction, preference or workflow.

        With no kind, the wording decides, and what is unclear goes to the Inbox.
        """
        with self._session.call(audience) as call:
            return filing.remember(call, text, kind, date)

    def search(
        self,
        query: str,
        limit: int = 10,
        audience: str = "owner",
        *,
        folder: str | Sequence[str] = (),
        tag: str | Sequence[str] = (),
        entity: str | None = None,
        date: When | None = None,
    ) -> list[Hit]:
        """The best entries first. "Quoted phrases" and the filters must hold; the rest ranks."""
        with self._session.call(audience) as call:
            today = call.now.date()
            asked = parse_query(query, today)
            period = None if date is None else parse_period(date, today)
            folders = (folder,) if isinstance(folder, str) else tuple(folder)
            tags = tuple(as_list(tag) if isinstance(tag, str) else tag)

            def answer(catalog: Catalog) -> list[Hit]:
                about = None if entity is None else find_entity(catalog, entity)
                return search(catalog, asked, Filters(folders, tags, about, period), counted(limit))

            return call.read(answer)

    def recall(
        self,
        message: str,
        audience: str = "owner",
        *,
        conversation: str | None = None,
        room: str | None = None,
    ) -> Recall:
        """What to tell an assistant before it answers `message`: a few lines, or nothing.

        Messages with the same `conversation` id are read in the light of the ones before.
        A `room` is a conversation, and a shared one narrows the audience.
        """
        audience, conversation = turns.speaking_in(self._session, room, audience, conversation)
        with self._session.call(audience) as call:
            return turns.recall_for(call, message, conversation)

    def explain(self, message: str, audience: str = "owner") -> Explanation:
        """What `recall` would give, and why. Nothing counts as recalled by it."""
        from vaultsync.memory.explanation import explain

        with self._session.call(audience) as call:
            today, settings = call.now.date(), call.settings
            asked = Asked(parse_query(message, today), today)
            return call.read(lambda it: explain(it, asked, settings.recall, settings.timezone))

    def context(
        self,
        message: str,
        audience: str = "owner",
        *,
        conversation: str | None = None,
        profile: str = "default",
        characters: int | None = None,
        room: str | None = None,
        request: str | None = None,
    ) -> Context:
        """Hot memory, facts, recall, entities and the window, within the budget of a `profile`.

        In a `room` it holds that room's catch-up too: the same again, for the same `request` id.
        """
        with self._session.call(audience) as call:
            if room is not None:
                from vaultsync.facade.rooms import context_in

                return context_in(call, room, request, message, conversation, profile, characters)
            return turns.context_for(call, message, conversation, profile, characters)

    def ask(
        self,
        question: str,
        audience: str = "owner",
        *,
        conversation: str | None = None,
        profile: str = "default",
        room: str | None = None,
    ) -> Answer:
        """An answer with its sources: a language model's if one is set up, else the lines."""
        audience, conversation = turns.speaking_in(self._session, room, audience, conversation)
        return turns.ask(self._session, question, conversation, profile, audience)

    def observe(
        self,
        message: str,
        reply: str = "",
        *,
        conversation: str | None = None,
        speaker: str = "owner",
        room: str | None = None,
        audience: str = "owner",
    ) -> Observed:
        """Keeps at most three facts from what the owner said, and closes a task that they did.
        The assistant's `reply`, and what another `speaker` said, only join the window."""
        from vaultsync.facade.observing import observe

        audience, conversation = turns.speaking_in(self._session, room, audience, conversation)
        return observe(self._session, message, reply, conversation, speaker, audience, room)

    def end_conversation(self, conversation: str, audience: str = "owner") -> bool:
        """Drops its window. Says whether there was one."""
        with self._session.call(audience) as call:
            return self._session.windows.end(conversation, call.audience.name)

    def entity(self, name: str, audience: str = "owner") -> Entity:
        """An entity, or any note, by name, alias or path."""
        with self._session.call(audience) as call:
            return call.read(lambda it: entities.describe(it, find_entity(it, name)))

    def entities(self, type: str | None = None, audience: str = "owner") -> list[Listed]:
        """Every person, project, account, service and concept, or those of one type."""
        with self._session.call(audience) as call:
            return call.read(lambda it: entities.listed(it, type))

    def add_entity(
        self,
        name: str,
        type: str | None = None,
        *,
        aliases: str | Sequence[str] = (),
        about: str | None = None,
        audience: str = "owner",
    ) -> Written:
        """Writes an entity's note (a person's, by default), or adds to the one that it has."""
        names = as_list(aliases) if isinstance(aliases, str) else aliases
        with self._session.call(audience) as call:
            return filing.edit_entity(
                call, lambda it: entity_notes.add_entity(it, name, type, names, about), "add"
            )

    def link_entities(
        self, subject: str, relation: str, other: str, *, audience: str = "owner"
    ) -> Written:
        """`link_entities("Ines", "parent", "Maya")` says that Ines's parent is Maya."""
        with self._session.call(audience) as call:
            return filing.edit_entity(
                call, lambda it: entity_notes.relate(it, subject, relation, other), "link"
            )

    def graph(
        self,
        around: str | None = None,
        *,
        depth: int = 1,
        notes: bool = False,
        audience: str = "owner",
    ) -> Network:
        """The entities and their relations; with `notes`, every note and link; or all that lies
        within `depth` steps of one entity."""
        with self._session.call(audience) as call:

            def answer(catalog: Catalog) -> Network:
                centre = None if around is None else find_entity(catalog, around)
                return export(catalog.graph, centre, counted(depth), notes)

            return call.read(answer)

    def path_between(self, start: str, end: str, audience: str = "owner") -> list[Relation] | None:
        """The steps that lead from one entity to another, or None if nothing joins them."""
        with self._session.call(audience) as call:
            return call.read(
                lambda it: it.graph.route(find_entity(it, start), find_entity(it, end))
            )

    def broken_links(self, audience: str = "owner") -> list[BrokenLink]:
        with self._session.call(audience) as call:
            return call.read(lambda it: list(it.graph.broken))

    def history(
        self,
        query: str = "",
        *,
        note: str | None = None,
        since: When | None = None,
        until: When | None = None,
        limit: int = 20,
        audience: str = "owner",
    ) -> list[Revision]:
        """When entries were added, changed or removed, and by whom. The newest come first."""
        from vaultsync.facade import past

        with self._session.call(audience) as call:
            return past.changes(call, query, note, since, until, limit)

    def note_at(self, note: str, when: When, audience: str = "owner") -> Version:
        """A note as it stood at the end of a day, or in a commit."""
        from vaultsync.facade import past

        with self._session.call(audience) as call:
            return past.note_at(call, note, when)

    def restore(
        self,
        note: str,
        when: When | None = None,
        *,
        version: str | None = None,
        audience: str = "owner",
    ) -> Version:
        """Brings back an earlier version as a new commit; by default, the last one committed.

        Raises StaleError if the note is no longer at the `version` that `notes.read` gave.
        """
        from vaultsync.facade import past

        with self._session.call(audience) as call:
            return past.restore(call, note, when, version)

    def import_from(
        self,
        source: str | os.PathLike[str],
        format: str | None = None,
        *,
        me: str = "Me",
        shared: bool = False,
        dry_run: bool = False,
        restore_deleted: bool = False,
    ) -> Imported:
        """Adds Hermes memory, Claude Code transcripts or chat logs as episodes, each once.

        `format` is `hermes`, `claude` or `chat`. The notes are private, unless `shared`.
        A message that was deleted from the vault stays out, unless `restore_deleted`.
        """
        from vaultsync.facade.importing import import_from

        with self._session.call() as call:
            path = Path(source).expanduser()
            return import_from(call, path, format, shared, me, dry_run, restore_deleted)

    def recover(self, *, dismiss: bool = False) -> list[receipts.LostLine]:
        """Puts back the lines that an editor saved over, or forgets them; commits held writes."""
        with self._session.call() as call:
            session = self._session
            lines = receipts.recover(
                session.repo, call.settings, actor=session.actor, dismiss=dismiss
            )
            session.touched([line.path for line in lines])
            return lines

    def check(
        self,
        *,
        staged: bool = False,
        everything: bool = False,
        fix: bool = False,
        audience: str = "owner",
    ) -> list[Finding]:
        """What the rules find in uncommitted changes, in what is `staged`, or in `everything`.

        With `fix`, what is mechanical is mended first.
        """
        from vaultsync import checking

        if fix and audience == "owner":
            self.facts.encrypt()
        with self._session.call(audience) as call:
            asked = self._session.repo, call.settings, call.audience
            if fix:
                checking.fix(*asked, actor=self._session.actor, everything=everything)
                self._session.touched(["."])
            return checking.check(*asked, staged=staged, everything=everything)

    def commit(self, *, unsettled: Collection[str] = ()) -> Committed:
        """Commits what people have saved, but for the `unsettled` paths."""
        from vaultsync.facade import keeping

        return keeping.commit(self._session, unsettled)

    def sync(
        self,
        *,
        allow_deletions: bool = False,
        unsettled: Collection[str] = (),
        stop: threading.Event | None = None,
    ) -> Synced:
        """Commits, fetches, merges and pushes. Setting `stop` cuts the network calls short."""
        from vaultsync.facade import keeping

        return keeping.sync(self._session, unsettled, allow_deletions, stop)

    def run(self, job: str, *, dry_run: bool = False, if_due: bool = False) -> JobResult:
        """With `if_due`, only if the schedule calls for it and it has not run for that yet."""
        from vaultsync.facade.posting import hear_again
        from vaultsync.facade.ticking import close_ticked, close_ticked_everywhere
        from vaultsync.jobs import schedule

        first = {"digest": hear_again, "mirror": close_ticked_everywhere}
        first |= dict.fromkeys(("note", "collect", "briefing"), close_ticked)
        return schedule.run(self._session, job, dry_run, if_due, first)

    def due_jobs(self, *, upkeep: bool = False) -> list[str]:
        """The jobs whose time has come since they last ran on this device. With `upkeep`, only
        those that neither fetch nor send, and that no timer runs."""
        from vaultsync.jobs import schedule

        with self._session.call() as call:
            return schedule.due(call, upkeep)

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
        from vaultsync.install.claude import install

        audience, _ = turns.speaking_in(self._session, room, audience, None)
        with self._session.call(audience):
            done = install(
                self.root,
                project=None if project is None else Path(project),
                room=room,
                audience=audience,
                uninstall=uninstall,
                dry_run=dry_run,
            )
        return done if uninstall else self._installed(done, keep)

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
        from vaultsync.install.hermes import install

        with self._session.call() as call:
            done = install(
                self.root,
                call.settings,
                home=None if home is None else Path(home),
                private_skills=private_skills,
                uninstall=uninstall,
                dry_run=dry_run,
            )
        return done if uninstall else self._installed(done, keep)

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
        from vaultsync.install.openclaw import install

        audience, _ = turns.speaking_in(self._session, room, audience, None)
        with self._session.call("owner" if uninstall else audience):
            done = install(
                self.root, room=room, audience=audience, uninstall=uninstall, dry_run=dry_run
            )
        return done if uninstall else self._installed(done, keep)

    def _installed(self, done: Setup, keep: bool) -> Setup:
        from vaultsync.facade.episodes import after_install

        return after_install(self._session, done, keep)

    def refresh(self, paths: Collection[str] | None = None) -> None:
        """Takes these paths, or a scan of all, into the index and the graph ahead of any read."""
        with self._session.call() as call:
            self._session.windows.drop_idle()
            if paths is None:
                call.index.tidy(rebuild=False, merge=False)
            else:
                call.index.touch(paths)
            call.read(lambda it: it.graph)

    def compact(self, *, git: bool = True) -> Compacted:
        """Merges the index's shards and packs git's objects. Reads and writes go on meanwhile."""
        from vaultsync.facade import compacting

        return compacting.compact(self._session, git)

    def encode_ahead(self, stop: threading.Event | None = None) -> bool:
        """Works out sentence vectors that recall may need, for some seconds. True if none is left.

        Recall gives the same without that, but later. Reads and writes go on meanwhile.
        """
        from vaultsync.facade import compacting

        return compacting.encode_ahead(self._session, stop or threading.Event())

    def keep_compact(self) -> bool:
        """Starts git's packing if it is due. True if the index is due for `compact` too."""
        from vaultsync.facade import compacting

        return compacting.keep_compact(self._session)

    def notices(self) -> list[str]:
        """What has been logged once and still holds, such as that search runs on keywords."""
        return self._session.notices()

    def index(self, rebuild: bool = False) -> Status:
        """Indexes now, instead of at the next read, and tries again for a missing model."""
        with self._session.call(quiet=True) as call:
            call.index.tidy(rebuild)
            return self.status()

    def status(self, audience: str = "owner") -> Status:
        from vaultsync.health import Status, examine

        try:
            with self._session.call(audience, quiet=True) as call:
                return examine(call)
        except SettingsError as error:
            return Status(False, self.root, [error.problem])
