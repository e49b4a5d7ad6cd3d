"""Surgical edits: text in, text out, with every other line as it was."""

import json
import re

import yaml

from vaultsync.errors import VaultError
from vaultsync.notes.blocks import HERMES_SEPARATOR, read_blocks
from vaultsync.notes.dated_runs import without_inner_items
from vaultsync.notes.encoding import split_lines
from vaultsync.notes.frontmatter import Frontmatter, as_list, read_frontmatter, scalars
from vaultsync.settings.yaml_tree import Field

_PLAIN = re.compile(r"[^\W\d][\w .'/-]*(?<! )")
# JSON does not escape these, and YAML does not read them back unescaped.
_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_TEXT = {"true", "false", "yes", "no", "on", "off", "null", "y", "n"}
# Under these keys `a, b` is two values.
_LISTS_AS_TEXT = {"alias", "aliases", "tag", "tags"}


def append_item(text: str, item: str, section: str | None = None) -> str:
    """Adds a list item at the end of `section`, which is made if missing, or of the note."""
    lines = split_lines(text)
    front = read_frontmatter(text)
    blocks = read_blocks(split_lines(without_inner_items(text)), front.end)
    headings = [at for at, block in enumerate(blocks) if block.kind == "heading"]
    wanted = re.compile(rf"\W*{re.escape(section or '')}\W*", re.I)
    start = next((at for at in headings if section and wanted.fullmatch(blocks[at].text)), None)
    stop = next((at for at in headings if start is not None and at > start), len(blocks))
    last = blocks[stop - 1] if stop else None
    end = last.end_line if last else front.end
    if start is None:
        end = next((n for n in range(len(lines), 0, -1) if lines[n - 1].strip()), 0)
    added = [last.unclosed] if last and last.unclosed else []
    if section and start is None:
        added += [""] * bool(end) + [f"## {section}", ""]
    elif HERMES_SEPARATOR in lines:
        added += [HERMES_SEPARATOR] * (lines[end - 1] != HERMES_SEPARATOR)
    elif end and not (last and last.end_line == end and (last.kind == "item" or last.parent)):
        added.append("")
    # An underlined heading right below would be read as the rest of the item.
    needs_gap = end < len(lines) and lines[end][:1].isalnum()
    return "\n".join([*lines[:end], *added, item, *[""] * needs_gap, *lines[end:], ""])


def yaml_text(value: str) -> str:
    """A scalar that every YAML reader takes for this very text."""
    is_plain = _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT
    quoted = json.dumps(value, ensure_ascii=False)
    return value if is_plain else _UNPRINTABLE.sub(lambda char: f"\\u{ord(char[0]):04x}", quoted)


def set_field(text: str, key: str, value: str) -> str:
    """Sets one frontmatter key to a scalar. A comment on its line stays."""
    lines, front, field = _find_field(text, key)
    if field is None:
        _add_field(lines, front, [f"{yaml_text(key)}: {yaml_text(value)}"])
    else:
        _replace_value(lines, field, yaml_text(value))
    return _checked(text, lines, front, key, [value])


def add_to_field(text: str, key: str, value: str) -> str:
    """Adds a value to the list under one frontmatter key, in the style that the list has."""
    lines, front, field = _find_field(text, key)
    present = list(scalars(field.value)) if field else []
    if field and isinstance(field.value, str) and key in _LISTS_AS_TEXT:
        present = as_list(field.value)
    item = yaml_text(value)
    if value in present:
        return text
    if field is None:
        _add_field(lines, front, [f"{yaml_text(key)}:", f"  - {item}"])
    elif isinstance(field.node, yaml.SequenceNode) and not field.node.flow_style:
        first = lines[front.start - 1 + field.node.value[0].start_mark.line]
        lines.insert(field.end_line, f"{first.removesuffix(first.lstrip())}- {item}")
    elif isinstance(field.node, yaml.SequenceNode) and isinstance(field.value, list) and present:
        end = field.node.value[-1].end_mark
        at = front.start - 1 + end.line
        lines[at] = f"{lines[at][: end.column]}, {item}{lines[at][end.column :]}"
    else:
        _replace_value(lines, field, f"[{', '.join(map(yaml_text, [*present, value]))}]")
    return _checked(text, lines, front, key, [*present, value])


def _find_field(text: str, key: str) -> tuple[list[str], Frontmatter, Field | None]:
    front = read_frontmatter(text)
    if front.error:
        line, cause = front.error
        raise VaultError(f"Its frontmatter is broken at line {line}: {cause}. Fix that first.")
    return split_lines(text), front, next((f for f in reversed(front.fields) if f.key == key), None)


def _add_field(lines: list[str], front: Frontmatter, added: list[str]) -> None:
    if front.end:
        lines[front.end - 1 : front.end - 1] = added
    else:
        lines[:0] = ["---", *added, "---"]


def _replace_value(lines: list[str], field: Field, value: str) -> None:
    first, start, end = lines[field.line - 1], field.node.start_mark, field.node.end_mark
    if field.line == field.end_line and start.line == end.line:
        head, tail = first[: start.column], first[end.column :]
        lines[field.line - 1] = f"{head}{'' if head.endswith(' ') else ' '}{value}{tail}"
    else:
        lines[field.line - 1 : field.end_line] = [f"{first.partition(':')[0]}: {value}"]


def _checked(old: str, lines: list[str], before: Frontmatter, key: str, values: list[str]) -> str:
    """YAML has more shapes than an edit by lines can serve, so the result is read back."""
    text = "\n".join(lines) + "\n" * (old.endswith("\n") or not old)
    after = read_frontmatter(text)
    expected = {f.key: list(scalars(f.value)) for f in before.fields} | {key: values}
    if after.error or {f.key: list(scalars(f.value)) for f in after.fields} != expected:
        raise VaultError(f"Its frontmatter is too unusual to set {key!r} safely. Edit it by hand.")
    return text
