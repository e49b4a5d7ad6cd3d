"""The job `briefing`: sends the day's agenda and the feeds to the owner's Telegram chat."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import Summary, truncate
from vaultsync.feeds.readings import TODOIST, Reading, Readings, feed_of, is_calendar, outage_of
from vaultsync.gate.entry import Gate
from vaultsync.jobs.morning.agenda import GROUPS, Agenda, AgendaTask, read_agenda, related_decisions
from vaultsync.jobs.morning.collect import apply_readings, fetch_feeds
from vaultsync.jobs.morning.coming_up import Coming, coming_up, short_day
from vaultsync.jobs.morning.daily_note import locked_readings
from vaultsync.jobs.morning.ticks import close_ticked
from vaultsync.jobs.owner_chat import send_to_owner, was_sent
from vaultsync.language.wording import count_of
from vaultsync.net.telegram_message import Line, as_plain_text, bold, line, link
from vaultsync.notes.daily import daily_path
from vaultsync.notes.encrypted_text import UNREADABLE
from vaultsync.notes.inert import display_text
from vaultsync.outbox.message_text import address_of, this_device
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.work.decisions import read_decisions
from vaultsync.work.synced_notes import with_synced_notes

_TASKS_PER_GROUP = 15
_MOST_COMING = 12
_RETRY_SECONDS = 300
_WEEK = datetime.timedelta(7)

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
    # It is sent once, and a plan for this week may have been said long ago.
    call.wait_for_index()
    synced = with_synced_notes(call, "opened")
    agenda = read_agenda(synced, readings)
    coming = coming_up(synced, agenda, readings)
    message, key = list(_message(synced, agenda, coming, readings)), f"briefing:{day}"
    if not dry_run and was_sent(call, key):
        action = "not repeat"
    else:
        action = "send" if not dry_run and send_to_owner(call, key, message) else "show"
    if failure:
        raise failure
    shown = as_plain_text(message) if dry_run else _for_the_log(call, coming, readings)
    return [*changes, JobChange(action, "Telegram", shown)]


def _for_the_log(call: Call, coming: list[Coming], readings: Readings) -> str:
    """A job's output goes to the system's log, so it lacks what a note would have encrypted."""
    synced, gate, day = with_synced_notes(call), Gate(call), call.now.date()
    agenda = read_agenda(synced, readings)
    coming = [replace(one, words=UNREADABLE) if one.is_encrypted else one for one in coming]
    events = [event for _, event in (*agenda.events, *readings.events_within(day, day + _WEEK))]
    outside = [words for event in events for words in (event.title, event.place)]
    outside += (item.text for item in agenda.tasks if not item.task)
    for name, summary in readings.of_day(day, Summary):
        outside += summary.briefing_section()[1] * feed_of(name).private
    # Only its opening is looked for, since the message may have cut a text short.
    unfit = [words[:40] for words in outside if words and not gate.is_fit_to_repeat(words)]
    lines = as_plain_text(list(_message(synced, agenda, coming, readings))).split("\n")
    return "\n".join(
        f"• {UNREADABLE}" if any(map(text.__contains__, unfit)) else text for text in lines
    )


def _message(
    call: Call, agenda: Agenda, coming: list[Coming], readings: Readings
) -> Iterator[Line]:
    settings, day = call.settings, call.now.date()
    address = partial(address_of, links=this_device().links)
    summaries = readings.of_day(day, Summary)
    sections = [summary.briefing_section() for _, summary in summaries]
    outages = [f"{outage_of(name)} {old.age(call.now)}" for name, old in readings.failed.items()]
    decisions = read_decisions(call)
    undecided = related_decisions([note for note in decisions if note.state == "open"], day)
    links = [link(truncate(display_text(note.label)), address(note.path)) for note in undecided]

    yield bold(f"{day:%A} {day.day} {day:%B}")
    yield from (line(text) for heading, texts in sections if not heading for text in texts)
    if totals := _totals(agenda, coming, readings):
        yield line(totals)
    yield from _coming_sections(coming, day)
    yield from _section("Not up to date", outages)
    for category in GROUPS:
        yield from _category_section(agenda, category, address)
    yield from _section("To decide", links)
    for heading, texts in sections:
        if heading:
            yield from _section(heading, texts)
    if url := address(daily_path(day, settings)):
        yield from (line(), link("Today's note", url))


def _coming_sections(coming: list[Coming], day: datetime.date) -> list[Line]:
    shown = sorted(coming[:_MOST_COMING], key=lambda one: one.day)
    later = [f"{short_day(one.day)}: {one.words}" for one in shown if one.day > day]
    later += [f"and {len(coming) - len(shown):,} more"] * (len(coming) > len(shown))
    today = _section("Planned for today", [one.words for one in shown if one.day == day])
    return today + _section("Coming up", later)


def _totals(agenda: Agenda, coming: list[Coming], readings: Readings) -> str:
    """Counts the tasks and events, but claims no number that a failed feed could make wrong."""
    due = sum(item.due == agenda.day for item in agenda.tasks)
    overdue = _overdue(agenda.tasks, agenda.day)
    counts = [f"{count_of(due, 'task')} due today"] * bool(due)
    counts += [f"{f'{overdue:,}' if due else count_of(overdue, 'task')} overdue"] * bool(overdue)
    sentences = [f"{', '.join(counts)}."] if counts else []
    if TODOIST in readings.failed:
        sentences = [f"Known so far: {sentences[0]}"] if due or overdue else []
        sentences.append("Todoist's tasks for today are not known.")
    if any(map(is_calendar, readings.failed)):
        sentences.append("Events may be missing.")
    elif agenda.events:
        sentences.append(f"{count_of(len(agenda.events), 'event')}.")
    if not (sentences or agenda.tasks or coming):
        sentences.append("Nothing is due or planned this week.")
    if unlisted := agenda.unlisted - sum(one.is_unlisted for one in coming[:_MOST_COMING]):
        sentences.append(f"Not listed: {count_of(unlisted, 'open task')} in the vault.")
    return " ".join(sentences)


def _category_section(agenda: Agenda, category: str, address: _Address) -> list[Line]:
    day, bullets = agenda.day, []
    for _, event in agenda.events:
        if event.category == category:
            place = f" ({truncate(event.place)})" if event.place else ""
            bullets.append(line(f"{event.time_block(day)} {truncate(event.title)}", place))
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
