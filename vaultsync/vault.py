"""Vault, the public interface. It puts each feature's api.py in its place."""

from __future__ import annotations

import os
import threading
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vaultsync.health.api import HealthApi
from vaultsync.importing.api import ImportApi
from vaultsync.install.api import InstallApi
from vaultsync.jobs.api import JobApi
from vaultsync.memory.entities.api import EntityApi
from vaultsync.memory.facts.fact_cache import facts_for_index
from vaultsync.memory.hot.api import HotMemory
from vaultsync.memory.recall import api as turns
from vaultsync.memory.recall.api import RecallApi
from vaultsync.memory.remember.api import RememberApi
from vaultsync.memory.search_api import SearchApi
from vaultsync.notebook.note_history import HistoryApi
from vaultsync.progress import Progress, no_progress
from vaultsync.session.call import Call, Session
from vaultsync.session.room_audience import audience_and_conversation, in_project
from vaultsync.store.setup.vault_init import initialise

if TYPE_CHECKING:
    from vaultsync.chat.api import Conversations
    from vaultsync.chat.inbox import Messages
    from vaultsync.chat.learn import Observation
    from vaultsync.chat.project_api import Projects
    from vaultsync.conflicts.api import Conflicts
    from vaultsync.forgetting.api import Forgetting
    from vaultsync.forgetting.erasing import Erasing
    from vaultsync.forgetting.removal import Forgot
    from vaultsync.health.overview import Overview
    from vaultsync.lines.api import Lines
    from vaultsync.memory.episodes.api import Episodes
    from vaultsync.memory.facts.api import Facts
    from vaultsync.memory.journal.api import Journal
    from vaultsync.memory.key_management import Keys
    from vaultsync.memory.recall.context import Context
    from vaultsync.notebook.api import Notes
    from vaultsync.notes.fact_lines import FactLine
    from vaultsync.rooms.api import Rooms
    from vaultsync.rules.change import Finding
    from vaultsync.settings.config import Settings
    from vaultsync.sync.api import SyncSteps
    from vaultsync.sync.cycle import Synced
    from vaultsync.sync.edit_commit import Committed
    from vaultsync.sync.outgoing import OnSecrets
    from vaultsync.sync.rewritten_remote import OnRewrite
    from vaultsync.work.decisions import Decisions
    from vaultsync.work.drafts import Drafts
    from vaultsync.work.nodes.api import Nodes
    from vaultsync.work.tasks.api import Tasks
    from vaultsync.work.workers import Workers


def open_session(root: Path, actor: str, progress: Progress) -> Session:
    return Session(root, actor, progress, overlay=facts_for_index, apply_forgotten=_apply_forgotten)


def _apply_forgotten(call: Call, paths: Collection[str]) -> None:
    from vaultsync.forgetting.upkeep import apply_forgotten_after_write

    apply_forgotten_after_write(call, paths)


def _forget_copies(call: Call, line: FactLine, words: str) -> tuple[str, list[str]]:
    from vaultsync.forgetting.api import forget_copies_of_fact

    return forget_copies_of_fact(call, line, words)


def _sync_steps() -> SyncSteps:
    """What the features do around a commit and a merge, in order."""
    from vaultsync.checking import hand_edits
    from vaultsync.forgetting.upkeep import apply_forgotten_in_sync
    from vaultsync.memory.episodes import episode_commits
    from vaultsync.memory.facts import fact_writes
    from vaultsync.memory.hot import api as hot
    from vaultsync.sync.api import SyncSteps
    from vaultsync.work import views
    from vaultsync.work.tasks.task_merge import merge_with_tasks

    return SyncSteps(
        before_commit=[
            apply_forgotten_in_sync,
            episode_commits.prepare_episodes,
            fact_writes.encrypt_typed_facts,
        ],
        after_commit=[
            episode_commits.tidy_episodes,
            hand_edits.move_committed_hand_edits,
            hot.tidy_after_edit,
        ],
        after_merge=[
            apply_forgotten_in_sync,
            fact_writes.repair_merged_facts,
            views.rewrite_merged_views,
        ],
        merger=merge_with_tasks,
    )


class Vault(
    RememberApi,
    SearchApi,
    RecallApi,
    EntityApi,
    HistoryApi,
    InstallApi,
    JobApi,
    HealthApi,
    ImportApi,
):
    """An open vault. It may be shared between threads, and opened by many processes at once.

    `actor` is recorded on each commit. `progress` is called during long work. Every refusal is a
    VaultError. `audience` is `owner`, or `shared` for what others may see.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, actor: str = "api", progress: Progress = no_progress
    ) -> None:
        super().__init__(open_session(Path(path), actor, progress))
        self.root = self._session.repo.root
        self.origin = "existing"
        """How `init` found it: `created`, `adopted` or `existing`."""

    @classmethod
    def init(
        cls, path: str | os.PathLike[str], *, actor: str = "api", progress: Progress = no_progress
    ) -> Self:
        """Starts a vault in an empty or missing folder, or adopts the notes that are there."""
        folder = initialise(Path(path))
        vault = cls(folder.root, actor=actor, progress=progress)
        vault.origin = folder.how
        return vault

    def close(self) -> None:
        """Closes the index and stops watching for edits. A later call opens them again."""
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
        from vaultsync.notebook.api import Notes

        return Notes(self._session)

    @property
    def conflicts(self) -> Conflicts:
        """What a merge left to settle: `vault.conflicts.list()`, and settle."""
        from vaultsync.conflicts.api import Conflicts

        return Conflicts(self._session)

    @property
    def journal(self) -> Journal:
        """Private entries, typed or spoken: `vault.journal.add("Slept well")`."""
        from vaultsync.memory.journal.api import Journal

        return Journal(self._session)

    @property
    def messages(self) -> Messages:
        """For a chat, which may hand a message over twice: `vault.messages.keep(id, text, sent)`"""
        from vaultsync.chat.inbox import Messages

        return Messages(self._session)

    @property
    def settings(self) -> Settings:
        """vaultsync.yaml, as it is on disk now."""
        return self._session.settings()

    def audience_in(self, room: str | None, audience: str = "owner") -> str:
        """The audience of a call from that room: a shared room narrows it. It makes no note."""
        return audience_and_conversation(self._session, room, audience, None)[0]

    def acting_as(self, actor: str) -> AbstractContextManager[None]:
        """Within the block, this thread's commits name another actor."""
        return self._session.acting_as(actor)

    def in_conversation(self, room: str | None = None) -> AbstractContextManager[None]:
        """Within the block, this thread's calls come from a chat. What they make as `owner` is
        private, unless they ask to share it."""
        return self._session.in_conversation(room)

    @property
    def facts(self) -> Facts:
        """`vault.facts.add("Atlas deploys from main")`, list, verify, correct and forget."""
        from vaultsync.memory.facts.api import Facts
        from vaultsync.memory.hot.corrected_facts import correct_hot_memory

        return Facts(self._session, _forget_copies, correct_hot_memory)

    @property
    def forgetting(self) -> Forgetting:
        """`vault.forgetting.find("the clinic visit")`, remove, line, undo and undoable."""
        from vaultsync.forgetting.api import Forgetting

        return Forgetting(self._session)

    def forget(self, what: str, *, audience: str = "owner") -> Forgot:
        """Hides every sure copy now, and deletes them after 24 hours in which it can be undone.

        To show the matches before anything is removed, use `forgetting`.
        """
        from vaultsync.forgetting.api import forget_unconfirmed

        with self._session.call(audience) as call:
            return forget_unconfirmed(call, what)

    @property
    def lines(self) -> Lines:
        """One sentence: `vault.lines.correct(path, line, seen, text)`, forget, pin and move."""
        from vaultsync.lines.api import Lines

        return Lines(self._session, self.facts)

    @property
    def erasing(self) -> Erasing:
        """Forgets, and rewrites git's history: `vault.erasing.erase(vault.erasing.find(what))`."""
        from vaultsync.forgetting.erasing import Erasing

        return Erasing(self._session, self.sync)

    @property
    def rooms(self) -> Rooms:
        """`vault.rooms.post("kitchen", "I paid the deposit")`, catchup, add, set, list, flush."""
        from vaultsync.rooms.api import Rooms

        return Rooms(self._session)

    @property
    def conversations(self) -> Conversations:
        """An assistant's turns: `vault.conversations.prompt(where, message)`, turn, compact."""
        from vaultsync.chat.api import Conversations

        return Conversations(self._session)

    @property
    def projects(self) -> Projects:
        """Where the user works: `vault.projects.tie("billing-v2", "Atlas")`, list and at."""
        from vaultsync.chat.project_api import Projects

        return Projects(self._session)

    @property
    def episodes(self) -> Episodes:
        """The conversations: `vault.episodes.browse()`, search, read, on, off, pause and show."""
        from vaultsync.memory.episodes.api import Episodes

        return Episodes(self._session)

    @property
    def tasks(self) -> Tasks:
        """`vault.tasks.add("Pay the water bill", due="Friday")`, list, show, set and did."""
        from vaultsync.work.tasks.api import Tasks

        return Tasks(self._session)

    @property
    def nodes(self) -> Nodes:
        """Areas and projects: `vault.nodes.add("Kitchen refit", areas=["Home"])`."""
        from vaultsync.work.nodes.api import Nodes

        return Nodes(self._session)

    @property
    def workers(self) -> Workers:
        """`vault.workers.start("Compare the quotes", room="home")`, done and list."""
        from vaultsync.work.workers import Workers

        return Workers(self._session)

    @property
    def drafts(self) -> Drafts:
        """`vault.drafts.add("Letter", text)`, list, show, accept, send_back and revise."""
        from vaultsync.work.drafts import Drafts

        return Drafts(self._session)

    @property
    def decisions(self) -> Decisions:
        """`vault.decisions.add("Which tiles?", ["Slate", "Cork"])`, list, show and pick."""
        from vaultsync.work.decisions import Decisions

        return Decisions(self._session)

    @property
    def overview(self) -> Overview:
        """For the owner's eyes: all the work, the rooms, a part of the graph, feeds and sync."""
        from vaultsync.health.overview import Overview

        return Overview(self._session)

    @property
    def keys(self) -> Keys:
        """The keys of personal facts: show, export, load and rotate."""
        from vaultsync.memory.key_management import Keys

        return Keys(self._session)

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
        project: str | None = None,
    ) -> Context:
        """Hot memory, facts, recall, entities and the window, within the budget of a `profile`.

        In a `room` it holds that room's catch-up too: the same again, for the same `request` id.
        In a `project` it has what holds there.
        """
        with self._session.call(audience) as call:
            call = in_project(call, project)
            if room is not None:
                from vaultsync.rooms.api import context_in

                return context_in(call, room, request, message, conversation, profile, characters)
            from vaultsync.plans.by_date import memories_by_date

            dated = memories_by_date(call, message)
            return turns.context_for(call, message, conversation, profile, characters, dated)

    def observe(
        self,
        message: str,
        reply: str = "",
        *,
        conversation: str | None = None,
        speaker: str = "owner",
        room: str | None = None,
        project: str | None = None,
        audience: str = "owner",
    ) -> Observation:
        """Keeps at most three facts from what the owner said, and closes a task that they did.
        The assistant's `reply`, and what another `speaker` said, only join the window."""
        from vaultsync.chat.learn import observe

        audience, conversation = audience_and_conversation(
            self._session, room, audience, conversation
        )
        return observe(
            self._session, message, reply, conversation, speaker, audience, room, project=project
        )

    def check(
        self,
        *,
        staged: bool = False,
        everything: bool = False,
        fix: bool = False,
        audience: str = "owner",
    ) -> list[Finding]:
        """What the rules find in uncommitted changes, in what is `staged`, or in `everything`.

        With `fix`, whatever needs no judgement is fixed first.
        """
        from vaultsync.checking.api import check

        if fix and audience == "owner":
            self.facts.encrypt()
        return check(self._session, audience, staged=staged, everything=everything, fix=fix)

    def commit(self, *, unsettled: Collection[str] = ()) -> Committed:
        """Commits what people have saved, but for the `unsettled` paths."""
        from vaultsync.sync.api import commit

        return commit(self._session, _sync_steps(), unsettled)

    def sync(
        self,
        *,
        allow_deletions: bool = False,
        unsettled: Collection[str] = (),
        stop: threading.Event | None = None,
        secrets: OnSecrets = "hold",
        rewritten: OnRewrite = "ask",
    ) -> Synced:
        """Commits, fetches, merges and pushes. Setting `stop` cuts the network calls short.

        `secrets` is what to do about unsent commits that have one: `hold`, `mask` or `send`.
        `rewritten` is what to do if the remote has dropped commits: `ask`, `accept` or `restore`.
        """
        from vaultsync.sync.api import sync

        steps = _sync_steps()
        return sync(self._session, steps, unsettled, allow_deletions, stop, secrets, rewritten)

    def notices(self) -> list[str]:
        """What has been logged once and still holds, such as that search runs on keywords."""
        return self._session.notices()
