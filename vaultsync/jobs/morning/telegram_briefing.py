"""The agenda as a message for a phone."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import UnreadMail, Weather
from vaultsync.feeds.readings import TODOIST, Reading, Readings, age_of, counted, title_of
from vaultsync.jobs.morning.agenda import GROUPS, Agenda, Chore, Pointer, decisions_of, time_block
from vaultsync.jobs.morning.collect import fetch, take_in
from vaultsync.jobs.morning.daily_note import cut, forecast, read_agenda, readings_held
from vaultsync.jobs.owner_chat import send_to_owner, was_sent
from vaultsync.net.telegram_message import Line, Message, as_plain_text, bold, line, link
from vaultsync.notes.daily import daily_path
from vaultsync.notes.inert import display_text
from vaultsync.outbox.message_text import address_of, this_device
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.work.decisions import read_decisions
from vaultsync.work.synced_notes import SyncedNotes

Address = Callable[[str], str | None]
_PER_GROUP = 15


def briefing_of(
    agenda: Agenda,
    readings: Readings,
    pointers: Sequence[Pointer],
    note: str,
    now: datetime.datetime,
    address: Address,
) -> Message:
    day = agenda.day
    data = [it.of_day(day) for it in readings.feeds.values()]
    lines = [bold(f"{day:%A} {day.day} {day:%B}")]
    lines += [line(forecast(it)) for it in data if isinstance(it, Weather)]
    lines.append(line(_tally(agenda, readings)))
    outages = [
        line(f"{title_of(name)} could not be read. {age_of(it, now)}")
        for name, it in readings.dead.items()
    ]
    lines += _group("Not up to date", outages)
    for category, title in GROUPS.items():
        events = [
            line(f"{time_block(it, day)} {cut(it.title)}", f" ({cut(it.place)})" * bool(it.place))
            for _, it in agenda.events
            if it.category == category
        ]
        chores = [it for it in agenda.chores if it.category == category]
        bullets = [*events, *(_chore(it, day, address) for it in chores[:_PER_GROUP])]
        bullets += _more(len(chores) - _PER_GROUP, "task")
        is_all = not category and len(chores) == len(agenda.chores)
        late = _overdue(chores, day)
        lines += _group(
            ("Tasks" if is_all else title) + f" ({late:,} overdue)" * bool(late), bullets
        )
    lines += _group(
        "To decide", [_linked(cut(display_text(it.label)), it.path, address) for it in pointers]
    )
    for unread in (it for it in data if isinstance(it, UnreadMail)):
        mails = [line(f"{cut(it.sender)}: {cut(it.subject)}") for it in unread.newest]
        mails += _more(unread.count - len(mails), "mail")
        lines += _group(f"Mail ({unread.count:,} unread)", mails or [line("Nothing unread")])
    if url := address(note):
        lines += [line(), link("Today's note", url)]
    return lines


def _overdue(chores: Sequence[Chore], day: datetime.date) -> int:
    return sum(bool(it.due and it.due < day) for it in chores)


def _tally(agenda: Agenda, readings: Readings) -> str:
    """It claims no number that a dead feed could make wrong."""
    due, late = (
        sum(it.due == agenda.day for it in agenda.chores),
        _overdue(agenda.chores, agenda.day),
    )
    said = [f"{counted(due, 'task')} due today, {late:,} overdue."]
    if TODOIST in readings.dead:
        known = f"Known so far: {said[0]}" if due or late else ""
        said = [known, "Todoist's tasks for today are not known."]
    if calendars := {name for name in readings.feeds if name.startswith("calendar")}:
        is_whole = calendars.isdisjoint(readings.dead)
        events = counted(len(agenda.events), "event") if agenda.events else "No events"
        said.append(f"{events}." if is_whole else "Events may be missing.")
    if agenda.unlisted:
        said.append(f"Not listed: {counted(agenda.unlisted, 'open task')} in the vault.")
    return " ".join(filter(None, said))


def _chore(chore: Chore, day: datetime.date, address: Address) -> Line:
    number = [_linked(chore.task.id, chore.task.path, address), line(" ")] if chore.task else []
    aside = ", ".join(filter(None, (chore.rank, chore.aside(day))))
    return line(*number, cut(chore.text), f" ({aside})" * bool(aside))


def _linked(label: str, path: str, address: Address) -> Line:
    return link(label, url) if (url := address(path)) else line(label)


def _more(count: int, noun: str) -> list[Line]:
    return [line(f"and {counted(count, f'more {noun}')}")] if count > 0 else []


def _group(title: str, bullets: Sequence[Line]) -> Iterator[Line]:
    if bullets:
        yield from (line(), bold(title), *(line("• ", it) for it in bullets))


_RETRY_SECONDS = 300


def briefing(call: Call, dry_run: bool) -> list[JobChange]:
    """A dead feed is news, and no failure. A note that cannot be written fails the job, but only
    once the message is out."""
    session, settings, day = call.session, call.settings, call.now.date()

    def is_missing(it: Reading | None) -> bool:
        if it is None or it.tried.date() != day:
            return True
        return bool(it.failure) and call.now.timestamp() - it.tried.timestamp() >= _RETRY_SECONDS

    changes, failure = [], None
    with readings_held(call, dry_run) as readings:
        if (asked := fetch(call, readings, is_missing)) or readings.collected != str(day):
            try:
                changes = take_in(call, readings, asked, dry_run)
            except VaultError as error:
                failure = error
    cache = SyncedNotes(session.note_cache, session.repo, settings)
    undecided = [it for it in read_decisions(cache, settings, call.audience) if it.state == "open"]
    message = briefing_of(
        read_agenda(call, readings, cache),
        readings,
        decisions_of(undecided, day),
        daily_path(day, settings),
        call.now,
        partial(address_of, settings=settings, device=this_device()),
    )
    key = f"briefing:{day}"
    if not dry_run and was_sent(call, key):
        action = "not repeat"
    else:
        action = "send" if not dry_run and send_to_owner(call, key, message) else "show"
    if failure:
        raise failure
    return [*changes, JobChange(action, "Telegram", as_plain_text(message))]
