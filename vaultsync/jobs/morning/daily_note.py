"""Writes the agenda, and the notes that the day is about, into the daily note."""

import logging
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import chain, islice

from vaultsync.feeds.feed_items import Summary, truncate
from vaultsync.feeds.readings import Readings, feed_of, is_calendar, outage_of
from vaultsync.hashing import short_hash
from vaultsync.jobs.morning.agenda import (
    GROUPS,
    Agenda,
    AgendaTask,
    read_agenda,
)
from vaultsync.jobs.morning.note_rows import Row, keys_in, with_rows
from vaultsync.language.wording import count_of
from vaultsync.notes.daily import (
    blank_day,
    collected_key,
    collected_key_in,
    daily_path,
    with_collected_mark,
)
from vaultsync.notes.encrypted_text import around_encrypted, has_encrypted
from vaultsync.notes.inert import escaped_item, escaped_text, note_link
from vaultsync.privacy.audience import is_under, shared_audience
from vaultsync.privacy.secrets import find_secrets, mask
from vaultsync.rules.filing import is_daily_note
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.store.files import is_note, readable_text
from vaultsync.work.decisions import read_decisions
from vaultsync.work.synced_notes import with_synced_notes

_MOST_RELATED = 10
_log = logging.getLogger("vaultsync")

_Related = tuple[str, str, bool]
"""A note's path, the words that link to it, and whether those are private."""


def write_note(call: Call, readings: Readings, dry_run: bool, with_feeds: bool) -> list[JobChange]:
    repo, settings, day = call.session.repo, call.settings, call.now.date()
    path, feeds = daily_path(day, settings), readings if with_feeds else Readings()
    agenda = read_agenda(with_synced_notes(call, "kept"), feeds)
    rows = [
        *_agenda_rows(Screener(call, dry_run), agenda, feeds),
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


def _agenda_rows(screener: Screener, agenda: Agenda, readings: Readings) -> Iterator[Row]:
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
                item.key, "Tasks", _title(screener, item) + tag + remarks, item.private, day, group
            )
    for name, summary in readings.of_day(day, Summary):
        feed = feed_of(name)
        for line_id, words in summary.note_lines(day):
            if feed.private:
                words = " — ".join(screener.quote(part, str) for part in words.split(" — "))
            yield _row(collected_key(feed.prefix, line_id), feed.section, words, feed.private, day)
    for name, event in agenda.events:
        place = f" ({screener.quote(event.place, _escaped)})" if event.place else ""
        words = f"{event.time_block(day)} {screener.quote(event.title, _escaped)}{place}"
        yield _row(collected_key(_key_prefix(name), event.id), "Schedule", words, True, day)
    for item in agenda.finished:
        words = f"Finished {_title(screener, item)}"
        yield _row(collected_key("win", item.key), "Wins", words, item.private, day)


def _related_rows(call: Call, agenda: Agenda) -> Iterator[Row]:
    """The people, decisions and files that the day is about."""
    kinds = {"person": _people, "decision": _decisions, "file": _files}
    for kind, find in kinds.items():
        for path, words, private in islice(find(call, agenda), _MOST_RELATED):
            yield _row(collected_key(kind, path), "Context", words, private, agenda.day)


def _people(call: Call, agenda: Agenda) -> Iterator[_Related]:
    """Each is private, since the calendar or a private line may be what names the person."""
    texts = [text for _, event in agenda.events for text in (event.title, *event.people)]
    texts += [item.text for item in agenda.tasks]
    if file := call.notes.at(daily_path(agenda.day, call.settings)):
        texts += [entry.text for entry in file.note.entries if not collected_key_in(entry.text)]
    named = call.read(lambda catalog: [catalog.entities.named_in(text) for text in texts])
    people = {entity.path: entity for entity in chain(*named) if entity.type == "person"}
    for path, person in people.items():
        if path and call.notes.at(path):
            yield path, f"{_link(path, person.name)} comes up today", True


def _decisions(call: Call, agenda: Agenda) -> Iterator[_Related]:
    for decision in read_decisions(call):
        path, is_open = decision.path, decision.state == "open"
        if is_open or (decision.state == "decided" and decision.decided == agenda.day):
            lead = "Still to decide" if is_open else "Settled"
            yield path, f"{lead} {_link(path, decision.title)}", decision.private


def _files(call: Call, agenda: Agenda) -> Iterator[_Related]:
    """The day's meeting notes, the nodes of its tasks, and the notes that were changed on it."""
    meetings = call.notes.under(call.settings.layout.meetings)
    todays = (file.path for file in meetings if file.note.date == agenda.day)
    reasons = dict.fromkeys(todays, ("Meeting notes in", False))
    for item in sorted(agenda.tasks, key=lambda item: item.private):
        if item.task and item.task.node:
            reasons.setdefault(item.task.node, ("Tasks of the day belong to", item.private))
    for path in sorted(_changed_today(call)):
        reasons.setdefault(path, ("Changed", False))
    shared = shared_audience(call.settings)
    for path, (lead, private) in reasons.items():
        if file := call.notes.at(path):
            yield path, f"{lead} {_link(path, file.note.title)}", private or not file.is_for(shared)


def _changed_today(call: Call) -> Iterator[str]:
    """Skips the first commit, which only adopts the notes, and the notes that vaultsync writes."""
    layout = call.settings.layout
    skipped = [layout.views, layout.tasks, layout.decisions, layout.facts, layout.rooms]
    skipped += [layout.runs, layout.journal, *layout.hot, layout.templates, layout.people_index]
    start = datetime.combine(call.now.date(), time(), call.now.tzinfo)
    end = start + timedelta(days=1, seconds=-1)
    span = f"--since={start.isoformat()}", f"--until={end.isoformat()}"
    listing = ("log", "-z", "--name-only", "--format=", "--no-renames", "--min-parents=1")
    paths = call.session.repo.git.fields(*listing, *span, "--ignore-missing", "HEAD", "--")
    for path in set(paths):
        is_skipped = is_daily_note(path, layout) or any(is_under(path, place) for place in skipped)
        if is_note(path) and not is_skipped:
            yield path


def _link(path: str, label: str) -> str:
    return note_link(path, truncate(label))


def _title(screener: Screener, item: AgendaTask) -> str:
    if not item.task:
        return screener.quote(item.text, lambda text: escaped_item(truncate(text)))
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
