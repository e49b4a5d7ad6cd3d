"""Merges a YAML mapping key by key, keeping the text of whatever did not change."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import yaml

from vaultsync.merge.outline import indent
from vaultsync.merge.three_way import both_changed, merge_order, pick_changed
from vaultsync.notes.edit import yaml_text
from vaultsync.notes.frontmatter import as_list
from vaultsync.settings.yaml_tree import Field, Value, read_fields

Path = tuple[str, ...]
_Key = tuple[str, int]


@dataclass(frozen=True)
class Policy:
    """`rank` is highest for the value that stays. `items` merges two lists, given their base."""

    separators: Callable[[Path], str | None]
    rank: Callable[[Path, Value], int]
    items: Callable[[Path, list[str], list[str], list[str]], list[str] | None]


@dataclass(frozen=True)
class Loss:
    """A value that gave way."""

    path: Path
    lines: list[str]

    @property
    def typed(self) -> str:
        return "".join(f"{key}." for key in self.path[:-1]) + " ".join(self.lines)


@dataclass(frozen=True)
class _Part:
    """A key with its value, or a comment or blank line."""

    lines: list[str]
    field: Field | None = None

    @property
    def value(self) -> Value:
        return self.field.value if self.field else None


@dataclass
class MappingMerge:
    """`merge` raises YamlError if a version is no mapping. The caller checks the result."""

    policy: Policy
    losses: list[Loss] = field(default_factory=list)

    def merge(
        self, base: list[str], first: list[str], second: list[str], path: Path = ()
    ) -> list[str]:
        old, one, other = map(_parts, (base, first, second))
        lines = []
        for key in merge_order(list(old), list(one), list(other), lambda a, b: min(a + b, b + a)):
            lines += self._part((*path, key[0]), old.get(key), one.get(key), other.get(key))
        return lines

    def _part(
        self, path: Path, base: _Part | None, first: _Part | None, second: _Part | None
    ) -> list[str]:
        old, one, other = (part.lines if part else [] for part in (base, first, second))
        if not both_changed(old, one, other):
            return pick_changed(old, one, other)
        if not (first and second):
            return one or other
        if not first.field:
            return one
        nested = [_nested(part) for part in (base, first, second)]
        if nested[0] is not None and nested[1] is not None and nested[2] is not None:
            margin = pick_changed(*(_margin(part) for part in (base, first, second))) or "  "
            inner = self.merge(nested[0], nested[1], nested[2], path)
            head = first.field.key if one[0].partition(":")[2].strip()[:1] == "{" else None
            lines = [f"{yaml_text(head)}:" if head else one[0]]
            lines += (margin + line if line else "" for line in inner)
        else:
            lines = self._value(path, base, first, second)
        return _with_comments(lines, old, one, other)

    def _value(self, path: Path, base: _Part | None, first: _Part, second: _Part) -> list[str]:
        old = base.value if base else None
        if not both_changed(old, first.value, second.value):
            return second.lines if first.value == old != second.value else first.lines
        separators = self.policy.separators(path)
        was, one, other = (_items(value, separators) for value in (old, first.value, second.value))
        if one is not None and other is not None:
            items = self.policy.items(path, was or [], one, other)
            if items is None:
                gone = set(was or []) - (set(one) & set(other))
                order = merge_order(was or [], one, other, lambda a, b: min(a + b, b + a))
                items = [item for item in order if item not in gone]
            for part, held in ((first, one), (second, other)):
                if set(held) - set(items) - set(was or []):
                    self.losses.append(Loss(path, part.lines))
            return _listed(items, (first, one), (second, other))
        loser, winner = sorted(
            (first, second), key=lambda p: (self.policy.rank(path, p.value), str(p.value or ""))
        )
        self.losses.append(Loss(path, loser.lines))
        return winner.lines


def _parts(lines: list[str]) -> dict[_Key, _Part]:
    """A blank line is known by the key below it, so that each stays with its own."""
    fields = {found.line - 1: found for found in read_fields("\n".join([*lines, ""]))}
    parts, at = [], 0
    while at < len(lines):
        stop = fields[at].end_line if at in fields else at + 1
        parts.append(_Part(lines[at:stop], fields.get(at)))
        at = stop
    names, below = [], ""
    for part in reversed(parts):
        name = part.field.key if part.field else f"\n{part.lines[0].strip()}"
        below = name if name.strip() else below
        names.append(name if name.strip() else f"\n\n{below}")
    seen: Counter[str] = Counter()
    keyed = {}
    for name, part in zip(reversed(names), parts, strict=True):
        seen[name] += 1
        keyed[name, seen[name]] = part
    return keyed


def _margin(part: _Part | None) -> str:
    if not (part and part.field and part.field.fields):
        return ""
    return indent(part.lines[part.field.fields[0].line - part.field.line])


def _nested(part: _Part | None) -> list[str] | None:
    """The lines of a mapping under a key, moved to the left edge. None for any other value."""
    if not (part and part.field) or part.value is None:
        return []
    if not isinstance(part.value, dict):
        return None
    if getattr(part.field.node, "flow_style", False):
        return [f"{yaml_text(key)}: {_flow(value)}" for key, value in part.value.items()]
    margin = _margin(part)
    return [line.removeprefix(margin) for line in part.lines[1:]]


def _flow(value: Value) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{yaml_text(k)}: {_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return "null" if value is None else value if value.isdecimal() else yaml_text(value)


def _items(value: Value, separators: str | None) -> list[str] | None:
    """A list's items, each in one spelling. Text is a list only under keys that take one."""
    if isinstance(value, list):
        return list(dict.fromkeys(_flow(item) for item in value if item is not None))
    if separators is None or isinstance(value, dict):
        return None
    typed = (as_list(value, separators) if separators else [value]) if value else []
    return list(dict.fromkeys(map(_flow, typed)))


def _listed(items: list[str], *sides: tuple[_Part, list[str]]) -> list[str]:
    """`items` in the style of the first side, each spelt as a side had it."""
    for part, held in sides:
        if held == items:
            return part.lines
    typed: dict[str, str] = {}
    margin = None
    for part, _ in reversed(sides):
        assert part.field
        if isinstance(part.value, list):
            for value, node in zip(part.value, part.field.node.value, strict=True):
                start, end = node.start_mark, node.end_mark
                line = (part.lines[start.line + 1 - part.field.line :] or [""])[0]
                if start.line == end.line and not isinstance(value, dict):
                    typed[_flow(value)] = line[start.column : end.column]
                if not getattr(part.field.node, "flow_style", False) and line.lstrip()[:1] == "-":
                    margin = indent(line)
    model = sides[0][0].field
    assert model
    key = yaml_text(model.key)
    spelt = [typed.get(item) or item for item in items]
    if margin is None or not items:
        return [f"{key}: [{', '.join(spelt)}]"]
    return [f"{key}:", *(f"{margin}- {item}" for item in spelt)]


def _with_comments(lines: list[str], *versions: list[str]) -> list[str]:
    """Puts back the comments that rewriting a value dropped, unless a side deleted them."""
    old, one, other = map(_comments, versions)
    present = _comments(lines)
    lines, above = list(lines), []
    for comment, before in (other | one).items():
        if comment in present or (comment in old and not (comment in one and comment in other)):
            continue
        at = lines.index(before) if before.strip() and before in lines else 0
        if before.strip() and not _comments([lines[at]]) and (len(lines) == 1 or before in lines):
            lines[at] += f" {comment}"
        else:
            above.append(comment)
    return above + lines


def _comments(lines: list[str]) -> dict[str, str]:
    """Each comment, with what stands before it on its line."""
    text = "\n".join(lines)
    try:
        tokens = [token for token in yaml.scan(text) if isinstance(token, yaml.ScalarToken)]
    except yaml.YAMLError:
        return {}
    blanked = list(text)
    for token in tokens:
        for at in range(token.start_mark.index, token.end_mark.index):
            blanked[at] = " " if text[at] == "#" else text[at]
    found = (
        (line, x.find("#")) for line, x in zip(lines, "".join(blanked).split("\n"), strict=False)
    )
    return {line[at:].rstrip(): line[:at].rstrip() for line, at in found if at >= 0}
