"""The job `briefing`: sends the agenda, the week ahead and the feeds to the owner's chat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import Summary, truncate
from vaultsync.feeds.readings import TODOIST, Reading, Readings, feed_of, is_calendar, outage_of
from vaultsync.index.index import IndexReader
from vaultsync.jobs.morning.agenda import GROUPS, Agenda, AgendaTask, read_agenda
from vaultsync.jobs.morning.collect import apply_readings, fetch_feeds, locked_readings
from vaultsync.jobs.morning.ticks import close_ticked
from vaultsync.jobs.owner_chat import send_to_owner, was_sent
from vaultsync.language.wording import count_of, shorten
from vaultsync.net.telegram_message import Line, as_plain_text, bold, line, link
from vaultsync.notes.daily import daily_path
from vaultsync.notes.encrypted_text import UNREADABLE
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.outbox.message_text import address_of, this_device
from vaultsync.plans.reminders import read_reminders
from vaultsync.plans.spoken_plans import spoken_plans
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.work.decisions import read_decisions
from vaultsync.work.synced_notes import with_synced_notes
from vaultsync.work.tasks.task import ENCRYPTED_TITLE
from vaultsync.work.tasks.task_records import read_task_records

_TASKS_PER_GROUP = 15
_MOST_COMING = 12
_RETRY_SECONDS = 300
_MOST_DECISIONS = 10
_WEEK = timedelta(7)
_LONGEST = 140
# Nobody has asked for these lines, so a plan must be surer than for an answer.
_SURE = 0.45

_Address = Callable[[str], str | None]
"""Gives the address that opens the note at a path, if this device has one."""


@dataclass(frozen=True, order=True)
class _Coming:
    """Lines are kept by `rank` when there are too many: the user has a calendar already."""

    rank: int
    day: date
    words: str
    is_encrypted: bool = False
    is_unlisted: bool = False
    """It is a task that the agenda lacks."""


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
    coming = _coming_up(synced, agenda, readings)
    message, key = list(_message(synced, agenda, coming, readings)), f"briefing:{day}"
    if not dry_run and was_sent(call, key):
        action = "not repeat"
    else:
        action = "send" if not dry_run and send_to_owner(call, key, message) else "show"
    if failure:
        raise failure
    shown = as_plain_text(message) if dry_run else _for_the_log(call, coming, readings)
    return [*changes, JobChange(action, "Telegram", shown)]


def _coming_up(call: Call, agenda: Agenda, readings: Readings) -> list[_Coming]:
    """The week's plans, tasks and events. It leaves out what the agenda has, except reminders
    whose words the agenda cannot show."""
    today, last = agenda.day, agenda.day + _WEEK
    reminders, listed = read_reminders(call), {item.task for item in agenda.tasks}

    def said(reader: IndexReader) -> list[_Coming]:
        lines = []
        for plan in spoken_plans(reader, today, last, reminders.values()):
            # Something weekly, or a long stretch that has begun, would stand there every day.
            is_news = plan.day == today if plan.when.weekdays else plan.day == plan.when.start
            if is_news and plan.chance >= _SURE:
                words = f"“{shorten(plan.words, _LONGEST)}” (said {_short_day(plan.said)})"
                is_encrypted = bool(reader.view["sealed"][plan.row])
                if plan.change:
                    words += f", and later “{shorten(plan.change.words, _LONGEST // 2)}”"
                    is_encrypted |= bool(plan.change.encrypted)
                lines.append(_Coming(0, plan.day, words, is_encrypted))
        return lines

    lines = call.read(said)
    for record in read_task_records(call).values():
        task = record.task
        is_to_do = task.state in LIVE and task.owner == PERSON
        is_unlisted, is_untitled = task not in listed, task.title == ENCRYPTED_TITLE
        if is_to_do and task.due and task.due <= last and (is_unlisted or is_untitled):
            reminder, day = reminders.get(task), max(today, task.due)
            words = shorten(reminder.words if reminder else display_text(task.title), _LONGEST)
            lines.append(_Coming(0, day, f"{task.id} {words}", record.is_encrypted, is_unlisted))
    for day, event in readings.events_within(today + timedelta(1), last):
        lines.append(_Coming(1, day, f"{event.time_block(day)} {shorten(event.title, _LONGEST)}"))
    return sorted(lines)


def _short_day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def _for_the_log(call: Call, coming: list[_Coming], readings: Readings) -> str:
    """A job's output goes to the system's log, so it lacks what a note would have encrypted."""
    synced, screener, day = with_synced_notes(call), Screener(call), call.now.date()
    agenda = read_agenda(synced, readings)
    coming = [replace(one, words=UNREADABLE) if one.is_encrypted else one for one in coming]
    events = [event for _, event in (*agenda.events, *readings.events_within(day, day + _WEEK))]
    outside = [words for event in events for words in (event.title, event.place)]
    outside += (item.text for item in agenda.tasks if not item.task)
    for name, summary in readings.of_day(day, Summary):
        outside += summary.briefing_section()[1] * feed_of(name).private
    # Only its opening is looked for, since the message may have cut a text short.
    unfit = [words[:40] for words in outside if words and not screener.is_fit_to_repeat(words)]
    lines = as_plain_text(list(_message(synced, agenda, coming, readings))).split("\n")
    return "\n".join(
        f"• {UNREADABLE}" if any(map(text.__contains__, unfit)) else text for text in lines
    )


def _message(
    call: Call, agenda: Agenda, coming: list[_Coming], readings: Readings
) -> Iterator[Line]:
    settings, day = call.settings, call.now.date()
    address = partial(address_of, links=this_device().links)
    summaries = readings.of_day(day, Summary)
    sections = [summary.briefing_section() for _, summary in summaries]
    outages = [f"{outage_of(name)} {old.age(call.now)}" for name, old in readings.failed.items()]
    undecided = [note for note in read_decisions(call) if note.state == "open"][:_MOST_DECISIONS]
    links = [link(truncate(display_text(note.title)), address(note.path)) for note in undecided]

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


def _coming_sections(coming: list[_Coming], day: date) -> list[Line]:
    shown = sorted(coming[:_MOST_COMING], key=lambda one: one.day)
    later = [f"{_short_day(one.day)}: {one.words}" for one in shown if one.day > day]
    later += [f"and {len(coming) - len(shown):,} more"] * (len(coming) > len(shown))
    today = _section("Planned for today", [one.words for one in shown if one.day == day])
    return today + _section("Coming up", later)


def _totals(agenda: Agenda, coming: list[_Coming], readings: Readings) -> str:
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


def _overdue(tasks: Sequence[AgendaTask], day: date) -> int:
    return sum(bool(item.due and item.due < day) for item in tasks)


def _section(heading: str, bullets: Sequence[Line | str]) -> list[Line]:
    return [line(), bold(heading), *(line("• ", bullet) for bullet in bullets)] if bullets else []
