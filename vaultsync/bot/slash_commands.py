"""The commands that read the vault or close a task."""

from collections.abc import Callable

from vaultsync.errors import VaultError
from vaultsync.language.wording import has_all_words, shorten
from vaultsync.net.telegram_message import Line, Message, bold, line
from vaultsync.notes.daily import without_collected_mark
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.vault import Vault
from vaultsync.work.tasks.task import Task, by_urgency, finish_outcome

_HITS = 5
_LINES = 30
_CHARACTERS = 300
_HELP = """Send me text or a voice message, and I save it.
Reply to the evening check-in, and that goes under Wins.

/log TEXT: add to the day's log
/journal TEXT: add to the private journal
/search WORDS: find entries
/today: the day's note, and what is due
/tasks: the tasks that are left to do
/done T-12: close or hand back a task, by its id or by words of its title
/reopen T-12: put a closed task back as it was
/decisions: the open decisions, as buttons"""


def _search(vault: Vault, words: str, audience: str) -> Message:
    if not words:
        raise VaultError("Say what to look for, like /search boiler.")
    hits = vault.search(words, _HITS, audience)
    lines = []
    for hit in hits:
        text = f"{hit.speaker}: {hit.text}" if hit.speaker else hit.text
        lines += [bold(hit.path), line(_cut(text)), line()]
    return lines[:-1] or [line("Nothing was found.")]


def _today(vault: Vault, _: str, audience: str) -> Message:
    day, sections = vault.messages.today(audience)
    due = sorted(vault.tasks.list(due=day, audience=audience), key=by_urgency)
    listed = {
        row.split()[2] for rows in sections.values() for row in rows if row.startswith("[ ] ")
    }
    groups = [*sections.items(), ("Due", [_task(task) for task in due if task.id not in listed])]
    lines = [part for name, rows in groups if rows for part in (line(), bold(name), *_list(rows))]
    return [bold(f"{day:%A}, {day}"), *(lines or [line("Nothing is noted or due yet.")])]


def _tasks(vault: Vault, _: str, audience: str) -> Message:
    tasks = sorted(vault.tasks.list(state=[*LIVE], audience=audience), key=by_urgency)
    return _list([*map(_task, tasks)]) or [line("No task is left to do.")]


def _done(vault: Vault, words: str, audience: str) -> Message:
    if not words:
        raise VaultError("Say which task, like /done T-12. /tasks lists them.")
    if not words.isdecimal() and number_in(words) is None:
        tasks = vault.tasks.list(state=[*LIVE], audience=audience)
        matches = [task for task in tasks if has_all_words(display_text(task.title), words)]
        if not matches:
            raise VaultError("No task that is left to do has those words. /tasks lists them.")
        if matches[1:]:
            return [line("Which one? Send /done with its id."), *_list([*map(_task, matches)])]
        words = matches[0].uid
    task = vault.tasks.finish(words, audience=audience)
    return [line(f"{finish_outcome(task)}: {task.id} {_cut(task.title)}")]


def _reopen(vault: Vault, words: str, audience: str) -> Message:
    if not words:
        raise VaultError("Say which task, like /reopen T-12.")
    return [line(f"Reopened: {_cut(_task(vault.tasks.reopen(words, audience=audience)))}")]


def _task(task: Task) -> str:
    notes = [task.state] * (task.state != "open") + [f"due {task.due}"] * bool(task.due)
    return f"{task.id} {task.title}" + (f" ({', '.join(notes)})" if notes else "")


def _list(texts: list[str]) -> list[Line]:
    rest = [f"and {len(texts) - _LINES:,} more"] * (len(texts) > _LINES)
    return [line(f"• {_cut(text)}") for text in (*texts[:_LINES], *rest)]


def _cut(text: str) -> str:
    return shorten(display_text(without_collected_mark(text)), _CHARACTERS)


COMMANDS: dict[str, Callable[[Vault, str, str], Message]] = {
    "search": _search,
    "today": _today,
    "tasks": _tasks,
    "done": _done,
    "reopen": _reopen,
    **dict.fromkeys(("help", "start"), lambda *_: [line(_HELP)]),
}
