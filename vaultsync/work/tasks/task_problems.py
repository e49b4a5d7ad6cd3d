"""What `status` says of the tasks' notes. It parses only those that may be at fault."""

from collections import Counter
from collections.abc import Iterator

from vaultsync.errors import Problem
from vaultsync.index.scan import scan
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.encrypted_text import has_encrypted
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.links import name_of
from vaultsync.notes.task_format import id_of, number_in, task_faults
from vaultsync.rules.note_rules import line_of
from vaultsync.session.call import Call
from vaultsync.store.status.checked_files import checked_files
from vaultsync.store.working_tree import changed_paths
from vaultsync.work.tasks.task import TaskReader
from vaultsync.work.tasks.task_records import tasks_among


def task_problems(call: Call) -> Iterator[Problem]:
    repo, folder = call.session.repo, call.settings.layout.tasks
    sound = checked_files(repo, _names_if_sound, changed_paths(repo, [folder]), folder)
    paths = [f"{folder}/{name}" for name in scan(repo.root / folder, ()).stamps]
    names = {path: sound.get(path, "").split() for path in paths if not original_of(path)}
    files = {path: call.notes.at(path) for path, own in names.items() if not own}
    counts = Counter(name for own in names.values() for name in own)
    reader = TaskReader(call)
    for task in map(reader.read, filter(None, files.values())):
        counts.update([task.id, task.uid])
    repeated = {name for name, count in counts.items() if count > 1}
    files |= {path: call.notes.at(path) for path, own in names.items() if repeated & {*own}}
    path_of: dict[str, str] = {}
    for task, file in tasks_among(reader, filter(None, files.values())).items():
        front = file.note.frontmatter
        faults = [] if call.settings.rules.task == "off" else list(task_faults(file.path, front))
        for key, name in (("id", task.id), ("uid", task.uid)):
            if (other := path_of.setdefault(name, task.path)) != task.path:
                faults.append((key, f"{other} has the same `{key}`. Give one of them another."))
        for key, message in faults:
            cause, _, remedy = message.rpartition(". ")
            yield Problem("task", f"{cause}.", remedy, task.path, line_of(front, key), "warning")


def _names_if_sound(path: str, text: str) -> str:
    """Returns the id and the uid of a numbered task that has no fault of its own."""
    front, number = read_frontmatter(text), number_in(name_of(path))
    is_plain = not (front.error or has_encrypted(text.partition("\n---")[0]))
    if is_plain and number is not None and front.first("uid") and not any(task_faults(path, front)):
        return f"{id_of(number)} {front.first('uid')}"
    return ""
