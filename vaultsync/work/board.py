"""The board: all the work at one moment, and what is wrong with its notes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from vaultsync.errors import Problem
from vaultsync.notes.task_states import LIVE
from vaultsync.session.call import Call
from vaultsync.work.decisions import DECISION, Decision, decision_problems, read_decisions
from vaultsync.work.drafts import DRAFT, Draft, read_drafts
from vaultsync.work.items import item_problems
from vaultsync.work.nodes.node import Hierarchy, Node, node_problems, read_nodes
from vaultsync.work.tasks.task import Task, by_urgency
from vaultsync.work.tasks.task_records import read_tasks, task_problems
from vaultsync.work.workers import RUN, Run, read_runs, run_problems


@dataclass(frozen=True)
class Board:
    """Every node, task and decision, with the `runs` that are running and the open `drafts`."""

    nodes: list[Node]
    tasks: list[Task]
    runs: list[Run]
    drafts: list[Draft]
    decisions: list[Decision]

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.nodes)

    @cached_property
    def live_tasks(self) -> list[Task]:
        """The tasks that are still to be done, the most urgent first."""
        return sorted((task for task in self.tasks if task.state in LIVE), key=by_urgency)

    @property
    def open_decisions(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.state == "open"]

    def handle(self, task: Task) -> str:
        """Returns a name for the task that outlasts a renumbering: its uid, or its path if a copy
        of the note has the same uid."""
        return task.uid if self._uid_counts[task.uid] == 1 else task.path

    @cached_property
    def _uid_counts(self) -> Counter[str]:
        return Counter(task.uid for task in self.tasks)

    def done_since(self, day: date) -> list[Task]:
        """Returns the latest first. A task with no line in its log counts as done long ago."""
        done = (t for t in self.tasks if t.state == "done" and (t.changed or date.min) >= day)
        return sorted(done, key=lambda task: task.changed or date.min)[::-1]

    def under(self, node: Node) -> "Board":
        return self.of({node.path, *self.hierarchy.below([node.path])})

    def of(self, paths: Collection[str | None]) -> "Board":
        """Returns the work of the nodes at `paths`. None stands for the work that has no node."""
        positions = sorted(at for path in paths for at in self._task_positions[path])
        return Board(
            [node for node in self.nodes if node.path in paths],
            [self.tasks[at] for at in positions],
            [run for run in self.runs if self._node_of(run) in paths],
            [draft for draft in self.drafts if self._node_of(draft) in paths],
            [decision for decision in self.decisions if self._node_of(decision) in paths],
        )

    def _node_of(self, work: Task | Run | Draft | Decision) -> str | None:
        return work.node if work.node in self.hierarchy.nodes else None

    @cached_property
    def _task_positions(self) -> dict[str | None, list[int]]:
        positions = defaultdict(list)
        for at, task in enumerate(self.tasks):
            positions[self._node_of(task)].append(at)
        return positions


def read_board(call: Call, *, by_clock: bool = True) -> Board:
    """Without `by_clock`, a run is stale only if its note says so."""
    return Board(
        read_nodes(call),
        read_tasks(call),
        [run for run in read_runs(call, by_clock=by_clock) if run.state == "running"],
        [draft for draft in read_drafts(call) if draft.state == "open"],
        read_decisions(call),
    )


def board_problems(call: Call) -> Iterator[Problem]:
    yield from node_problems(call)
    for kind in (RUN, DRAFT, DECISION):
        yield from item_problems(call, kind)
    yield from (*run_problems(call), *decision_problems(call), *task_problems(call))
