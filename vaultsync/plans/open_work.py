"""The open tasks and decisions that a message bears on, each on one line with how it stands."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from vaultsync.index.project_names import project_key
from vaultsync.index.sentence_vectors import Passage
from vaultsync.language.pasted import own_words
from vaultsync.language.wording import shorten
from vaultsync.language.words import informative_stems
from vaultsync.memory.recall.context import ContextParts
from vaultsync.memory.recall.selection import Memory
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call, Session
from vaultsync.work.decisions import read_decisions
from vaultsync.work.tasks.task_records import TaskRecord, read_task_records

_MOST_READ, _MOST_GIVEN, _LINE = 20, 3, 300
# A title has to share a word with the message, and be this alike in meaning. Without MiniLM, it
# has to share this much of its words.
_ALIKE, _SHARED = 0.42, 0.6


@dataclass(frozen=True)
class _Work:
    """It belongs to the `project` that it was asked for in, and to that of its `node`."""

    title: str
    memory: Memory
    is_open: bool
    node: str | None
    project: str = ""


def with_open_work(call: Call, message: str, parts: ContextParts) -> ContextParts:
    """Fills the section `work`. Recall finds the fields of such a note one by one, and these
    give way to its line. A closed one comes only in that way, and says that it is closed."""
    paths, message = {memory.path or "" for memory in parts.relevant}, own_words(message)
    asked, relevant = informative_stems(message).keys(), []
    every = {work.memory.path: work for work in _candidates(call, paths, asked)}
    if not every:
        return parts
    recalled = [every[memory.path] for memory in parts.relevant if memory.path in every]
    for memory in parts.relevant:
        if work := every.get(memory.path):
            relevant += [] if work.is_open else [work.memory]
            says_more = asked - informative_stems(f"{work.memory.text} state due").keys()
            if not says_more & informative_stems(memory.words).keys():
                continue
        relevant.append(memory)
    here = _of_the_project(call, [work for work in every.values() if work.is_open])
    dated = {memory.path for memory in parts.sections.get("dates", ())}
    # In a project, work from elsewhere needs more than a word of its note.
    recalled, others = [w for w in recalled if w in here], [w for w in recalled if w not in here]
    found = dict.fromkeys([*recalled, *_alike(call, message, [*here, *others])])
    lines = [work.memory for work in found if work.is_open and work.memory.path not in dated]
    sections = {**parts.sections, "work": lines[:_MOST_GIVEN]}
    return replace(parts, relevant=list(dict.fromkeys(relevant)), sections=sections)


class _OpenTitles:
    """The stems in the title of each open task, by its path."""

    def __init__(self, _: Session) -> None:
        self._records: Mapping[str, TaskRecord] = {}
        self._stems: dict[str, set[str]] = {}

    def sharing(
        self, call: Call, records: Mapping[str, TaskRecord], asked: Iterable[str]
    ) -> Iterator[str]:
        if records is not self._records:
            self._stems = {
                path: self._stems[path]
                if record is self._records.get(path)
                else set(informative_stems(display_text(record.decrypted(call).title)))
                for path, record in records.items()
                if record.task.state in LIVE
            }
            self._records = records
        asked = set(asked)
        return (path for path, stems in self._stems.items() if not stems.isdisjoint(asked))


def _candidates(call: Call, recalled: Iterable[str], asked: Iterable[str]) -> Iterator[_Work]:
    """The decisions, and the tasks that were recalled or are open and share a word."""
    records = read_task_records(call)
    paths = [*call.session.cache(_OpenTitles).sharing(call, records, asked), *recalled]
    for record in filter(None, map(records.get, dict.fromkeys(paths))):
        task = record.decrypted(call)
        details = [task.state, f"due {task.due}" if task.due and task.state in LIVE else ""]
        details += [f"with {task.owner}" * (task.owner != PERSON)]
        title, following = display_text(task.title), f". Next: {task.next}" if task.next else ""
        memory = _memory(
            f"{task.id}, {', '.join(filter(None, details))}", title + following, task.path
        )
        memory = replace(memory, encrypted=(title + following,) * record.is_encrypted)
        yield _Work(title, memory, task.state in LIVE, task.node, record.front.get("project", ""))
    for decision in read_decisions(call):
        title = display_text(decision.title)
        choice = f"Picked: {decision.picked}" if decision.picked else " or ".join(decision.options)
        memory = _memory(f"Decision, {decision.state}", f"{title} {choice}", decision.path)
        yield _Work(title, memory, decision.state == "open", decision.node)


def _memory(standing: str, words: str, path: str) -> Memory:
    text = shorten(mask(one_line(f"{standing}: {words}")), _LINE)
    return Memory(text, "", one_line(path), path, None)


def _of_the_project(call: Call, works: list[_Work]) -> list[_Work]:
    """Returns those that belong to the call's project, or all of them if it has none."""
    if not (call.project and works):
        return works
    projects = call.read(lambda reader: reader.projects)
    nodes = {note.path for note in projects.notes_of(call.project)} - {None}
    names = projects.names_of(call.project)
    return [work for work in works if work.node in nodes or project_key(work.project) in names]


def _alike(call: Call, message: str, works: list[_Work]) -> list[_Work]:
    asked, shares = informative_stems(message).keys(), {}
    for work in works:
        own = informative_stems(work.title)
        if shared := own.keys() & asked:
            shares[work] = sum(own[key] for key in shared) / sum(own.values())
    works = sorted(shares, key=lambda work: -shares[work])[:_MOST_READ]
    if not (works and call.sentence_vectors.is_available()):
        return [work for work in works if shares[work] >= _SHARED]
    vectors = call.sentence_vectors.of([Passage(message), *(Passage(work.title) for work in works)])
    likeness = vectors[1:] @ vectors[0]
    return [works[at] for at in np.argsort(-likeness, kind="stable") if likeness[at] >= _ALIKE]
