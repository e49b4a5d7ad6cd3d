"""For each kind of conflict: its alternatives, and the edit that keeps one of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from vaultsync.errors import VaultError
from vaultsync.merge.answers import ANSWER_KEYS, answer_in, gist_of, kind_of
from vaultsync.merge.conflict_tags import (
    CONFLICT,
    LABEL_LINE,
    PRIVATE,
    split_block_id,
    with_number,
    with_tag,
    without_conflict_tag,
)
from vaultsync.merge.mapping import without_items
from vaultsync.merge.outline import Unit, indent
from vaultsync.notes.conflict_markers import CONFLICT_TAG
from vaultsync.notes.dates import iso_date
from vaultsync.notes.encoding import one_line, split_lines
from vaultsync.notes.frontmatter import Frontmatter, read_frontmatter
from vaultsync.notes.inert import display_text
from vaultsync.notes.parse import parse_note
from vaultsync.session.call import Call
from vaultsync.session.note_fields import with_fields
from vaultsync.settings.config import parse_settings
from vaultsync.settings.yaml_tree import Field, YamlError, read_fields
from vaultsync.work.decisions import with_pick_ticked
from vaultsync.work.tasks import task_log
from vaultsync.work.tasks.task_edits import edit_task_note

Kind = Literal["entry", "fact", "privacy", "frontmatter", "task", "setting"]

_TAG = re.compile(f"{CONFLICT_TAG} ?")
_PRIVATE_TAG = re.compile(rf" {PRIVATE}(?![\w/-])")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_NOT_SET = "(not set)"
_ESCAPE = re.compile(r"\\([\\`\[<#:$])")


@dataclass(frozen=True)
class Choice:
    """One conflict, in `lines[start:end]` of its file. `keep` takes the index of an alternative,
    or None for all of them, and gives the file's new lines."""

    kind: Kind
    start: int
    end: int
    alternatives: list[str]
    keep: Callable[[int | None], list[str]]
    can_keep_both: bool = True
    is_answer: bool = False
    """Whether it is about the answer to a decision or a draft."""


# Versions of one line or block, which stand below each other.


def _untagged_text(unit: Unit) -> str:
    label, newline, rest = unit.text.partition("\n")
    if unit.kind == "block" and LABEL_LINE.fullmatch(label) and PRIVATE in label:
        return with_number(label, 0).replace(f" {CONFLICT}", "") + newline + rest
    text = without_conflict_tag(unit.kind, unit.text)
    return text if text != unit.text else _TAG.sub("", label, count=1) + newline + rest


def _span_of(first: Unit, last: Unit) -> tuple[int, int]:
    return first.line - 1, last.line + last.text.count("\n")


def entry_choice(lines: list[str], group: list[Unit]) -> Choice:
    """A lone entry with a #private tag is one that a merge hid again: it may be made public."""
    start, end = _span_of(group[0], group[-1])
    texts = [unit.prefix + _untagged_text(unit) for unit in group]

    def put(text: str) -> list[str]:
        return [*lines[:start], *text.split("\n"), *lines[end:]]

    label = texts[0].partition("\n")[0]
    if len(group) == 1 and _PRIVATE_TAG.search(label):
        public = _PRIVATE_TAG.sub("", texts[0], count=1)
        if LABEL_LINE.fullmatch(label):
            public = without_conflict_tag("block", texts[0])
        both = [texts[0], public]
        return Choice("privacy", start, end, both, lambda at: put(both[at or 0]), False)

    def keep(at: int | None) -> list[str]:
        if at is None:
            rest = zip(group[1:], texts[1:], strict=True)
            return put("\n".join([texts[0], *(x for unit, own in rest for x in (*unit.gap, own))]))
        kind, text = group[at].kind, texts[at]
        if group[0].kind == "table" and at:
            kind, text = "table", _as_header(text, texts[0])
        elif not split_block_id(text)[1]:
            text += max(split_block_id(version)[1] for version in texts)
        # The children of a private version would otherwise become public.
        if _is_hidden(lines, start, end) and not _is_hidden(put(text), start, start + 1):
            text = with_tag(kind, text, PRIVATE)
        return put(text)

    return Choice("entry", start, end, texts, keep, len(group) > 1)


def _as_header(row: str, header: str) -> str:
    """Makes the row the table's header, padded to its width so that no cell is cut off."""
    wide, _, rule = header.partition("\n")
    lacking = len(_CELL_EDGE.findall(wide)) - len(_CELL_EDGE.findall(row))
    return f"{row}{' |' * lacking}\n{rule}"


def _is_hidden(lines: list[str], start: int, end: int) -> bool:
    entries = parse_note("", "\n".join(lines)).entries
    return any(entry.private and entry.line <= end and entry.end_line > start for entry in entries)


# A value that lost in the frontmatter or the settings, or a task's state that did.


def frontmatter_choice(lines: list[str], unit: Unit, lost: str) -> Choice:
    start, end = _span_of(unit, unit)
    front, block = _read_front(lines)

    def keep(at: int | None) -> list[str]:
        if at is None:
            return [*lines[:start], unit.prefix + _untagged_text(unit), *lines[end:]]
        rest = _without_entry(lines, start, end)
        if at == 0:
            return rest
        if not front.end:
            return ["---", *_with_value([], lost), "---", *rest]
        return [*rest[: front.start], *_with_value(block, lost), *rest[front.end - 1 :]]

    return Choice("frontmatter", start, end, [_current_value(block, lost), lost], keep)


def item_choice(lines: list[str], units: list[Unit], key: str, wordings: list[str]) -> Choice:
    """Two or more wordings of one item, all of which are in the list under `key` for now."""
    front, block = _read_front(lines)

    def keep(at: int | None) -> list[str]:
        rest = _without_entries(lines, units)
        field, _ = _find_field(_parse_fields(block) or (), f"{key}:")
        if at is not None and field:
            own = slice(front.start + field.line - 1, front.start + field.end_line)
            rest[own] = without_items(rest[own], set(wordings) - {wordings[at]})
        return rest

    shown = [f"{key}: {wording}" for wording in wordings]
    return Choice("frontmatter", *_span_of(units[0], units[-1]), shown, keep)


def setting_choice(lines: list[str], start: int, lost: str) -> Choice:
    def keep(at: int | None) -> list[str]:
        left = [lines[start].replace(f" {CONFLICT}", "", 1)] if at is None else []
        rest = [*lines[:start], *left, *lines[start + 1 :]]
        if at:
            rest = _with_value(rest, lost)
            parse_settings("\n".join(rest))  # Refuses a value that is not a valid setting.
        return rest

    return Choice("setting", start, start + 1, [_current_value(lines, lost), lost], keep)


def task_choice(call: Call, lines: list[str], unit: Unit, state: str) -> Choice:
    """`state` is the one that lost. The unit's first child may give the action that it had."""
    detail = [child for child in unit.children[:1] if child.text.startswith("Its action: ")]
    start, end = _span_of(unit, [unit, *detail][-1])
    front, _ = _read_front(lines)
    old_state, old_action = front.first("state"), front.first("action")
    action = (
        _ESCAPE.sub(r"\1", detail[0].text.removeprefix("Its action: ")) if detail else old_action
    )
    action = action.replace(" #private #private", " #private") * bool(detail or state == "waiting")

    def keep(at: int | None) -> list[str]:
        rest = _without_entry(lines, start, end)
        if not at or (state, action) == (old_state, old_action):
            return rest
        fields = {"state": state, "action": action or None}
        fields |= {} if state == "waiting" else {"needs": None, "back_to": None}
        log_line = task_log.format_line(call.now, f"{old_state} -> {state}", call.session.actor)
        return split_lines(edit_task_note("\n".join([*rest, ""]), fields, log_line))

    both = [": ".join(filter(None, pair)) for pair in ((old_state, old_action), (state, action))]
    return Choice("task", start, end, both, keep, False)


# Two answers to one decision or draft, which make one conflict however many keys they have.


def _as_frontmatter(lost: str) -> Frontmatter:
    return read_frontmatter(f"---\n{lost}\n---\n")


def is_answer(front: Frontmatter, lost: str) -> bool:
    """Whether the value that lost is an answer. An earlier release noted each key by itself."""
    keys = {field.key.lower() for field in _as_frontmatter(lost).fields}
    return bool(keys) and keys <= set(ANSWER_KEYS.get(kind_of(front), ()))


def answer_choice(lines: list[str], front: Frontmatter, losses: Mapping[Unit, str]) -> Choice:
    kind = kind_of(front)
    answers = [current := answer_in(front, kind)]
    for lost in losses.values():
        answer = answer_in(_as_frontmatter(lost), kind)
        if not lost.startswith("{"):
            # A comment went with the state that it was given for.
            blank = {"comment": ""} if kind == "draft" else {}
            answer = current | blank | {key: value for key, value in answer.items() if value}
        if gist_of(answer) not in map(gist_of, answers):
            answers.append(answer)

    def keep(at: int | None) -> list[str]:
        answer = answers[at or 0]
        changed = {key: value for key, value in answer.items() if value != current[key]}
        fields = {k: (iso_date(v) or v) if k == "decided" else v for k, v in changed.items()}
        text = with_fields("\n".join([*_without_entries(lines, list(losses)), ""]), fields)
        return split_lines(with_pick_ticked(text) if kind == "decision" else text)

    shown = [": ".join(map(display_text, filter(None, gist_of(answer)))) for answer in answers]
    # The span has every entry, so that none of them is shown if one is private.
    units = list(losses)
    return Choice("frontmatter", *_span_of(units[0], units[-1]), shown, keep, False, is_answer=True)


# The edits that these share.


def _read_front(lines: list[str]) -> tuple[Frontmatter, list[str]]:
    """The frontmatter, and the lines between its fences."""
    front = read_frontmatter("\n".join([*lines, ""]))
    return front, lines[front.start : front.end - 1] if front.end else []


def _without_entries(lines: list[str], units: list[Unit]) -> list[str]:
    for unit in sorted(units, key=lambda unit: -unit.line):
        lines = _without_entry(lines, *_span_of(unit, unit))
    return lines


def _without_entry(lines: list[str], start: int, end: int) -> list[str]:
    """Also removes the blank line that the merge put above an entry which started a list."""
    is_alone = start > 0 and not "".join([lines[start - 1], *lines[end : end + 1]]).strip()
    return [*lines[: start - is_alone], *lines[end:]]


def _find_field(fields: Sequence[Field], lost: str) -> tuple[Field | None, str]:
    """The field that `outer.inner.key: value` is about, and its `key: value`."""
    for field in reversed(fields):
        if re.match(rf"""["']?{re.escape(field.key)}["']? *:""", lost):
            return field, lost
        if field.fields and lost.startswith(f"{field.key}."):
            return _find_field(field.fields, lost[len(field.key) + 1 :].lstrip())
    return None, lost


def _parse_fields(block: list[str]) -> Sequence[Field] | None:
    with suppress(YamlError):
        return read_fields("\n".join([*block, ""]))
    return None


def _current_value(block: list[str], lost: str) -> str:
    field, own = _find_field(_parse_fields(block) or (), lost)
    if not field:
        return _NOT_SET
    return lost.removesuffix(own) + one_line(" ".join(block[field.line - 1 : field.end_line]))


def _with_value(block: list[str], lost: str) -> list[str]:
    """The merge wrote the value on one line, so a list or a block of text is laid out again."""
    field, own = _find_field(_parse_fields(block) or (), lost)
    start, end = (field.line - 1, field.end_line) if field else (len(block), len(block))
    margin, rows = indent(block[start]) if field else "", [own]
    key, _, value = own.partition(": ")
    if value.startswith("- "):
        rows = [f"{key}:", *(f"  - {item}" for item in value[2:].split(" - "))]
    elif text := re.fullmatch(r"([|>][-+]?) (.*)", value):
        rows = [f"{key}: {text[1]}", f"  {text[2]}"]
    new = [*block[:start], *(margin + row for row in rows), *block[end:]]
    if _parse_fields(new) is None or (not field and (own != lost or "." in key)):
        raise VaultError(
            "That value cannot be put back safely, so nothing was changed. "
            "Type it in by hand, then keep the first alternative."
        )
    return new
