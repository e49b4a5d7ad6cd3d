"""One conflict in a file's text, and how it can end."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import Literal

from vaultsync.errors import VaultError
from vaultsync.merge.conflict_tags import (
    CONFLICT,
    LABEL_LINE,
    PRIVATE,
    split_block_id,
    with_tag,
    without_conflict_tag,
)
from vaultsync.merge.outline import Unit, indent
from vaultsync.notes.encoding import one_line, split_lines
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.parse import parse_note
from vaultsync.notes.task_format import first_value
from vaultsync.notes.task_states import STATES
from vaultsync.settings.config import parse_settings
from vaultsync.settings.yaml_tree import Field, YamlError, read_fields
from vaultsync.work.tasks.task_edits import edit_task_note

Kind = Literal["entry", "fact", "privacy", "frontmatter", "task", "setting"]


@dataclass(frozen=True)
class Choice:
    """It takes up `lines[start:end]`. `settled` gives the file's lines with one of the
    `alternatives` kept, counted from 0, or with None all of them."""

    kind: Kind
    start: int
    end: int
    alternatives: list[str]
    settled: Callable[[int | None], list[str]]
    can_keep_both: bool = True


_ALIKE = 0.6
_COMPARED_CHARACTERS = 300
_TAG = re.compile(rf"{CONFLICT}(?![\w/-]) ?")
_PRIVATE_TAG = re.compile(rf" {PRIVATE}(?![\w/-])")
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def without_tag(unit: Unit) -> str:
    label, newline, rest = unit.text.partition("\n")
    if unit.kind == "block" and LABEL_LINE.fullmatch(label) and PRIVATE in label:
        return label.replace(f" {CONFLICT}", "") + newline + rest
    text = without_conflict_tag(unit.kind, unit.text)
    return text if text != unit.text else _TAG.sub("", label, count=1) + newline + rest


def rivals(units: list[Unit], opened: Callable[[str], str]) -> list[list[Unit]]:
    """The tagged units in groups, each of them the versions of one thing."""
    runs: list[list[Unit]] = []
    for unit in units:
        if runs and unit.before is runs[-1][-1] and _margin(unit) == _margin(runs[-1][-1]):
            runs[-1].append(unit)
        else:
            runs.append([unit])
    return [group for run in runs for group in _paired(run, opened)]


def _margin(unit: Unit) -> str:
    return indent(unit.prefix + unit.text)


def _paired(run: list[Unit], opened: Callable[[str], str]) -> list[list[Unit]]:
    """A merge leaves pairs. One left over is a third device's, or has lost its rival."""
    words = [opened(unit.key)[len(unit.kind) :][:_COMPARED_CHARACTERS].split() for unit in run]

    @cache
    def likeness(at: int) -> float:
        return SequenceMatcher(None, words[at], words[at + 1]).ratio()

    def firsts(odd: int) -> list[int]:
        return [*range(0, odd, 2), *range(odd + 1, len(run), 2)]

    if len(run) % 2 == 0:
        return [run[at : at + 2] for at in range(0, len(run), 2)]
    odd = max(range(0, len(run), 2), key=lambda it: sum(map(likeness, firsts(it))))
    groups = {at: run[at : at + 2] for at in firsts(odd)}
    if odd and likeness(odd - 1) >= _ALIKE:
        groups[odd - 2].append(run[odd])
    elif odd + 1 < len(run) and likeness(odd) >= _ALIKE:
        groups[odd] = [run[odd], *groups.pop(odd + 1)]
    else:
        groups[odd] = [run[odd]]
    return [groups[at] for at in sorted(groups)]


def span(unit: Unit, offset: int) -> tuple[int, int]:
    start = offset + unit.line - 1
    return start, start + unit.text.count("\n") + 1


def of_entries(lines: list[str], offset: int, group: list[Unit]) -> Choice:
    """`offset` is the number of lines above the body."""
    start, end = span(group[0], offset)[0], span(group[-1], offset)[1]
    texts = [unit.prefix + without_tag(unit) for unit in group]

    def put(text: str) -> list[str]:
        return [*lines[:start], *text.split("\n"), *lines[end:]]

    label = texts[0].partition("\n")[0]
    if len(group) == 1 and _PRIVATE_TAG.search(label):
        public = _PRIVATE_TAG.sub("", texts[0], count=1)
        if LABEL_LINE.fullmatch(label):
            public = without_conflict_tag("block", texts[0])
        both = [texts[0], public]
        return Choice("privacy", start, end, both, lambda at: put(both[at or 0]), False)

    def settled(at: int | None) -> list[str]:
        if at is None:
            parts = ("\n".join([*unit.gap, it]) for unit, it in zip(group, texts, strict=True))
            return put("\n".join([texts[0], *[*parts][1:]]))
        kind, text = group[at].kind, texts[at]
        if group[0].kind == "table" and at:
            kind, text = "table", _as_header(text, texts[0])
        elif not split_block_id(text)[1]:
            text += max(split_block_id(it)[1] for it in texts)
        # What was below a private version would otherwise come to light.
        if _is_hidden(lines, start, end) and not _is_hidden(put(text), start, start + 1):
            text = with_tag(kind, text, PRIVATE)
        return put(text)

    return Choice("entry", start, end, texts, settled, len(group) > 1)


def _as_header(row: str, header: str) -> str:
    """As wide as the table, so that no cell is cut off."""
    wide, _, rule = header.partition("\n")
    lacking = len(_CELL_EDGE.findall(wide)) - len(_CELL_EDGE.findall(row))
    return f"{row}{' |' * lacking}\n{rule}"


def _is_hidden(lines: list[str], start: int, end: int) -> bool:
    entries = parse_note("", "\n".join(lines)).entries
    return any(it.private and it.line <= end and it.end_line > start for it in entries)


GAVE_WAY = re.compile(r"Another device had this in the frontmatter: (`++) ?(.*?) ?\1 #")
OTHER_STATE = re.compile(rf"Another device made it ({'|'.join(STATES)}) meanwhile #")
IN_SETTINGS = re.compile(rf"# {CONFLICT}(?: Another device had:)? ?(.*)")
_NOT_SET = "(not set)"
_ESCAPE = re.compile(r"\\([\\`\[<#:$])")


def of_frontmatter(lines: list[str], offset: int, unit: Unit, typed: str) -> Choice:
    start, end = span(unit, offset)
    front = read_frontmatter("\n".join([*lines, ""]))
    block = lines[front.start : front.end - 1] if front.end else []

    def settled(at: int | None) -> list[str]:
        if at is None:
            return [*lines[:start], unit.prefix + without_tag(unit), *lines[end:]]
        rest = _without(lines, start, end)
        if at == 0:
            return rest
        if not front.end:
            return ["---", *_with_value([], typed), "---", *rest]
        return [*rest[: front.start], *_with_value(block, typed), *rest[front.end - 1 :]]

    return Choice("frontmatter", start, end, [_standing(block, typed), typed], settled)


def of_setting(lines: list[str], start: int, typed: str) -> Choice:
    def settled(at: int | None) -> list[str]:
        left = [lines[start].replace(f" {CONFLICT}", "", 1)] if at is None else []
        rest = [*lines[:start], *left, *lines[start + 1 :]]
        if at:
            rest = _with_value(rest, typed)
            parse_settings("\n".join(rest))
        return rest

    return Choice("setting", start, start + 1, [_standing(lines, typed), typed], settled)


def of_task(
    lines: list[str], offset: int, unit: Unit, state: str, logged: Callable[[str], str]
) -> Choice:
    """`logged` makes the line of the task's log that tells of a change."""
    told = [it for it in unit.children[:1] if it.text.startswith("Its action: ")]
    start, end = span(unit, offset)[0], span([unit, *told][-1], offset)[1]
    front = read_frontmatter("\n".join([*lines, ""]))
    now, standing = first_value(front, "state"), first_value(front, "action")
    action = _ESCAPE.sub(r"\1", told[0].text.removeprefix("Its action: ")) if told else standing
    action = action.replace(" #private #private", " #private") * bool(told or state == "waiting")

    def settled(at: int | None) -> list[str]:
        rest = _without(lines, start, end)
        if not at or (state, action) == (now, standing):
            return rest
        fields = {"state": state, "action": action or None}
        fields |= {} if state == "waiting" else {"needs": None, "back_to": None}
        return split_lines(
            edit_task_note("\n".join([*rest, ""]), fields, logged(f"{now} -> {state}"))
        )

    both = [": ".join(filter(None, it)) for it in ((now, standing), (state, action))]
    return Choice("task", start, end, both, settled, False)


def _without(lines: list[str], start: int, end: int) -> list[str]:
    """The merge put a blank line above the entry, unless it went on with a list."""
    is_alone = start > 0 and not "".join([lines[start - 1], *lines[end : end + 1]]).strip()
    return [*lines[: start - is_alone], *lines[end:]]


def _field(fields: Sequence[Field], typed: str) -> tuple[Field | None, str]:
    """The field that `outer.inner.key: value` is about, and its `key: value`."""
    for field in reversed(fields):
        if re.match(rf"""["']?{re.escape(field.key)}["']? *:""", typed):
            return field, typed
        if field.fields and typed.startswith(f"{field.key}."):
            return _field(field.fields, typed[len(field.key) + 1 :].lstrip())
    return None, typed


def _fields(block: list[str]) -> Sequence[Field] | None:
    with suppress(YamlError):
        return read_fields("\n".join([*block, ""]))
    return None


def _standing(block: list[str], typed: str) -> str:
    field, own = _field(_fields(block) or (), typed)
    if not field:
        return _NOT_SET
    return typed.removesuffix(own) + one_line(" ".join(block[field.line - 1 : field.end_line]))


def _with_value(block: list[str], typed: str) -> list[str]:
    """The merge wrote the value on one line, so a list or a block of text is laid out again."""
    field, own = _field(_fields(block) or (), typed)
    start, end = (field.line - 1, field.end_line) if field else (len(block), len(block))
    margin, rows = indent(block[start]) if field else "", [own]
    key, _, value = own.partition(": ")
    if value.startswith("- "):
        rows = [f"{key}:", *(f"  - {item}" for item in value[2:].split(" - "))]
    elif text := re.fullmatch(r"([|>][-+]?) (.*)", value):
        rows = [f"{key}: {text[1]}", f"  {text[2]}"]
    new = [*block[:start], *(margin + row for row in rows), *block[end:]]
    if _fields(new) is None or (not field and (own != typed or "." in key)):
        raise VaultError(
            "That value cannot be put back safely, so nothing was changed. "
            "Type it in by hand, then keep the first alternative."
        )
    return new
