"""A value that gave way in the frontmatter or the settings, or a task's state that did."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from vaultsync.conflicts.choice import Choice
from vaultsync.conflicts.entries import span, without_tag
from vaultsync.errors import VaultError
from vaultsync.merge.tagging import CONFLICT
from vaultsync.merge.units import Unit, indent
from vaultsync.notes.encoding import split_lines
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import one_line
from vaultsync.notes.task_states import STATES
from vaultsync.notes.tasks import first
from vaultsync.settings.config import parse_settings
from vaultsync.settings.yaml_tree import Field, YamlError, read_fields
from vaultsync.work.tasks.editing import edited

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
    now, standing = first(front, "state"), first(front, "action")
    action = _ESCAPE.sub(r"\1", told[0].text.removeprefix("Its action: ")) if told else standing
    action = action.replace(" #private #private", " #private") * bool(told or state == "waiting")

    def settled(at: int | None) -> list[str]:
        rest = _without(lines, start, end)
        if not at or (state, action) == (now, standing):
            return rest
        fields = {"state": state, "action": action or None}
        fields |= {} if state == "waiting" else {"needs": None, "back_to": None}
        return split_lines(edited("\n".join([*rest, ""]), fields, logged(f"{now} -> {state}")))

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
