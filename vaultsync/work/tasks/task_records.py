"""Reads the tasks of a vault. They pile up over the years, so each note is parsed only once.

What it said is kept as a record. A vault with many has them in a cache file too, encrypted with
the device's key, so a new process opens only the notes that were saved since.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.code_stamp import code_stamp
from vaultsync.errors import Problem
from vaultsync.hashing import short_hash
from vaultsync.notes.encrypted_text import has_encrypted
from vaultsync.notes.task_format import is_task, task_faults
from vaultsync.privacy.audience import shared_audience
from vaultsync.privacy.device_secrets import seal_bytes, unseal_bytes
from vaultsync.rules.note_rules import line_of
from vaultsync.session.call import Call, Session
from vaultsync.session.note_cache import NoteFile
from vaultsync.work.tasks.task import (
    Task,
    TaskReader,
    by_number,
    derived_uid,
    encrypted_title,
    has_other_id,
    node_names,
    with_title,
)

_STORED_FROM = 200
# To parse this many again takes about as long as to write the file.
_MOST_UNSTORED = 20
_KEPT_KEYS = ("project", "remind_at", "remind_days_before", "said")
_DAYS = [at for at, name in enumerate(Task.__match_args__) if name in ("due", "changed")]


class TaskRecord(NamedTuple):
    """A task, with what else is asked of its note. `front` has those keys of the frontmatter.

    `version` is a hash of the task's fields, which would confirm a guess at encrypted words.
    `spare_uid` is the task's own if its note turns out to be a copy of another. `faults` pairs
    each key that is wrong with its message.
    """

    task: Task
    version: str
    front: dict[str, str]
    is_encrypted: bool
    encrypted_title: str
    spare_uid: str
    faults: list[tuple[str, str]]

    def decrypted(self, call: Call) -> Task:
        """The task with its real title. Never write that to a file."""
        return with_title(call, self.task, self.encrypted_title)


def read_tasks(call: Call) -> list[Task]:
    """Returns the tasks that the call may see, in every state, sorted by number."""
    return [record.task for record in read_task_records(call).values()]


def read_task_records(call: Call) -> Mapping[str, TaskRecord]:
    """Returns those tasks' records by path. The object stays the same while no task changes."""
    if call.notes is call.session.note_cache:
        return _cache_of(call).records(call)
    return _records_of(call, call.notes.under(call.settings.layout.tasks))


def read_task_files(call: Call) -> dict[Task, NoteFile]:
    """Returns each task with the note that it was read from, which a change needs."""
    files = {file.path: file for file in call.notes.under(call.settings.layout.tasks)}
    return {record.task: files[path] for path, record in _records_of(call, files.values()).items()}


def task_problems(call: Call) -> Iterator[Problem]:
    """Reports bad values, and repeated ids and uids. It opens only the notes that have one."""
    path_of: dict[str, str] = {}
    for path, record in read_task_records(call).items():
        faults = [] if call.settings.rules.task == "off" else [*record.faults]
        for key, name in (("id", record.task.id), ("uid", record.task.uid)):
            if (other := path_of.setdefault(name, path)) != path:
                faults.append((key, f"{other} has the same `{key}`. Give one of them another."))
        if faults and (file := call.notes.at(path)):
            for key, message in faults:
                cause, _, remedy = message.rpartition(". ")
                line = line_of(file.note.frontmatter, key)
                yield Problem("task", f"{cause}.", remedy, path, line, "warning")


class _Parsed(NamedTuple):
    """The `record` holds while the note has this `digest`, and its `names` lead to these `nodes`.

    It is None for a note that is no task. `stamp` is empty if the note may change without that.
    """

    stamp: str
    digest: str
    names: tuple[str, ...]
    nodes: list[tuple[str, bool]]
    record: TaskRecord | None

    def has_its_nodes(self, reader: TaskReader) -> bool:
        return not self.names or reader.nodes_named(*self.names) == self.nodes

    def holds_for(self, file: NoteFile, reader: TaskReader) -> bool:
        return self.digest == file.digest and self.has_its_nodes(reader)


def _parsed(reader: TaskReader, file: NoteFile) -> _Parsed:
    note, front = file.note, file.note.frontmatter
    if front.error or not is_task(file.path, front, reader.call.settings.layout):
        return _Parsed("", file.digest, (), [], None)
    task, names = reader.read(file), node_names(file)
    record = TaskRecord(
        task,
        version=short_hash(ascii(task), size=16),
        front={key: value for key in _KEPT_KEYS if (value := front.first(key))},
        is_encrypted=has_encrypted(file.text),
        encrypted_title=encrypted_title(task, file),
        spare_uid=derived_uid(note) if has_other_id(note) else "",
        faults=list(task_faults(file.path, front)),
    )
    return _Parsed("", file.digest, names, reader.nodes_named(*names), record)


def _records_of(call: Call, files: Iterable[NoteFile]) -> dict[str, TaskRecord]:
    """The files may differ from those on disk, as in a call that is limited to what is synced."""
    cache, reader = _cache_of(call), TaskReader(call)
    cache.records(replace(call, notes=call.session.note_cache))

    def record_of(file: NoteFile) -> TaskRecord | None:
        known = cache.parsed.get(file.path)
        return (known if known and known.holds_for(file, reader) else _parsed(reader, file)).record

    return _visible(call, map(record_of, files))


def _visible(call: Call, every: Iterable[TaskRecord | None]) -> dict[str, TaskRecord]:
    records = sorted(filter(None, every), key=lambda record: by_number(record.task))
    uids, is_owner = Counter(record.task.uid for record in records), call.audience.is_owner
    visible = {}
    for record in records:
        if record.spare_uid and uids[record.task.uid] > 1:
            record = record._replace(task=replace(record.task, uid=record.spare_uid))
        if is_owner or not record.task.private:
            visible[record.task.path] = record
    return visible


class _TaskCache:
    """The notes in the tasks' folder, as they read to the owner or else to everyone else."""

    def __init__(self, call: Call) -> None:
        repo, settings = call.session.repo, call.settings
        self._state_dir = repo.state_dir
        self._file = repo.task_cache_dir / call.audience.name
        readers = call.audience.name, shared_audience(settings)
        self._made_by = short_hash(code_stamp(), settings.layout, readers, size=16)
        self._read_with = ""
        self.parsed: dict[str, _Parsed] = {}
        self._load()
        self._unstored = 0
        self._stamps: Mapping[str, str] | None = None
        self._unsettled: list[str] = []
        self._linking: list[_Parsed] = []
        self._records: dict[str, TaskRecord] = {}

    def records(self, call: Call) -> dict[str, TaskRecord]:
        reader, folder = TaskReader(call), call.settings.layout.tasks
        stamps, read_with = call.notes.stamps(folder), call.notes.read_with()
        trusts_stamps = read_with == self._read_with
        is_quiet = trusts_stamps and stamps is self._stamps
        is_quiet = is_quiet and all(known.has_its_nodes(reader) for known in self._linking)
        if is_quiet and not self._unsettled:
            return self._records
        parsed = self.parsed.copy() if is_quiet else {}
        unsettled, has_news = [], self._stamps is None
        for name in self._unsettled if is_quiet else stamps:
            known = self.parsed.get(path := f"{folder}/{name}")
            is_same = known and trusts_stamps and known.stamp == stamps[name]
            if known and is_same and known.has_its_nodes(reader):
                parsed[path] = known
                continue
            # The file is not kept, since its parsed note is many times the size of a record.
            stamp, file = call.notes.found(path, stamps[name])
            if file:
                if not (known and known.holds_for(file, reader)):
                    known, has_news = _parsed(reader, file), True
                parsed[path] = known._replace(stamp=stamp)
                self._unstored += bool(stamp)
            else:
                parsed.pop(path, None)
            unsettled += [] if stamp else [name]
        has_lost = not self.parsed.keys() <= parsed.keys()
        self.parsed, self._stamps, self._read_with = parsed, stamps, read_with
        self._unsettled = unsettled
        if has_news or has_lost:
            self._linking = list({known.names: known for known in parsed.values()}.values())
            self._records = _visible(call, (known.record for known in parsed.values()))
        if has_lost or not trusts_stamps or self._unstored > _MOST_UNSTORED:
            self._store(call)
        return self._records

    def _store(self, call: Call) -> None:
        self._unstored = 0
        with suppress(OSError):
            if len(self.parsed) < _STORED_FROM:
                self._file.unlink(missing_ok=True)
                return
            lines = [self._read_with, *map(_as_line, self.parsed, self.parsed.values())]
            data = seal_bytes(self._state_dir, "\n".join(lines).encode(), self._made_by)
            overwrite(self._file, data, durable=False)
            # Another process may have forgotten something meanwhile, and deleted the file for it.
            if call.notes.read_with() != self._read_with:
                self._file.unlink()

    def _load(self) -> None:
        with suppress(OSError):
            stored = self._file.read_bytes()
            if data := unseal_bytes(self._state_dir, stored, self._made_by):
                self._read_with, *lines = data.decode().split("\n")
                self.parsed = dict(map(_from_line, lines))


def _as_line(path: str, known: _Parsed) -> str:
    *rest, record = known
    values = record and [[*vars(record.task).values()], *record[1:]]
    return json.dumps([path, *rest, values], default=date.isoformat)


def _from_line(line: str) -> tuple[str, _Parsed]:
    path, stamp, digest, names, nodes, record = json.loads(line)
    if record:
        values, *rest = record
        for at in _DAYS:
            values[at] = values[at] and date.fromisoformat(values[at])
        record = TaskRecord(Task(*values), *rest)
    return path, _Parsed(stamp, digest, tuple(names), [*map(tuple, nodes)], record)


def _caches(_: Session) -> dict[str, _TaskCache]:
    return {}


def _cache_of(call: Call) -> _TaskCache:
    caches = call.cache(_caches)
    if call.audience.name not in caches:
        caches[call.audience.name] = _TaskCache(call)
    return caches[call.audience.name]
