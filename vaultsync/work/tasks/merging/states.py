"""Leaves a valid task where two devices changed its state at the same time. Pure."""

from datetime import UTC, datetime

from vaultsync.merge.conflict_tags import CONFLICT
from vaultsync.notes.edit import append_item
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.parse import parse_note
from vaultsync.notes.task_format import first_value, task_faults
from vaultsync.notes.task_states import LIVE, STATES
from vaultsync.work.tasks import log
from vaultsync.work.tasks.changes import is_marked
from vaultsync.work.tasks.editing import edited

_OF_THE_STATE = ("state", "action", "needs", "back_to")


def _value(text: str, key: str) -> str:
    return first_value(read_frontmatter(text), key)


def agreed(base: str, ours: str, theirs: str) -> tuple[str, str]:
    """The sides with one state: a finished one if there is one, else the later. The other is noted.

    The action goes with its state, so the keys are not left to merge one by one.
    """
    states = [_value(text, "state").lower() for text in (base, ours, theirs)]
    if len(set(states)) < 3 or not {*states[1:]} <= {*STATES}:
        return ours, theirs
    loser, winner = sorted((ours, theirs), key=_rank)
    action = _value(loser, "action")
    told = f"- Another device made it {_value(loser, 'state').lower()} meanwhile {CONFLICT}"
    if action and action != _value(winner, "action"):
        told += f"\n  - {log.quoted('Its action', action, is_marked({'action': action}))}"
    fields = {key: "; ".join(read_frontmatter(winner).texts(key)) for key in _OF_THE_STATE}
    changed = append_item(edited(loser, fields), told, log.SECTION)
    return (changed, theirs) if loser is ours else (ours, changed)


def _rank(text: str) -> tuple[bool, datetime, str]:
    moves = (it.at for it in log.steps(parse_note("", text).entries) if it.after and it.at)
    state = _value(text, "state").lower()
    return state not in LIVE, max(moves, default=datetime.min.replace(tzinfo=UTC)), state


def with_action(path: str, text: str, ours: str, theirs: str) -> str:
    """One side made it wait, and the other gave it to the person or took the action out."""
    lacks = [
        "action" in dict(task_faults(path, read_frontmatter(it))) for it in (text, ours, theirs)
    ]
    if lacks != [True, False, False]:
        return text
    if action := max(_value(ours, "action"), _value(theirs, "action")):
        return edited(text, {"action": action})
    told = f"- It was made to wait on the person with no action, so it is open {CONFLICT}"
    return edited(text, {"state": "open"}, told)
