"""The job `note`: the daily note from the vault alone. `collect` adds the feeds to the same."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from filelock import FileLock

from vaultsync.feeds.feed_items import UnreadMail, Weather
from vaultsync.feeds.readings import TODOIST, Reading, Readings, counted, load_readings, title_of
from vaultsync.jobs.morning import agenda as context
from vaultsync.jobs.morning import ticks
from vaultsync.jobs.morning.agenda import GROUPS, Agenda, Chore, Pointer, agenda_of, time_block
from vaultsync.jobs.morning.note_rows import Row, keys_in, with_rows
from vaultsync.notes.daily import blank_day, collected_key, daily_path, digest, with_collected_mark
from vaultsync.notes.inert import escaped_item, escaped_text, note_link
from vaultsync.privacy.secrets import find_secrets, mask
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.note_cache import NoteCache
from vaultsync.store.files import readable_text
from vaultsync.work.decisions import read_decisions
from vaultsync.work.nodes.node import read_nodes
from vaultsync.work.synced_notes import SyncedNotes
from vaultsync.work.tasks.task import read_with_files

_log = logging.getLogger("vaultsync")


def note(call: Call, dry_run: bool) -> list[JobChange]:
    with readings_held(call, dry_run) as readings:
        return write_note(call, readings, dry_run, with_feeds=False)


def day_lock(call: Call) -> FileLock:
    return FileLock(call.session.repo.state_dir / "day.lock")


@contextmanager
def readings_held(call: Call, dry_run: bool) -> Iterator[Readings]:
    """One job at a time has them, so a briefing that starts with `collect` waits for it."""
    state_dir = call.session.repo.state_dir
    if dry_run:
        yield load_readings(state_dir)
        return
    lock = day_lock(call)
    # Whoever holds the lock may be waiting for the session.
    with call.session.released():
        lock.acquire()
    try:
        readings = load_readings(state_dir)
        try:
            yield readings
        finally:
            readings.save(state_dir)
    finally:
        lock.release()


def read_agenda(call: Call, readings: Readings, cache: NoteCache) -> Agenda:
    root, settings, day = call.session.repo.root, call.settings, call.now.date()
    found = ticks.task_ticks(root, settings, day)
    tasks = read_with_files(cache, settings, call.audience)
    tasks = [pair for pair in tasks if not ticks.is_ticked(*pair, found)]
    ticked = ticks.ticked_todos(root, settings, readings.todos, day)
    nodes = read_nodes(cache, settings, call.audience)
    return agenda_of(day, readings, ticked, tasks, nodes, settings)


def write_note(call: Call, readings: Readings, dry_run: bool, with_feeds: bool) -> list[JobChange]:
    repo, settings, day = call.session.repo, call.settings, call.now.date()
    path, fed = daily_path(day, settings), readings if with_feeds else Readings()
    cache = SyncedNotes(call.session.note_cache, repo, settings)
    agenda = read_agenda(call, fed, cache)
    pointers = [
        *call.read(lambda it: context.people_of(agenda, it.entities, cache, settings)),
        *context.decisions_of(read_decisions(cache, settings, call.audience), day),
        *context.files_of(agenda, repo, cache, settings, call.now),
    ]
    rows, known = rows_of(agenda, fed, pointers), known_in_full(fed, day, with_feeds)
    offered = readings.offered if readings.noted == str(day) else []

    def edit(text: str) -> str:
        text = text if text.strip() else blank_day(day, settings)
        return with_rows(text, rows, settings.filing.daily_sections, known, offered)

    before = readable_text(repo.root, path) or ""
    after = edit(before)
    if not dry_run:
        if held := call.write({path: edit}, f"{'collect' if with_feeds else 'note'}: {day}").held:
            _log.warning("Saved, but not committed yet: %s", held)
        others = (key for key in offered if not key.startswith(known))
        readings.noted, readings.offered = str(day), sorted({*others, *(it.key for it in rows)})
    what = f"the daily note, with {counted(len(keys_in(after)), 'collected line')}"
    return [JobChange("write", path, what)] if after != before else []


_LONGEST = 300
_SECTIONS = {TODOIST: "Tasks", "mail": "Context"}


def cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


def forecast(weather: Weather) -> str:
    rain = "" if weather.rain is None else f", {weather.rain}% chance of rain"
    unit = weather.unit if weather.unit.startswith("°") else f" {weather.unit}"
    sky = weather.sky.capitalize()
    return f"{sky}, {round(weather.low)} to {round(weather.high)}{unit}{rain}"


def rows_of(agenda: Agenda, readings: Readings, pointers: Sequence[Pointer]) -> list[Row]:
    day = agenda.day
    rows = [_outage(name, it, day) for name, it in readings.dead.items()]
    for category, group in GROUPS.items():
        for it in (it for it in agenda.chores if it.category == category):
            aside = f" ({escaped_text(it.aside(day))})" if it.aside(day) else ""
            words = _named(it) + f" #{it.rank}" * bool(it.rank) + aside
            rows.append(_row(it.key, "Tasks", words, it.private, group))
    rows += _of_weather_and_mail(readings, day)
    for feed, event in agenda.events:
        place = f" ({escaped_text(cut(event.place))})" * bool(event.place)
        words = f"{time_block(event, day)} {escaped_text(cut(event.title))}{place}"
        rows.append(_row(collected_key(_kind_of(feed), event.id), "Schedule", words, True))
    for it in agenda.finished:
        rows.append(
            _row(collected_key("win", it.key), "Wins", f"Finished {_named(it)}", it.private, day)
        )
    for to in pointers:
        words = to.wording.format(note_link(to.path, cut(to.label)))
        rows.append(_row(collected_key(to.kind, to.path), "Context", words, to.private, day))
    return list({row.key: row for row in rows}.values())


def known_in_full(readings: Readings, day: date, has_fetched: bool) -> tuple[str, ...]:
    """How the keys start of the lines that may be changed or taken out. Any other line may be
    from a device that knows more."""
    kinds = ["task", "win", "decision", "file"]
    fresh = [name for name, it in readings.feeds.items() if it.of_day(day) is not None]
    kinds += map(_kind_of, fresh)
    if has_fetched and all(name in fresh for name in readings.feeds if name.startswith("cal")):
        kinds.append("person")
    return (
        *(f"{kind}-" for kind in kinds),
        *(collected_key("down", name) for name in readings.feeds),
    )


def _kind_of(feed: str) -> str:
    """Each calendar has a kind of its own, since one may answer while another does not."""
    letters = digest(feed, size=3).translate(str.maketrans("0123456789", "ghijklmnop"))
    return {TODOIST: "todo", "mail": "mail", "weather": "sky"}.get(feed, f"cal{letters}")


def _named(chore: Chore) -> str:
    if not chore.task:
        return escaped_item(cut(chore.text))
    return f"{note_link(chore.task.path, chore.task.id)} {escaped_text(cut(chore.text))}"


def _outage(feed: str, reading: Reading, day: date) -> Row:
    since = f"Its last data is from {reading.fetched.date()}." if reading.fetched else ""
    words = f"{escaped_text(title_of(feed))} could not be read. {since}".strip()
    section = _SECTIONS.get(feed, "Schedule")
    return _row(collected_key("down", feed), section, words, True, day if feed == "mail" else "")


def _of_weather_and_mail(readings: Readings, day: date) -> Iterator[Row]:
    for data in (it.of_day(day) for it in readings.feeds.values()):
        if isinstance(data, Weather):
            yield _row(
                collected_key("sky", day), "Schedule", f"Weather: {escaped_text(forecast(data))}"
            )
        elif isinstance(data, UnreadMail):
            for mail in data.newest:
                sender, subject = escaped_text(cut(mail.sender)), escaped_text(cut(mail.subject))
                words = f"Unread mail from {sender} — {subject}"
                yield _row(collected_key("mail", mail.id), "Context", words, True, day)
            if (rest := data.count - len(data.newest)) > 0:
                words = f"The inbox has {counted(rest, 'more unread mail')}"
                yield _row(collected_key("mail", "the rest"), "Context", words, True, day)


def _row(key: str, section: str, words: str, private: bool = False, under: date | str = "") -> Row:
    """`under` is a group, or the date that a line outside Tasks and Schedule must start with."""
    lead, group = ("", under) if isinstance(under, str) else (f"{under}: ", "")
    # Pieces that are harmless apart may read as a secret together, and the write would be refused.
    for said in (words, mask(words), "Left out, since it reads like a secret"):
        text = with_collected_mark(f"{lead}{said.strip()}{' #private' * private}", key)
        if not find_secrets(f"- {text}"):
            break
    return Row(key, section, text, group)
