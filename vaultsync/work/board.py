"""All the work at one moment, and the part of it that lies under a node."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from vaultsync.errors import Problem
from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.audience import Audience
from vaultsync.session.note_cache import NoteCache
from vaultsync.settings.config import Settings
from vaultsync.work import decisions, drafts, workers
from vaultsync.work.decisions import Decision, read_decisions
from vaultsync.work.drafts import Draft, read_drafts
from vaultsync.work.nodes import node
from vaultsync.work.nodes.node import Hierarchy, Node, read_nodes
from vaultsync.work.tasks.task import Task, by_urgency, read_tasks
from vaultsync.work.workers import Run, read_runs


@dataclass(frozen=True)
class Board:
    """`runs` are those that are running, and `drafts` those that are open."""

    nodes: list[Node]
    tasks: list[Task]
    runs: list[Run]
    drafts: list[Draft]
    decisions: list[Decision]

    @cached_property
    def web(self) -> Hierarchy:
        return Hierarchy(self.nodes)

    @cached_property
    def live_tasks(self) -> list[Task]:
        """The most urgent first."""
        return sorted((it for it in self.tasks if it.state in LIVE), key=by_urgency)

    @property
    def open_decisions(self) -> list[Decision]:
        return [it for it in self.decisions if it.state == "open"]

    def handle(self, task: Task) -> str:
        """Its uid, which outlasts a renumbering. A copied note shares that, and goes by path."""
        return task.uid if self._uids[task.uid] == 1 else task.path

    @cached_property
    def _uids(self) -> Counter[str]:
        return Counter(it.uid for it in self.tasks)

    def done_since(self, day: date) -> list[Task]:
        """The latest first. One that a hand closed, with no line in its log, has no day."""
        done = (it for it in self.tasks if it.state == "done" and (it.changed or date.min) >= day)
        return sorted(done, key=lambda it: it.changed or date.min)[::-1]

    def under(self, node: Node) -> "Board":
        return self.of({node.path, *self.web.below([node.path])})

    def of(self, paths: Collection[str | None]) -> "Board":
        """None stands for the work that has no node."""
        places = sorted(at for path in paths for at in self._places[path])
        return Board(
            [node for node in self.nodes if node.path in paths],
            [self.tasks[at] for at in places],
            [it for it in self.runs if self._known(it.node) in paths],
            [it for it in self.drafts if self._known(it.node) in paths],
            [it for it in self.decisions if self._known(it.node) in paths],
        )

    def _known(self, path: str | None) -> str | None:
        return path if path in self.web.nodes else None

    @cached_property
    def _places(self) -> dict[str | None, list[int]]:
        places = defaultdict(list)
        for at, task in enumerate(self.tasks):
            places[self._known(task.node)].append(at)
        return places


def read_board(
    cache: NoteCache, settings: Settings, audience: Audience, now: datetime | None = None
) -> Board:
    return Board(
        read_nodes(cache, settings, audience),
        read_tasks(cache, settings, audience),
        [it for it in read_runs(cache, settings, audience, now) if it.state == "running"],
        [it for it in read_drafts(cache, settings, audience) if it.state == "open"],
        read_decisions(cache, settings, audience),
    )


def board_problems(
    cache: NoteCache, settings: Settings, audience: Audience, now: datetime
) -> list[Problem]:
    asked = cache, settings, audience
    return [
        *node.problems(*asked),
        *workers.problems(*asked, now),
        *drafts.problems(*asked),
        *decisions.problems(*asked),
    ]
