"""Finds the conflicts in one file, and gives each an id."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vaultsync.conflicts import choices
from vaultsync.conflicts.choices import Choice, Kind
from vaultsync.hashing import short_hash
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.merge.conflict_tags import CONFLICT, LOST_VALUE_LABEL, REWORDED_LABEL, is_conflict
from vaultsync.merge.note_merge import split_note
from vaultsync.merge.outline import Unit, read_outline
from vaultsync.merge.version_groups import group_versions
from vaultsync.notebook.note_view import visible_text
from vaultsync.notes.encoding import split_lines
from vaultsync.notes.encrypted_text import opened_text
from vaultsync.notes.fact_lines import bullet_of, split_fact
from vaultsync.notes.task_states import STATES
from vaultsync.privacy.audience import is_under
from vaultsync.privacy.encryption import fact_decrypter
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.session.decrypter import Decrypter
from vaultsync.settings.config import SETTINGS_FILE

_LOST_VALUE = re.compile(rf"{LOST_VALUE_LABEL} (`++) ?(.*?) ?\1 #")
_CODE_SPAN = re.compile(r"(`++) ?(.*?) ?\1(?= |$)")
_LOST_STATE = re.compile(rf"Another device made it ({'|'.join(STATES)}) meanwhile #")
_LOST_SETTING = re.compile(rf"# {CONFLICT}(?: Another device had:)? ?(.*)")


@dataclass(frozen=True)
class Conflict:
    """`id` stays the same while the alternatives do. There is only one if its partner was deleted.
    For a key, a setting or a task's state, the first alternative is the value in force."""

    id: str
    path: str
    line: int
    kind: Kind
    alternatives: list[str]
    can_keep_both: bool


def id_prefix(path: str) -> str:
    """Every id starts with this, so that even an outdated id still identifies its note."""
    return f"c{short_hash(path)}"


def conflicts_in(call: Call, path: str, text: str) -> list[tuple[Conflict, Choice]]:
    """The conflicts that the audience may see, each with the means to settle it."""
    in_order = sorted(_choices_in(call, path, text), key=lambda choice: choice.start)
    if in_order and not call.audience.is_owner:
        in_order = _public_only(call, path, text, in_order)
    wordings = [tuple(_display_alternatives(call, choice)) for choice in in_order]
    totals, so_far = Counter(wordings), Counter[tuple[str, ...]]()
    conflicts = []
    for choice, wording in zip(in_order, wordings, strict=True):
        # Equal conflicts also differ by their count, or a repeated request would settle the next.
        so_far[wording] += 1
        id = id_prefix(path) + short_hash(*wording, so_far[wording], totals[wording], size=6)
        line, alternatives = choice.start + 1, list(wording)
        conflicts.append(Conflict(id, path, line, choice.kind, alternatives, choice.can_keep_both))
    return list(zip(conflicts, in_order, strict=True))


def _choices_in(call: Call, path: str, text: str) -> Iterator[Choice]:
    lines, layout = split_lines(text), call.settings.layout
    if path == SETTINGS_FILE:
        for at, line in enumerate(lines):
            if lost := _LOST_SETTING.match(line):
                yield choices.setting_choice(lines, at, lost[1])
        return
    front, body = split_note(text)
    units, fields = read_outline(body).units, front.read()
    for unit in units:
        unit.line += len(front.lines)
    entries, answers, reworded = [], {}, {}
    for unit in (unit for unit in units if is_conflict(unit.text)):
        spans = [text for _, text in _CODE_SPAN.findall(unit.text)]
        if (lost := _LOST_VALUE.match(unit.text)) and choices.is_answer(fields, lost[2]):
            answers[unit] = lost[2]
        elif lost:
            yield choices.frontmatter_choice(lines, unit, lost[2])
        elif unit.text.startswith(REWORDED_LABEL) and len(spans) > 2:
            reworded[unit] = spans
        elif is_under(path, layout.tasks) and (lost := _LOST_STATE.match(unit.text)):
            yield choices.task_choice(call, lines, unit, lost[1])
        else:
            entries.append(unit)
    if answers:
        yield choices.answer_choice(lines, fields, answers)
    yield from _item_choices(lines, reworded)
    holds_facts = path in layout.fact_files
    decrypt = fact_decrypter(current_facts(call).keys) if holds_facts else str
    for group in group_versions(entries, decrypt):
        choice = choices.entry_choice(lines, group)
        # An encrypted fact is never offered as public.
        if holds_facts and choice.kind == "privacy" and "[sealed:" in choice.alternatives[0]:
            choice = replace(choice, kind="entry", alternatives=choice.alternatives[:1])
        is_fact = holds_facts and choice.kind == "entry" and group[0].kind in ("item", "line")
        yield replace(choice, kind="fact") if is_fact else choice


def _item_choices(lines: list[str], reworded: dict[Unit, list[str]]) -> Iterator[Choice]:
    """Each entry has a key and two wordings. A third device adds one that shares a wording."""
    disputes: list[tuple[list[Unit], str, set[str]]] = []
    for unit, (key, *own) in reworded.items():
        same = [one for one in disputes if one[1] == key and not one[2].isdisjoint(own)]
        units = sorted([unit, *(u for one in same for u in one[0])], key=lambda u: u.line)
        wordings = set(own).union(*(one[2] for one in same))
        disputes = [*(one for one in disputes if one not in same), (units, key, wordings)]
    return (choices.item_choice(lines, units, key, sorted(own)) for units, key, own in disputes)


def _public_only(call: Call, path: str, text: str, candidates: list[Choice]) -> list[Choice]:
    """A value's alternative is read from the frontmatter, so all of that must be public too."""
    visible = set(visible_text(call, path, text).places)
    is_front_visible = visible.issuperset(range(len(split_note(text)[0].lines)))
    return [
        choice
        for choice in candidates
        if visible.issuperset(range(choice.start, choice.end))
        and (is_front_visible or choice.kind in ("entry", "fact"))
    ]


def _display_alternatives(call: Call, choice: Choice) -> list[str]:
    """A fact is shown as its words, unless the versions differ only in the rest of the line."""
    texts = choice.alternatives
    if choice.kind == "fact":
        decrypt = fact_decrypter(current_facts(call).keys)
        texts = [decrypt(text.removeprefix(bullet_of(text))) for text in texts]
        words = [split_fact(text)[1] for text in texts]
        texts = words if all(words) and len(set(words)) == len(words) else texts
    return [mask(opened_text(text, Decrypter(call.session.repo))) for text in texts]
