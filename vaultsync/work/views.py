"""Keeps the generated notes in Views/ current: plans which ones change, and commits them at once.

A view depends only on the notes and the date, so devices with the same notes write the same views.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property, partial

from vaultsync.checking import hand_edits
from vaultsync.errors import VaultError
from vaultsync.index.scan import is_excluded, scan
from vaultsync.merge.conflict_tags import CONFLICT, conflict_lines
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.dates import iso_date
from vaultsync.notes.generated import is_as_generated, is_generated, is_hand_edited
from vaultsync.notes.links import without_ending
from vaultsync.privacy.audience import is_under
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.files import is_note, readable_text
from vaultsync.store.status.checked_files import checked_files
from vaultsync.store.working_tree import changed_paths
from vaultsync.work.board import Board, read_board
from vaultsync.work.board_writes import board_locked
from vaultsync.work.nodes.node import BRIEF_DAYS, Node
from vaultsync.work.synced_notes import with_synced_notes
from vaultsync.work.view_text import brief_page, for_you_page, tasks_page, today_page

_BRIEF_ENDING = " brief.md"
_DAY_IN_TITLE = re.compile(r"^# .*, (\d{4}-\d\d-\d\d)$", re.M)
# The dates of two devices in different time zones can be this far apart.
_DATES_APART = timedelta(2)


def files_with_conflict_tag(call: Call) -> list[str]:
    """The settings are listed in any case. It does not use the session, which may be released."""
    repo, excluded = call.session.repo, call.settings.exclude
    has_tag = checked_files(repo, _has_conflict_tag, changed_paths(repo))
    notes = (path for path in has_tag if has_tag[path] and not is_excluded(path, excluded))
    return [SETTINGS_FILE, *sorted(notes)]


def _has_conflict_tag(path: str, text: str) -> str:
    return "yes" if CONFLICT in text and is_note(path) and not original_of(path) else ""


class Views:
    """The views during one run of a job. It first moves any hand edits of them to the Inbox."""

    def __init__(self, call: Call, dry_run: bool, only: str | None = None) -> None:
        """With `only`, it handles the view at that path in place of the board's views."""
        self._call, self._dry_run, self._only = call, dry_run, only
        self._root, self._folder = call.session.repo.root, call.settings.layout.views
        self._tasks_path = f"{self._folder}/Tasks.md"
        self._for_you_path = f"{self._folder}/For you.md"
        self._today_path = f"{self._folder}/Today.md"
        self._planned: dict[str, str] = {}
        self._orphans: list[str] = []
        self._on_disk = self._read()
        self._moves = self._move_hand_edits()

    def exists(self, path: str) -> bool:
        return is_generated(self._on_disk.get(path, ""))

    def any_exist(self) -> bool:
        return any(map(self.exists, self._on_disk))

    def plan(self, path: str, text: str) -> None:
        self._planned[path] = text

    def plan_lists(self, tagged: Iterable[str], *, new: bool) -> None:
        """Plans `Tasks` and `For you`. Without `new`, it plans only a view that exists.

        `tagged` are the `files_with_conflict_tag`.
        """
        board = self._board
        if self.exists(self._tasks_path) or (new and (board.tasks or board.runs)):
            self.plan(self._tasks_path, tasks_page(board))
        exists = self.exists(self._for_you_path)
        has_work = board.tasks or board.runs or board.drafts or board.decisions
        if exists or (new and (has_work or board.nodes or self.any_exist())):
            conflicts = self._count_conflicts(tagged)
            if exists or has_work or conflicts:
                self.plan(self._for_you_path, for_you_page(board, conflicts))

    def plan_today(self, *, new: bool) -> None:
        path = self._today_path
        if self.exists(path) or (new and (self._board.nodes or self._board.tasks)):
            self.plan(path, today_page(self._board, self._day_for(path)))

    def plan_due_briefs(self) -> list[Node]:
        """Plans the briefs that are due or asked for, and the removal of those whose node is gone.

        Returns the nodes that asked for one.
        """
        for path, node in self._briefs.items():
            if node.refresh or self._is_due(node, path):
                self.plan(path, brief_page(self._board, node, self._day_for(path)))
        briefs = (p for p in self._on_disk if p.endswith(_BRIEF_ENDING) and self.exists(p))
        self._orphans = [path for path in briefs if path not in self._briefs]
        return [node for node in self._briefs.values() if node.refresh]

    def plan_outdated_briefs(self) -> None:
        """Plans the existing briefs that no longer agree with the notes."""
        for path, node in self._briefs.items():
            if self.exists(path):
                day = self._day_of(path)
                if not day or brief_page(self._board, node, day) != self._on_disk[path]:
                    self.plan(path, brief_page(self._board, node, self._day_for(path)))

    def write(self, subject: str) -> list[JobChange]:
        """A person's own note at a view's path is left alone, and fails the job at its end."""
        changed = [path for path, text in self._planned.items() if text != self._on_disk.get(path)]
        taken = [path for path in changed if path in self._on_disk and not self.exists(path)]
        edits = {path: partial(self._new_text, path) for path in changed if path not in taken}
        removals = {path: self._on_disk[path] for path in self._orphans}
        if (edits or removals) and not self._dry_run:
            self._call.write(edits, subject, removals=removals)
        if taken:
            raise VaultError(
                f"{taken[0]} is a note of your own, so the view was not written there. "
                "Move it, or set layout.views in vaultsync.yaml to another folder."
            )
        return [
            *self._moves,
            *(JobChange("write", path, "view") for path in edits),
            *(JobChange("remove", path, "brief of a node that is gone") for path in removals),
        ]

    @cached_property
    def _synced(self) -> Call:
        return with_synced_notes(self._call)

    @cached_property
    def _board(self) -> Board:
        return read_board(self._synced, by_clock=False)

    @cached_property
    def _briefs(self) -> dict[str, Node]:
        """Each node, by the path of its brief."""
        nodes = self._board.nodes
        return {f"{self._folder}/{without_ending(n.path)}{_BRIEF_ENDING}": n for n in nodes}

    def _read(self) -> dict[str, str]:
        lists = self._tasks_path, self._for_you_path, self._today_path
        names = sorted(scan(self._root / self._folder, ()).stamps)
        paths = (f"{self._folder}/{name}" for name in names)
        views = (path for path in paths if path in lists or path.endswith(_BRIEF_ENDING))
        wanted = [self._only] if self._only else views
        return {path: text for path in wanted if (text := readable_text(self._root, path))}

    def _move_hand_edits(self) -> list[JobChange]:
        session, settings = self._call.session, self._call.settings
        edited = [
            p for p, old in self._on_disk.items() if is_hand_edited(old) or not self.exists(p)
        ]
        if self._dry_run:
            moved = [
                path for path in edited if self.exists(path) and settings.rules.generated != "off"
            ]
        else:
            moved = hand_edits.move_hand_edits(session, settings, edited)
            self._on_disk = self._read() if moved else self._on_disk
        return [JobChange("move", p, "hand edit to the Inbox") for p in edited if p in moved]

    def _count_conflicts(self, tagged: Iterable[str]) -> dict[str, int]:
        """Returns the number of conflicting entries in each file that has any."""
        counts = {}
        for path in tagged:
            file = None if is_under(path, self._folder) else self._synced.notes.at(path)
            if file and (lines := conflict_lines(path, file.text)):
                counts[path] = len(lines)
        return counts

    def _new_text(self, path: str, old: str) -> str:
        """A view that was edited after the hand edits were moved is left for the next run."""
        is_untouched = not old or is_as_generated(old)
        is_unguarded = self._call.settings.rules.generated == "off" and self.exists(path)
        return self._planned[path] if is_untouched or is_unguarded else old

    def _day_of(self, path: str) -> date | None:
        title = _DAY_IN_TITLE.search(self._on_disk.get(path, ""))
        return iso_date(title[1]) if title else None

    def _day_for(self, path: str) -> date:
        """A device whose date is behind keeps the view's, or two would rewrite it in turn."""
        today, last = self._call.now.date(), self._day_of(path)
        return last if last and today < last <= today + _DATES_APART else today

    def _is_due(self, node: Node, path: str) -> bool:
        if not node.brief or node.archived:
            return False
        last = self._day_of(path)
        return not last or not 0 <= (self._day_for(path) - last).days < BRIEF_DAYS[node.brief]


def rewrite_merged_views(call: Call, _: list[str]) -> None:
    """Updates the existing views after a merge. The next `mirror` reports what fails here."""
    with suppress(VaultError), board_locked(call):
        if (views := Views(call, dry_run=False)).any_exist():
            views.plan_lists(files_with_conflict_tag(call), new=False)
            views.plan_today(new=False)
            views.plan_outdated_briefs()
            views.write("mirror: views after a merge")
