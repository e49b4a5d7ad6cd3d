"""The job `briefing`: sends the day's agenda and the feeds to the owner's Telegram chat."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import Summary, truncate
from vaultsync.feeds.readings import TODOIST, Reading, Readings, is_calendar, outage_of
from vaultsync.jobs.morning.agenda import (
    GROUPS,
    Agenda,
    AgendaTask,
    read_agenda,
    related_decisions,
    time_block,
)
from vaultsync.jobs.morning.collect import apply_readings, fetch_feeds
from vaultsync.jobs.morning.daily_note import locked_readings
from vaultsync.jobs.morning.ticks import close_ticked
from vaultsync.jobs.owner_chat import send_to_owner, was_sent
from vaultsync.language.wording import count_of
from vaultsync.net.telegram_message import Line, as_plain_text, bold, line, link
from vaultsync.notes.daily import daily_path
from vaultsync.notes.inert import display_text
from vaultsync.outbox.message_text import address_of, this_device
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.work.decisions import read_decisions
from vaultsync.work.synced_notes import with_synced_notes

_TASKS_PER_GROUP = 15
_RETRY_SECONDS = 300

_Address = Callable[[str], str | None]
"""Gives the address that opens the note at a path, if this device has one."""


def briefing(call: Call, dry_run: bool) -> list[JobChange]:
    """A feed that fails is reported in the message, and does not fail the job. A note that cannot
    be written fails it, but only once the message is sent."""
    day = call.now.date()

    def is_missing(reading: Reading | None) -> bool:
        if reading is None or reading.tried.date() != day:
            return True
        seconds = call.now.timestamp() - reading.tried.timestamp()
        return bool(reading.failure) and seconds >= _RETRY_SECONDS

    changes, failure = close_ticked(call, dry_run), None
    with locked_readings(call, dry_run) as readings:
        if (fetched := fetch_feeds(call, readings, is_missing)) or readings.collected != str(day):
            try:
                changes += apply_readings(call, readings, fetched, dry_run)
            except VaultError as error:
                failure = error
    message, key = list(_message(call, readings)), f"briefing:{day}"
    if not dry_run and was_sent(call, key):
        action = "not repeat"
    else:
        action = "send" if not dry_run and send_to_owner(call, key, message) else "show"
    if failure:
        raise failure
    return [*changes, JobChange(action, "Telegram", as_plain_text(message))]


def _message(call: Call, readings: Readings) -> Iterator[Line]:
    settings, day = call.settings, call.now.date()
    address = partial(address_of, links=this_device().links)
    synced = with_synced_notes(call)
    agenda = read_agenda(synced, readings)
    summaries = readings.of_day(day, Summary)
    sections = [summary.briefing_section() for _, summary in summaries]
    outages = [f"{outage_of(name)} {old.age(call.now)}" for name, old in readings.failed.items()]
    decisions = read_decisions(synced)
    undecided = related_decisions([note for note in decisions if note.state == "open"], day)
    links = [link(truncate(display_text(note.label)), address(note.path)) for note in undecided]

    yield bold(f"{day:%A} {day.day} {day:%B}")
    yield from (line(text) for heading, texts in sections if not heading for text in texts)
    yield line(_totals(agenda, readings))
    yield from _section("Not up to date", outages)
    for category in GROUPS:
        yield from _category_section(agenda, category, address)
    yield from _section("To decide", links)
    for heading, texts in sections:
        if heading:
            yield from _section(heading, texts)
    if url := address(daily_path(day, settings)):
        yield from (line(), link("Today's note", url))


def _totals(agenda: Agenda, readings: Readings) -> str:
    """Counts the tasks and events, but claims no number that a failed feed could make wrong."""
    due = sum(item.due == agenda.day for item in agenda.tasks)
    overdue = _overdue(agenda.tasks, agenda.day)
    sentences = [f"{count_of(due, 'task')} due today, {overdue:,} overdue."]
    if TODOIST in readings.failed:
        sentences = [f"Known so far: {sentences[0]}"] if due or overdue else []
        sentences.append("Todoist's tasks for today are not known.")
    if any(map(is_calendar, readings.failed)):
        sentences.append("Events may be missing.")
    elif any(map(is_calendar, readings.feeds)):
        events = count_of(len(agenda.events), "event") if agenda.events else "No events"
        sentences.append(f"{events}.")
    if agenda.unlisted:
        sentences.append(f"Not listed: {count_of(agenda.unlisted, 'open task')} in the vault.")
    return " ".join(sentences)


def _category_section(agenda: Agenda, category: str, address: _Address) -> list[Line]:
    day, bullets = agenda.day, []
    for _, event in agenda.events:
        if event.category == category:
            place = f" ({truncate(event.place)})" if event.place else ""
            bullets.append(line(f"{time_block(event, day)} {truncate(event.title)}", place))
    tasks = [item for item in agenda.tasks if item.category == category]
    for item in tasks[:_TASKS_PER_GROUP]:
        number = line(link(item.task.id, address(item.task.path)), " ") if item.task else ""
        remarks = ", ".join(filter(None, (item.priority_label, item.remarks(day))))
        bullets.append(line(number, truncate(item.text), f" ({remarks})" if remarks else ""))
    if len(tasks) > _TASKS_PER_GROUP:
        bullets.append(line(f"and {count_of(len(tasks) - _TASKS_PER_GROUP, 'more task')}"))
    heading = "Tasks" if not category and len(tasks) == len(agenda.tasks) else GROUPS[category]
    overdue = _overdue(tasks, day)
    return _section(f"{heading} ({overdue:,} overdue)" if overdue else heading, bullets)


def _overdue(tasks: Sequence[AgendaTask], day: datetime.date) -> int:
    return sum(bool(item.due and item.due < day) for item in tasks)


def _section(heading: str, bullets: Sequence[Line | str]) -> list[Line]:
    return [line(), bold(heading), *(line("• ", bullet) for bullet in bullets)] if bullets else []
