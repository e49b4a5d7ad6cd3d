"""Finds the plans that the user has mentioned for some days. Nothing is stored for them: they are
sentences of episodes, so they are deleted, synced and kept private with those."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.view import View
from vaultsync.language.date_talk import PAST, PLAN, REMIND, date_talk
from vaultsync.language.pasted import own_words
from vaultsync.language.spoken_dates import SpokenDate, spoken_dates
from vaultsync.memory.changes.later_statements import POSSIBLE, statement_at
from vaultsync.memory.changes.versions import Version, later_versions
from vaultsync.memory.recall.gate.passages import own_passage, words_of
from vaultsync.notes.links import unescaped
from vaultsync.plans.reminders import Reminder

# Of the sentences that name these days, only the latest are read.
_MOST_READ, _MOST_ENCODED, _MOST_FOLLOWED = 300, 60, 12
_WORTH_READING, _POSSIBLE = 0.03, 0.3
# Little but a plan names a day to come, while "today" is in all kinds of talk.
_POSSIBLE_AHEAD = 0.18


@dataclass(frozen=True)
class SpokenPlan:
    """`day` is the first of its days among those that were asked for. A `change` is what was said
    since, and may have moved it or called it off."""

    row: int
    words: str
    said: date
    when: SpokenDate
    day: date
    chance: float = 0
    change: Version | None = None

    @property
    def days(self) -> SpokenDate:
        """For something weekly, that is its next day alone."""
        return SpokenDate(self.day, self.day) if self.when.weekdays else self.when


def spoken_plans(
    reader: IndexReader,
    start: date,
    end: date,
    reminders: Collection[Reminder],
    allowed: np.ndarray | None = None,
    project: str = "",
) -> list[SpokenPlan]:
    """Sorted by day. A sentence that made one of the `reminders` is left to its task."""
    view = reader.view
    named = (view["last_day"] >= start.toordinal()) & (view["first_day"] <= end.toordinal())
    rows = np.flatnonzero(named & view.visible & (True if allowed is None else allowed))
    rows = rows[np.lexsort((view["minute"][rows], view["day"][rows]))][::-1][:_MOST_READ]
    found: dict[object, SpokenPlan] = {}
    for row in rows.tolist():
        words, said = words_of(view, row), view.day(row) or start
        for when in spoken_dates(words, said):
            if (day := when.first_within(start, end)) and _is_own(view, row, words, when):
                plan = SpokenPlan(row, words, said, when, day)
                found.setdefault((words.casefold(), day), plan)
                break
    plans = list(found.values())
    chances = date_talk([plan.words for plan in plans])
    if plans and reader.sentence_vectors.is_available():
        worth = np.flatnonzero(chances[PLAN] + chances[REMIND] >= _WORTH_READING)[:_MOST_ENCODED]
        plans = [plans[at] for at in worth]
        vectors = reader.sentence_vectors.of([own_passage(view, plan.row) for plan in plans])
        chances = date_talk([plan.words for plan in plans], vectors)
    asked = {
        (one.said.date(), 60 * one.said.hour + one.said.minute): one
        for one in reminders
        if one.said
    }

    def has_a_task(plan: SpokenPlan, asks_for_one: float) -> bool:
        reminder = asked.get((plan.said, int(view["minute"][plan.row])))
        return bool(reminder and (asks_for_one >= _POSSIBLE or reminder.task.due == plan.when.end))

    likely = []
    for at, plan in enumerate(plans):
        chance, is_ahead = float(chances[PLAN][at] + chances[REMIND][at]), plan.when.end > plan.said
        # "They booked me in for next Friday" sounds past, but its date can only lie ahead.
        can_be_past = plan.when not in spoken_dates(plan.words, plan.said, ahead=False)
        if is_ahead and not (can_be_past or plan.when.weekdays):
            chance += float(chances[PAST][at])
        is_left_to_task = has_a_task(plan, chances[REMIND][at]) and not plan.when.weekdays
        if chance >= (_POSSIBLE_AHEAD if is_ahead else _POSSIBLE) and not is_left_to_task:
            likely.append(replace(plan, chance=chance))
    return _with_changes(reader, likely, project)


def _with_changes(reader: IndexReader, plans: list[SpokenPlan], project: str) -> list[SpokenPlan]:
    """The plan stays, since the change may have been about something else."""
    plans = sorted(plans, key=lambda plan: plan.day)
    statements = [statement_at(reader.view, plan.row) for plan in plans[:_MOST_FOLLOWED]]
    least = [POSSIBLE] * len(statements)
    found = later_versions(reader, statements, least, project, True) if plans else []
    changes = (versions[0] if versions else None for versions in found)
    return [replace(plan, change=next(changes, None)) for plan in plans]


def _is_own(view: View, row: int, words: str, when: SpokenDate) -> bool:
    """A date in a pasted letter, or in a text to translate, is no plan of the user's."""
    rows = (at for at in view.exchange_rows(row).tolist() if not view.replies[at])
    lines = groupby(rows, key=lambda at: int(view["line"][at]))
    message = "\n".join(unescaped(" ".join(map(view.text, own))) for _, own in lines)
    return words[slice(*when.span)].replace("’", "'") in own_words(message)
