"""Answers a message that asks about some days, or about what is coming, from all that has a day."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

from vaultsync.index.index import IndexReader
from vaultsync.index.moved_messages import project_at
from vaultsync.index.project_names import project_key
from vaultsync.index.sentence_vectors import Passage
from vaultsync.language.date_talk import ASKS_AHEAD, ASKS_DAY, PLAN, date_talk
from vaultsync.language.pasted import own_words
from vaultsync.language.sentences import sentence_spans
from vaultsync.language.spoken_dates import SpokenDate, spoken_dates
from vaultsync.language.wording import shorten
from vaultsync.memory.recall.api import HostConversation
from vaultsync.memory.recall.dated_words import date_marks
from vaultsync.memory.recall.gate.shortlist import rows_in_context
from vaultsync.memory.recall.selection import Memory, quote_around
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.plans.reminders import read_reminders
from vaultsync.plans.spoken_plans import SpokenPlan, spoken_plans
from vaultsync.session.call import Call
from vaultsync.work.tasks.task_records import read_task_records

_WORTH_READING = 0.04
# A message that names a later day is seldom idle talk, and gets lines only if that day has some.
_LIKELY, _LIKELY_FOR_TODAY, _LIKELY_FOR_LATER = 0.5, 0.4, 0.25
# A longer message is read a sentence at a time, from both ends.
_SHORT_MESSAGE, _SENTENCES = 200, 3
_AHEAD, _FURTHER = timedelta(14), timedelta(90)
# Whoever asks about today also wants to hear of a deadline this near.
_NEAR = timedelta(2)
_MOST_LINES, _MOST_OVERDUE, _LINE = 8, 3, 240


@dataclass(frozen=True)
class _Question:
    """With no `days` it asks what is coming. Only one that `asks` gets the whole of a day."""

    days: list[SpokenDate]
    asks: bool


@dataclass(frozen=True)
class _Dated:
    """A line of the answer. It `is_vague` if it may be on any day of a long stretch."""

    day: date
    memory: Memory
    is_own: bool
    is_vague: bool = False
    is_deadline: bool = False
    is_weekly: bool = False


def memories_by_date(
    call: Call, message: str, host: HostConversation | None = None
) -> list[Memory]:
    """What was said in the conversation of a `host` is left out, since its model has that."""
    if not (call.audience.is_owner and (question := _question_in(call, message))):
        return []
    today, lines = call.now.date(), list[_Dated]()
    for days in question.days or [SpokenDate(today, today + _FURTHER)]:
        start = today if days.is_deadline else max(today, days.start)
        is_from_today = question.asks and start == today
        first, last = date.min if is_from_today else start, days.end + _NEAR * is_from_today
        found = call.read(partial(_lines, call, host, first, last))
        lines += (line for line in found if line.day <= days.end or line.is_deadline)
    if call.project and not (question.days and question.asks):
        lines = [line for line in lines if line.is_own]
    if not question.days:
        lines = [line for line in lines if not line.is_weekly]
        soon = [line for line in lines if line.day <= today + _AHEAD]
        lines = soon if len(soon) > 2 else sorted(lines, key=lambda line: line.day)[:3]
    # Old overdue tasks must not take the places of the days that were asked about.
    overdue = sorted((line for line in lines if line.day < today), key=lambda line: line.day)
    lines = [line for line in lines if line.day >= today] + overdue[-_MOST_OVERDUE:]
    lines.sort(key=lambda line: (not line.is_own, line.is_vague, line.day))
    memories = list({line.memory.text: line.memory for line in lines}.values())
    if (more := len(memories) - _MOST_LINES) > 0:
        notice = Memory(f"{more} more with a day are not shown", "", "by date", None, None)
        return [*memories[:_MOST_LINES], notice]
    return memories


def _question_in(call: Call, message: str) -> _Question | None:
    texts, today = [text := own_words(message)], call.now.date()
    if len(text) > _SHORT_MESSAGE:
        spans = sentence_spans(text)
        texts = [text[a:b] for a, b in sorted({*spans[:_SENTENCES], *spans[-_SENTENCES:]})]
    for text in texts:
        days = [day for found in spoken_dates(text, today) for day in _next_days(found)]
        if days and not (days := [found for found in days if found.end >= today][:3]):
            continue
        kinds = (ASKS_DAY, ASKS_AHEAD, PLAN) if days else (ASKS_DAY, ASKS_AHEAD)
        chances, vectors = date_talk([text]), call.sentence_vectors
        if sum(chances[kind][0] for kind in kinds) >= _WORTH_READING and vectors.is_available():
            chances = date_talk([text], vectors.of([Passage(text)]))
        asking = float(chances[ASKS_DAY][0] + chances[ASKS_AHEAD][0])
        least = _LIKELY_FOR_LATER if any(day.end > today for day in days) else _LIKELY_FOR_TODAY
        if sum(chances[kind][0] for kind in kinds) >= (least if days else _LIKELY):
            return _Question(days, asking >= float(chances[PLAN][0]))
    return None


def _next_days(found: SpokenDate) -> list[SpokenDate]:
    """A question about "Mondays" is answered for the next Monday."""
    days = (found.start + timedelta((day - found.start.weekday()) % 7) for day in found.weekdays)
    return [SpokenDate(day, day) for day in sorted(days)] or [found]


def _lines(
    call: Call, host: HostConversation | None, first: date, last: date, reader: IndexReader
) -> list[_Dated]:
    """Only a task can lie before today."""
    view, today, project = reader.view, call.now.date(), call.project
    own, start = reader.projects.rows_of([project] if project else []), max(first, today)
    records, lines = read_task_records(call), []
    reminders, names = read_reminders(call), reader.projects.names_of(project)
    nodes = {note.path for note in reader.projects.notes_of(project)} - {None}
    for record in records.values():
        if (task := record.task).state in LIVE and task.due and first <= task.due <= last:
            is_the_users = task.owner == PERSON or task.waits_on_person
            said_in = project_key(record.front.get("project", ""))
            is_own = said_in in names or task.node in nodes
            reminder = reminders.get(task)
            words = reminder.words if reminder else display_text(task.title)
            owner = "" if is_the_users else f", with {task.owner}"
            due = f"{'overdue since' if task.due < today else 'due'} {_day(task.due)}{owner}"
            memory = Memory(shorten(words, _LINE), f"{task.id}, {due}", task.path, task.path, None)
            memory = replace(memory, encrypted=(words,) * bool(reminder and reminder.is_encrypted))
            lines.append(_Dated(task.due, memory, is_own or not project, is_deadline=True))
    for day, words, source in from_feeds(call, first, last):
        lines.append(_Dated(day, Memory(words, _day(day), source, None, None), not project))
    unknown = ~rows_in_context(view, host.conversation, host.compacted) if host else None
    for plan in spoken_plans(reader, start, last, reminders.values(), unknown, project):
        when = plan.when
        traits = when.end - when.start > _AHEAD, when.is_deadline, bool(when.weekdays)
        memory, is_own = _quoting(reader, plan, project, today), not project or bool(own[plan.row])
        lines.append(_Dated(plan.day, memory, is_own, *traits))
    return lines


def _day(day: date) -> str:
    return str(SpokenDate(day, day))


def from_feeds(call: Call, first: date, last: date) -> Iterator[tuple[date, str, str]]:
    """What this device fetched last. Nothing is fetched for a message."""
    # Most messages never get here, and need not load the feeds.
    from vaultsync.feeds.readings import TODOIST, load_readings

    readings, today = load_readings(call.session.repo.state_dir), call.now.date()
    for day, event in readings.events_within(max(first, today), last):
        place = f", at {event.place}" if event.place else ""
        yield day, shorten(f"{event.time_block(day)} {event.title}{place}", _LINE), "calendar"
    if readings.todos and readings.feeds[TODOIST].of_day(today):
        for todo in (todo for todo in readings.todos if first <= todo.due <= last):
            yield todo.due, f"Due: {shorten(todo.text, _LINE)}", "Todoist"


def _quoting(reader: IndexReader, plan: SpokenPlan, project: str, today: date) -> Memory:
    """A short sentence comes with its neighbours, since "it is on the 14th" names nothing."""
    view, note = reader.view, reader.view.note(plan.row)
    around = quote_around(view, plan.row, _LINE)
    quote = {row: around[row] for row in sorted(around) if not view.replies[row]}
    marks = date_marks([plan.days], plan.said, today)
    words = " ".join(text + marks * (row == plan.row) for row, text in quote.items())
    encrypted = tuple(text for row, text in quote.items() if view["sealed"][row])
    if change := plan.change:
        words += f" (later, {change.day}: {shorten(change.words, _LINE // 2)})"
        encrypted += change.encrypted
    when = str(plan.said)
    place = project_at(view, plan.row)
    if place and project_key(place) not in reader.projects.names_of(project):
        when += f", in {one_line(place)[:40]}"
    line = int(view["line"][plan.row])
    return Memory(
        *(f"User: {words}", when, f"{one_line(note.path)}:{line}", note.path, line),
        sentences=tuple(quote.values()),
        encrypted=encrypted,
    )
