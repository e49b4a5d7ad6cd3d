"""The job `note`: writes the agenda into the daily note. `collect` does the same with the feeds."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date

from filelock import FileLock

from vaultsync.feeds.feed_items import Summary, truncate
from vaultsync.feeds.readings import Readings, feed_of, is_calendar, load_readings, outage_of
from vaultsync.gate.entry import Gate
from vaultsync.hashing import short_hash
from vaultsync.jobs.morning.agenda import (
    GROUPS,
    Agenda,
    AgendaTask,
    read_agenda,
    related_decisions,
    related_files,
    related_people,
)
from vaultsync.jobs.morning.note_rows import Row, keys_in, with_rows
from vaultsync.jobs.morning.ticks import close_ticked
from vaultsync.language.wording import count_of
from vaultsync.notes.daily import blank_day, collected_key, daily_path, with_collected_mark
from vaultsync.notes.encrypted_text import around_encrypted, has_encrypted
from vaultsync.notes.inert import escaped_item, escaped_text, note_link
from vaultsync.privacy.secrets import find_secrets, mask
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.store.files import readable_text
from vaultsync.work.decisions import read_decisions
from vaultsync.work.synced_notes import with_synced_notes

_log = logging.getLogger("vaultsync")


def note(call: Call, dry_run: bool) -> list[JobChange]:
    changes = close_ticked(call, dry_run)
    with locked_readings(call, dry_run) as readings:
        return changes + write_note(call, readings, dry_run, with_feeds=False)


def readings_lock(call: Call) -> FileLock:
    return FileLock(call.session.repo.state_dir / "day.lock")


@contextmanager
def locked_readings(call: Call, dry_run: bool) -> Iterator[Readings]:
    """Loads the readings and saves them afterwards. One job at a time has them, so a briefing that
    starts together with `collect` waits for it."""
    state_dir = call.session.repo.state_dir
    with ExitStack() as cleanup:
        if not dry_run:
            # Whoever holds the lock may be waiting for the session.
            with call.session.released():
                cleanup.enter_context(readings_lock(call))
        readings = load_readings(state_dir)
        if not dry_run:
            cleanup.callback(readings.save, state_dir)
        yield readings


def write_note(call: Call, readings: Readings, dry_run: bool, with_feeds: bool) -> list[JobChange]:
    repo, settings, day = call.session.repo, call.settings, call.now.date()
    path, feeds = daily_path(day, settings), readings if with_feeds else Readings()
    agenda = read_agenda(with_synced_notes(call, "kept"), feeds)
    rows = [
        *_agenda_rows(Gate(call, dry_run), agenda, feeds),
        *_related_rows(with_synced_notes(call), agenda),
    ]
    rows = list({row.key: row for row in rows}.values())
    prefixes = _current_prefixes(feeds, day, with_feeds)
    offered = readings.offered if readings.noted == str(day) else []

    def edit(text: str) -> str:
        text = text if text.strip() else blank_day(day, settings)
        return with_rows(text, rows, settings.filing.daily_sections, prefixes, offered)

    before = readable_text(repo.root, path) or ""
    after = edit(before)
    if not dry_run:
        if held := call.write({path: edit}, f"{'collect' if with_feeds else 'note'}: {day}").held:
            _log.warning("Saved, but not committed yet: %s", held)
        others = (key for key in offered if not key.startswith(prefixes))
        readings.noted, readings.offered = str(day), sorted({*others, *(row.key for row in rows)})
    what = f"the daily note, with {count_of(len(keys_in(after)), 'collected line')}"
    return [JobChange("write", path, what)] if after != before else []


def _current_prefixes(readings: Readings, day: date, with_feeds: bool) -> tuple[str, ...]:
    """Returns the key prefixes of the lines that this run may change or remove, because it has
    today's data for them. Any other line may be from a device that knows more."""
    fresh = [name for name, reading in readings.feeds.items() if reading.of_day(day) is not None]
    kinds = ["task", "win", "decision", "file", *map(_key_prefix, fresh)]
    if with_feeds and all(name in fresh for name in readings.feeds if is_calendar(name)):
        kinds.append("person")
    outages = (collected_key("down", name) for name in readings.feeds)
    return (*(f"{kind}-" for kind in kinds), *outages)


def _key_prefix(name: str) -> str:
    """Each calendar has a prefix of its own, since one may answer while another does not."""
    letters = short_hash(name, size=3).translate(str.maketrans("0123456789", "ghijklmnop"))
    return feed_of(name).prefix + letters * is_calendar(name)


def _agenda_rows(gate: Gate, agenda: Agenda, readings: Readings) -> Iterator[Row]:
    """Text from outside is escaped, so that it cannot become a link, a tag or other markup."""
    day = agenda.day
    for name, reading in readings.failed.items():
        since = f" Its last data is from {reading.fetched.date()}." if reading.fetched else ""
        words = escaped_text(outage_of(name)) + since
        yield _row(collected_key("down", name), feed_of(name).section, words, True, day)
    for category, group in GROUPS.items():
        for item in (item for item in agenda.tasks if item.category == category):
            tag = f" #{item.priority_label}" if item.priority_label else ""
            remarks = around_encrypted(item.remarks(day), escaped_text)
            remarks = remarks and f" ({remarks})"
            yield _row(
                item.key, "Tasks", _title(gate, item) + tag + remarks, item.private, day, group
            )
    for name, summary in readings.of_day(day, Summary):
        feed = feed_of(name)
        for line_id, words in summary.note_lines(day):
            if feed.private:
                words = " — ".join(gate.quote(part, str) for part in words.split(" — "))
            yield _row(collected_key(feed.prefix, line_id), feed.section, words, feed.private, day)
    for name, event in agenda.events:
        place = f" ({gate.quote(event.place, _escaped)})" if event.place else ""
        words = f"{event.time_block(day)} {gate.quote(event.title, _escaped)}{place}"
        yield _row(collected_key(_key_prefix(name), event.id), "Schedule", words, True, day)
    for item in agenda.finished:
        words = f"Finished {_title(gate, item)}"
        yield _row(collected_key("win", item.key), "Wins", words, item.private, day)


def _related_rows(call: Call, agenda: Agenda) -> Iterator[Row]:
    people = related_people(call, agenda)
    decisions = related_decisions(read_decisions(call), agenda.day)
    for related in (*people, *decisions, *related_files(call, agenda)):
        key = collected_key(related.kind, related.path)
        words = related.wording.format(note_link(related.path, truncate(related.label)))
        yield _row(key, "Context", words, related.private, agenda.day)


def _title(gate: Gate, item: AgendaTask) -> str:
    if not item.task:
        return gate.quote(item.text, lambda text: escaped_item(truncate(text)))
    return f"{note_link(item.task.path, item.task.id)} {around_encrypted(item.text, _escaped)}"


def _escaped(text: str) -> str:
    return escaped_text(truncate(text))


def _row(key: str, section: str, words: str, private: bool, day: date, group: str = "") -> Row:
    """The vault's rules want a date at the start of each line outside Tasks and Schedule."""
    lead = "" if section in ("Tasks", "Schedule") else f"{day}: "
    private = private or has_encrypted(words)
    # Pieces that are harmless apart may read as a secret together, and the write would be refused.
    for candidate in (words, mask(words), "Left out, since it reads like a secret"):
        text = with_collected_mark(f"{lead}{candidate.strip()}{' #private' * private}", key)
        if not find_secrets(f"- {text}"):
            break
    return Row(key, section, text, group)
