"""The commands that read the vault or close a task."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from vaultsync.bot.bot_settings import Speaker
from vaultsync.errors import VaultError
from vaultsync.net.telegram_message import Button, Line, Message, bold, line
from vaultsync.notes.daily import without_collected_mark
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.vault import Vault
from vaultsync.work.decisions import Decision, PickError
from vaultsync.work.tasks.task import Task, by_urgency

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
/decisions: the open decisions, as buttons"""


def _search(vault: Vault, words: str, audience: str) -> Message:
    if not words:
        raise VaultError("Say what to look for, like /search boiler.")
    hits = vault.search(words, _HITS, audience)
    texts = [(hit.path, f"{hit.speaker}: {hit.text}" if hit.speaker else hit.text) for hit in hits]
    found = [it for path, text in texts for it in (bold(path), line(_cut(text)), line())]
    return found[:-1] or [line("Nothing was found.")]


def _today(vault: Vault, _: str, audience: str) -> Message:
    day, sections = vault.messages.today(audience)
    due = sorted(vault.tasks.list(due=day, audience=audience), key=by_urgency)
    listed = {it.split()[2] for found in sections.values() for it in found if it.startswith("[ ] ")}
    due = [it for it in due if it.id not in listed]
    groups = [*sections.items(), ("Due", [*map(_task, due)])]
    lines = [it for name, found in groups if found for it in (line(), bold(name), *_list(found))]
    return [bold(f"{day:%A}, {day}"), *(lines or [line("Nothing is noted or due yet.")])]


def _tasks(vault: Vault, _: str, audience: str) -> Message:
    tasks = sorted(vault.tasks.list(state=[*LIVE], audience=audience), key=by_urgency)
    return _list([*map(_task, tasks)]) or [line("No task is left to do.")]


def _done(vault: Vault, words: str, audience: str) -> Message:
    if not words:
        raise VaultError("Say which task, like /done T-12. /tasks lists them.")
    if not words.isdecimal() and number_in(words) is None:
        wanted = words.casefold().split()
        tasks = vault.tasks.list(state=[*LIVE], audience=audience)
        meant = [
            it for it in tasks if all(word in display_text(it.title).casefold() for word in wanted)
        ]
        if not meant:
            raise VaultError("No task that is left to do has those words. /tasks lists them.")
        if meant[1:]:
            return [line("Which one? Send /done with its id."), *_list([*map(_task, meant)])]
        words = meant[0].uid
    task = vault.tasks.finish(words, audience=audience)
    outcome = "Done" if task.state == "done" else f"Done, and handed back to {task.owner}"
    return [line(f"{outcome}: {task.id} {_cut(task.title)}")]


def _help(*_: object) -> Message:
    return [line(_HELP)]


def _task(task: Task) -> str:
    notes = [task.state] * (task.state != "open") + [f"due {task.due}"] * bool(task.due)
    return f"{task.id} {task.title}" + (f" ({', '.join(notes)})" if notes else "")


def _list(texts: list[str]) -> list[Line]:
    rest = [f"and {len(texts) - _LINES:,} more"] * (len(texts) > _LINES)
    return [line(f"• {_cut(it)}") for it in (*texts[:_LINES], *rest)]


def _cut(text: str) -> str:
    words = display_text(without_collected_mark(text))
    return words if len(words) <= _CHARACTERS else f"{words[: _CHARACTERS - 1]}…"


COMMANDS: dict[str, Callable[[Vault, str, str], Message]] = {
    "search": _search,
    "today": _today,
    "tasks": _tasks,
    "done": _done,
    "help": _help,
    "start": _help,
}


_DATA = re.compile(r"([\w-]{1,40}):([0-9a-f]{8}):([0-9]{1,3})", re.ASCII)
_LABEL = 60
_MOST_BUTTONS = 100


@dataclass(frozen=True)
class Answer:
    message: Message
    buttons: tuple[Button, ...] = ()


def decision_message(decision: Decision) -> Answer:
    """A button cuts a long label short, so the message then spells the options out."""
    lines = [bold(display_text(decision.title))]
    if decision.state != "open":
        return Answer([*lines, line(_outcome(decision))])
    lines += [line(decision.context)] * bool(decision.context)
    lines += [line(f"Asked in {decision.room}")] * bool(decision.room)
    labels = [f"{n}. {option}" for n, option in enumerate(decision.options, 1)]
    lines += map(line, labels if any(len(it) > _LABEL // 2 for it in labels) else ())
    buttons = (
        Button(label[:_LABEL], f"{decision.uid}:{decision.revision}:{n}")
        for n, label in enumerate(labels[:_MOST_BUTTONS], 1)
    )
    return Answer(lines, tuple(buttons))


def press_button(vault: Vault, speaker: Speaker, data: str) -> tuple[str, Answer | None]:
    """What to tell the one who pressed, and what the message is to become."""
    if not (found := _DATA.fullmatch(data)):
        raise VaultError("This button is not one of mine. /decisions shows the open ones.")
    if not speaker.is_owner:
        return "Only the owner can pick.", None
    uid, revision, option = found.groups()
    try:
        picked = vault.decisions.pick(uid, int(option), expect=revision, audience=speaker.audience)
    except PickError as stale:
        now = stale.decision
        if now.state == "open":
            return "The decision has changed. Pick again.", decision_message(now)
        return f"It is closed already. {_outcome(now)}", decision_message(now)
    return _outcome(picked), decision_message(picked)


def _outcome(decision: Decision) -> str:
    return f"Picked: {decision.picked}" if decision.picked else f"It is {decision.state}."
