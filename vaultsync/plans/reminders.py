"""Makes a private task of "remind me to ...", and reads from such a task when to remind."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice

from vaultsync.hashing import short_hash
from vaultsync.index.sentence_vectors import Passage
from vaultsync.language.date_talk import REMIND, date_talk
from vaultsync.language.pasted import own_words
from vaultsync.language.sentences import sentence_spans
from vaultsync.language.spoken_dates import SpokenDate, spoken_dates, spoken_time
from vaultsync.language.wording import shorten
from vaultsync.language.words import terms, words
from vaultsync.memory.episodes.live_turns import StoredMessage
from vaultsync.notes.dates import iso_date
from vaultsync.notes.inert import display_text, escape_markup
from vaultsync.notes.stored_sentences import LEFT_OUT
from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.encryption import Plaintext
from vaultsync.screening.redaction import Redacted
from vaultsync.screening.sentence_encryption import SentenceEncrypter
from vaultsync.session.call import Call
from vaultsync.work.tasks.api import add_task, change_task
from vaultsync.work.tasks.task import ENCRYPTED_TITLE, Task
from vaultsync.work.tasks.task_records import read_task_records, read_tasks

_MORNING = time(9)
_NOTICE_DAYS = 3
_HOUR = timedelta(hours=1)
_MOST_SENTENCES, _LONGEST_TITLE = 30, 300
# Most sentences are below the first by their words alone, and then MiniLM need not be loaded.
_WORTH_READING, _LIKELY, _SURE = 0.1, 0.5, 0.7
# The classifier decides what is a request. This only cuts its opening off the task's title.
_OPENING = re.compile(
    r"^(?:\S+ ){0,6}?(?:me|forget|reminder)(?: please| pls)?\b[ ,:]*(?:(?P<to>to )|that |about )?"
    r"(?!forget\b)(?(to)(?=\w)|(?=\w+\W+\w))",
    re.I,
)


@dataclass(frozen=True)
class Reminder:
    """A task that is sent `at` a time of its due day, and also some `days_before` that.
    `said` is when the user asked for it."""

    task: Task
    words: str
    is_encrypted: bool
    at: time
    days_before: int
    said: datetime | None

    def moments(self, now: datetime) -> list[datetime]:
        """In order, in the zone of `now`."""
        if not (due := self.task.due):
            return []
        last = datetime.combine(due, self.at, now.tzinfo)
        with suppress(OverflowError):
            notice = due - timedelta(self.days_before)
            if (self.said or datetime.min).date() < notice < due:
                return [datetime.combine(notice, _MORNING, now.tzinfo), last]
        return [last]


def read_reminders(call: Call) -> dict[Task, Reminder]:
    """Closed ones are included. A value that cannot be read counts as the usual one."""
    reminders = {}
    for record in read_task_records(call).values():
        if not (written := record.front.get("remind_at")):
            continue
        task, at, said = record.task, _MORNING, None
        with suppress(ValueError):
            at = time.fromisoformat(written.zfill(5)).replace(tzinfo=None)
        with suppress(ValueError):
            said = datetime.fromisoformat(record.front.get("said", ""))
        title = display_text(record.decrypted(call).title) if task.state in LIVE else task.title
        before = record.front.get("remind_days_before", "")[:4]
        days_before = int(before) if before.isdecimal() else 0
        reminders[task] = Reminder(task, title, record.is_encrypted, at, days_before, said)
    return reminders


def add_reminders(call: Call, messages: Sequence[StoredMessage], project: str) -> None:
    """The messages are those that an episode has just taken in: the owner's, new, on the record."""
    for stored in (stored for stored in messages if not stored.message.is_reply):
        said = stored.message.time.replace(second=0, microsecond=0)
        for number, request in enumerate(_requests(call, stored.message.redacted.text, said)):
            _add(call, request, said, stored, number, project)


def _requests(call: Call, message: str, said: datetime) -> Iterator[str]:
    """A request with no date takes in a neighbouring sentence that has one."""
    text = own_words(message)
    sentences = [text[start:end] for start, end in islice(sentence_spans(text), _MOST_SENTENCES)]
    vectors = call.sentence_vectors

    def is_dated(words: str) -> bool:
        return bool(spoken_dates(words, said.date()) or spoken_time(words, said, None))

    for at, chance in enumerate(date_talk(sentences)[REMIND]):
        request = sentences[at]
        if chance < _WORTH_READING or LEFT_OUT in request:
            continue
        if vectors.is_available():
            chance = date_talk([request], vectors.of([Passage(request)]))[REMIND][0]
        if not is_dated(request):
            neighbours = (*sentences[max(0, at - 1) : at], *sentences[at + 1 : at + 2])
            dated = next(filter(is_dated, neighbours), "")
            if dated and date_talk([dated])[REMIND][0] < _LIKELY:
                request = f"{request} {dated}" if _OPENING.match(request) else dated
        is_timed = is_dated(request)
        if chance >= (_LIKELY if is_timed else _SURE) and (is_timed or _OPENING.match(request)):
            yield request


def _add(
    call: Call, request: str, said: datetime, stored: StoredMessage, number: int, project: str
) -> None:
    title, due, at, days_before = _read(request, said)
    # An old transcript may come long after its day, and no task can be due "in 999 years".
    if (due or said.date()) < call.now.date() - timedelta(1) or (due and not iso_date(str(due))):
        return
    category = _personal_category(request, stored.message.redacted)
    # Devices that hear the same words before they sync make one task. A hash of encrypted words
    # would confirm a guess at them.
    origin = f"{stored.id} {number}" if category else f"{said.date()} {due} {at} {title}"
    uid = f"u{short_hash(origin, size=11)}"
    tasks, reminders = read_tasks(call), read_reminders(call)

    def is_the_same(task: Task) -> bool:
        """It was asked for twice, or the assistant has added the task itself."""
        if task.state not in LIVE or task.due != due:
            return False
        if other := reminders.get(task):
            return other.at == at and words(other.words) == words(title)
        return set(terms(task.title)) == set(terms(title))

    same = next(filter(is_the_same, tasks), None)
    if same in reminders or any(task.uid == uid for task in tasks):
        return
    fields = {"remind_at": f"{at:%H:%M}", "remind_days_before": str(days_before or "")}
    fields |= {"said": f"{said:%Y-%m-%d %H:%M}", "project": project}
    if same:
        change_task(call, same.uid, fields)
        return
    shown = ENCRYPTED_TITLE if category else escape_markup(title)
    below = [SentenceEncrypter(call)(Plaintext(title, category))] if category else []
    fields = {"title": shown, "due": str(due or ""), "private": "true"} | fields
    add_task(call.renewed(), fields, uid, below)


def _read(request: str, said: datetime) -> tuple[str, date | None, time, int]:
    """Returns the title, the due day, the time to remind at, and the days of notice."""
    when = next(iter(spoken_dates(request, said.date())), None)
    title, due, days_before = request, None, 0
    if when and when.weekdays:
        # A task is done once. The sentence goes on as a weekly plan.
        due = when.first_within(said.date() + timedelta(1), when.end)
    elif when:
        due, days_before = when.end, _days_of_notice(when)
        title = _blanked(title, when.span)
    moment = None
    if timed := spoken_time(request, said, due):
        moment, span = timed
        opening = _OPENING.match(_tidied(_blanked(title, span)))
        is_errand = opening and opening["to"] and not request[slice(*span)].startswith("b")
        # "Remind me that the bus leaves at 8" is of no use at 8.
        if is_errand or moment - _HOUR <= said or moment.hour < 1:
            title = _blanked(title, span) if is_errand else title
        else:
            moment -= _HOUR
    elif due == said.date():
        moment = min(said + _HOUR, said.replace(hour=23, minute=59))
    title = _OPENING.sub("", _tidied(title)).rstrip(".?!,;: ")
    title = shorten(title[:1].upper() + title[1:], _LONGEST_TITLE) or request
    if moment:
        return title, moment.date(), moment.time().replace(second=0), days_before
    return title, due, _MORNING, days_before


def _days_of_notice(when: SpokenDate) -> int:
    """A deadline is announced ahead, and "next week" when it begins."""
    return (when.end - when.start).days or _NOTICE_DAYS * when.is_deadline


def _blanked(text: str, span: tuple[int, int]) -> str:
    return text[: span[0]] + " " * (span[1] - span[0]) + text[span[1] :]


def _tidied(text: str) -> str:
    return re.sub(r" (?=[,.;:?!](?: |$))", "", " ".join(text.split())).lstrip(",: ")


def _personal_category(request: str, redacted: Redacted) -> str:
    """It is empty if the episode has all of the request in the clear."""
    public = f" {' '.join(words(redacted.public))} "
    sentences = (request[start:end] for start, end in sentence_spans(request))
    is_readable = all(f" {' '.join(words(sentence))} " in public for sentence in sentences)
    return "" if is_readable else next((category for _, category in redacted.personal), "")
