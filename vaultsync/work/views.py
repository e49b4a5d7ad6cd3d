"""The generated notes in Views/, and the morning brief.

Each is a function of the notes and the date, so two devices with the same notes write the same.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property, partial

from vaultsync.checking import hand_edits
from vaultsync.errors import VaultError
from vaultsync.index.scan import scan
from vaultsync.notes.generated import is_generated, is_hand_edited
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.store.files import readable_text
from vaultsync.store.writes.transaction import write
from vaultsync.work import view_text
from vaultsync.work.board import Board, read_board
from vaultsync.work.board_writes import board_locked
from vaultsync.work.nodes.node import BRIEF_DAYS, Node
from vaultsync.work.synced_notes import SyncedNotes

# Two clocks that are both right can be this many dates apart.
_DATES_APART = timedelta(2)


class Views:
    """One run of a job. It starts by moving hand edits of the views to the Inbox."""

    def __init__(self, call: Call, dry_run: bool, only: str | None = None) -> None:
        """With `only`, it has to do with that one view, which is not one of the board's."""
        self._only = only
        self._call, self._dry_run, self._layout = call, dry_run, call.settings.layout
        self._planned: dict[str, str] = {}
        self._orphans: list[str] = []
        self._old = self._read()
        self._changes = self._move_hand_edits()

    @cached_property
    def _cards(self) -> SyncedNotes:
        return SyncedNotes(
            self._call.session.note_cache, self._call.session.repo, self._call.settings
        )

    @cached_property
    def picture(self) -> Board:
        return read_board(self._cards, self._call.settings, self._call.audience)

    def exists(self, path: str) -> bool:
        return is_generated(self._old.get(path, ""))

    @property
    def exist(self) -> bool:
        return any(map(self.exists, self._old))

    def plan(self, path: str, text: str) -> None:
        self._planned[path] = text

    def plan_lists(self, *, new: bool) -> None:
        """Without `new`, only those that exist."""
        picture, tasks, for_you = self.picture, *self._list_paths
        if self.exists(tasks) or (new and (picture.tasks or picture.runs)):
            self._planned[tasks] = view_text.task_list(picture)
        has_work = picture.tasks or picture.runs or picture.drafts or picture.decisions
        if self.exists(for_you) or (new and (has_work or picture.nodes or self.exist)):
            conflicts = list(self._cards.conflicts())
            if self.exists(for_you) or has_work or conflicts:
                self._planned[for_you] = view_text.for_you(picture, conflicts)

    def plan_today(self, *, new: bool) -> None:
        path = view_text.today_path(self._layout)
        if self.exists(path) or (new and (self.picture.nodes or self.picture.tasks)):
            self._planned[path] = view_text.today(self.picture, self._day_for(path))

    def plan_due_briefs(self) -> list[Node]:
        """Gives the nodes that asked."""
        paths = {view_text.brief_path(node, self._layout): node for node in self.picture.nodes}
        for path, node in paths.items():
            if node.refresh or self._is_due(node, path):
                self._planned[path] = view_text.area_brief(self.picture, node, self._day_for(path))
        briefs = (path for path in self._old if path.endswith(view_text.BRIEF_ENDING))
        self._orphans = [it for it in briefs if it not in paths and not self._is_a_persons(it)]
        return [node for node in paths.values() if node.refresh]

    def plan_outdated_briefs(self) -> None:
        """Those that the notes no longer bear out."""
        for node in self.picture.nodes:
            if self.exists(path := view_text.brief_path(node, self._layout)):
                made_for: Callable[[date], str] = partial(view_text.area_brief, self.picture, node)
                day = view_text.day_of(self._old[path])
                if not day or made_for(day) != self._old[path]:
                    self._planned[path] = made_for(self._day_for(path))

    def write(self, subject: str) -> list[JobChange]:
        """A person's own note at a view's path is left alone, and fails the job at its end."""
        changed = {p: text for p, text in self._planned.items() if text != self._old.get(p)}
        taken = [path for path in changed if self._is_a_persons(path)]
        edits = {p: partial(self._replaced, p, t) for p, t in changed.items() if p not in taken}
        removals = {path: self._old[path] for path in self._orphans}
        if (edits or removals) and not self._dry_run:
            session, audience = self._call.session, self._call.audience
            try:
                asked = session.repo, self._call.settings, edits, subject
                write(*asked, actor=session.actor, audience=audience, removals=removals)
            finally:
                session.touched([*edits, *removals])
        if taken:
            raise VaultError(
                f"{taken[0]} is a note of your own, so the view was not written there. "
                "Move it, or set layout.views in vaultsync.yaml to another folder."
            )
        return [
            *self._changes,
            *(JobChange("write", path, "view") for path in edits),
            *(JobChange("remove", path, "brief of a node that is gone") for path in removals),
        ]

    @property
    def _list_paths(self) -> tuple[str, str]:
        return view_text.tasks_path(self._layout), view_text.for_you_path(self._layout)

    def _read(self) -> dict[str, str]:
        root, folder = self._call.session.repo.root, self._layout.views
        own = (*self._list_paths, view_text.today_path(self._layout))
        paths = (f"{folder}/{name}" for name in sorted(scan(root / folder, ()).stamps))
        ours = (it for it in paths if it in own or it.endswith(view_text.BRIEF_ENDING))
        wanted = [self._only] if self._only else ours
        return {path: text for path in wanted if (text := readable_text(root, path))}

    def _move_hand_edits(self) -> list[JobChange]:
        session, settings = self._call.session, self._call.settings
        edited = [p for p, text in self._old.items() if is_hand_edited(text) or not self.exists(p)]
        if self._dry_run:
            moved = [it for it in edited if self.exists(it) and settings.rules.generated != "off"]
        else:
            moved = hand_edits.move_hand_edits(session, settings, edited)
            self._old = self._read() if moved else self._old
        return [JobChange("move", it, "hand edit to the Inbox") for it in edited if it in moved]

    def _is_a_persons(self, path: str) -> bool:
        return path in self._old and not self.exists(path)

    def _replaced(self, path: str, new: str, old: str) -> str:
        """What was typed since the hand edits were moved waits for the next run."""
        is_sound = not old or (is_generated(old) and not is_hand_edited(old))
        is_unguarded = self._call.settings.rules.generated == "off" and self.exists(path)
        return new if is_sound or is_unguarded else old

    def _day_for(self, path: str) -> date:
        """A device whose date is behind keeps the later one, or the two would take turns."""
        today, last = self._call.now.date(), view_text.day_of(self._old.get(path, ""))
        return last if last and today < last <= today + _DATES_APART else today

    def _is_due(self, node: Node, path: str) -> bool:
        if not node.brief or node.archived:
            return False
        last = view_text.day_of(self._old.get(path, ""))
        return not last or not 0 <= (self._day_for(path) - last).days < BRIEF_DAYS[node.brief]


def rewrite_merged_views(call: Call, _: list[str]) -> None:
    """Makes no new view. What cannot be done now is left for the next `mirror` to report."""
    with suppress(VaultError), board_locked(call):
        if (views := Views(call, dry_run=False)).exist:
            views.plan_lists(new=False)
            views.plan_today(new=False)
            views.plan_outdated_briefs()
            views.write("mirror: views after a merge")
