"""Merges a YAML mapping key by key, keeping the text of whatever did not change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from itertools import count
from typing import TypeVar

import yaml

from vaultsync.merge.outline import indent
from vaultsync.merge.three_way import both_changed, merge_order, pick_changed
from vaultsync.notes.edit import yaml_text
from vaultsync.notes.frontmatter import as_list
from vaultsync.settings.yaml_tree import Field, Value, read_fields

KeyPath = tuple[str, ...]
_Key = tuple[str, int]
_Item = TypeVar("_Item", str, _Key)


@dataclass(frozen=True)
class Policy:
    """How the values under each key merge.

    `separators` are the characters that cut text into a list, or None if it is no list. Of two
    values, the one with the higher `rank` stays. `items` may merge two lists, given their base.
    """

    separators: Callable[[KeyPath], str | None]
    rank: Callable[[KeyPath, Value], int]
    items: Callable[[KeyPath, list[str], list[str], list[str]], list[str] | None]


@dataclass(frozen=True)
class _Part:
    """A key with its value, or a comment or blank line."""

    lines: list[str]
    field: Field | None = None

    @property
    def value(self) -> Value:
        return self.field.value if self.field else None


class MappingMerge:
    """`merge` raises YamlError if a version is no mapping, and the caller checks its result.

    `losses` collects each value that lost, on one line: `outer.key: value`. Where both sides
    reworded one item of a list, both wordings stay, and `rewordings` gets `outer.key` and the two.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.losses: list[str] = []
        self.rewordings: list[tuple[str, ...]] = []

    def merge(
        self, base: list[str], first: list[str], second: list[str], path: KeyPath = ()
    ) -> list[str]:
        old, left, right = map(_parts, (base, first, second))
        lines = []
        for key in merge_order(list(old), list(left), list(right), _in_sort_order):
            lines += self._merge_part((*path, key[0]), old.get(key), left.get(key), right.get(key))
        return lines

    def _merge_part(
        self, path: KeyPath, base: _Part | None, first: _Part | None, second: _Part | None
    ) -> list[str]:
        old, left, right = (part.lines if part else [] for part in (base, first, second))
        if not both_changed(old, left, right):
            return pick_changed(old, left, right)
        if not (first and second and first.field):
            return left or right
        nested = [_nested(part) for part in (base, first, second)]
        if nested[0] is not None and nested[1] is not None and nested[2] is not None:
            margin = pick_changed(*(_margin(part) for part in (base, first, second))) or "  "
            inner = self.merge(nested[0], nested[1], nested[2], path)
            head = first.field.key if left[0].partition(":")[2].strip()[:1] == "{" else None
            lines = [f"{yaml_text(head)}:" if head else left[0]]
            lines += (margin + line if line else "" for line in inner)
        else:
            lines = self._merge_value(path, base, first, second)
        return _with_comments(lines, old, left, right)

    def _merge_value(
        self, path: KeyPath, base: _Part | None, first: _Part, second: _Part
    ) -> list[str]:
        old = base.value if base else None
        if not both_changed(old, first.value, second.value):
            return second.lines if first.value == old != second.value else first.lines
        separators = self._policy.separators(path)
        old_items = _items(old, separators) or []
        left, right = _items(first.value, separators), _items(second.value, separators)
        if left is not None and right is not None:
            items = self._policy.items(path, old_items, left, right)
            if items is None:
                deleted = set(old_items) - (set(left) & set(right))
                order = merge_order(old_items, left, right, _in_sort_order)
                items = [item for item in order if item not in deleted]
                ours, theirs = _reworded(old_items, left, right), _reworded(old_items, right, left)
                self.rewordings += (
                    (".".join(path), *sorted((ours[item], theirs[item])))
                    for item in ours.keys() & theirs.keys()
                )
            for part, own_items in ((first, left), (second, right)):
                if set(own_items) - set(items) - set(old_items):
                    self._lose(path, part)
            return _list_lines(yaml_text(path[-1]), items, (first, left), (second, right))
        loser, winner = sorted(
            (first, second), key=lambda p: (self._policy.rank(path, p.value), str(p.value or ""))
        )
        self._lose(path, loser)
        return winner.lines

    def _lose(self, path: KeyPath, part: _Part) -> None:
        self.losses.append("".join(f"{key}." for key in path[:-1]) + " ".join(part.lines))


def _reworded(base: list[str], side: list[str], other: list[str]) -> dict[str, str]:
    """What took each item's place on this side, unless the other side has that wording too."""
    found: dict[str, str] = {}
    for change, a, b, c, d in SequenceMatcher(None, base, side, autojunk=False).get_opcodes():
        gone = [item for item in base[a:b] if item not in side]
        new = [item for item in side[c:d] if item not in base]
        if change == "replace" and len(gone) == len(new):
            found.update(zip(gone, new, strict=True))
        elif len(gone) == 1:
            found.update((gone[0], match) for match in get_close_matches(gone[0], new, 1, 0))
    # An item that was moved too is known by its letters.
    for item in (item for item in base if item not in side and item not in found):
        new = [own for own in side if own not in base and own not in found.values()]
        found.update((item, match) for match in get_close_matches(item, new, n=1))
    return {old: new for old, new in found.items() if new not in other}


def without_items(lines: list[str], items: Collection[str]) -> list[str]:
    """The lines of one key and its list, less these items, as `rewordings` spells them."""
    margin = indent(lines[0])
    [(key, _), part], *_ = _parts([line.removeprefix(margin) for line in lines]).items()
    own = _items(part.value, "") or []
    if not (kept := [item for item in own if item not in items]) or kept == own:
        return lines
    new = _with_comments(_list_lines(yaml_text(key), kept, (part, own)), *[part.lines] * 3)
    return [margin + line for line in new]


def _in_sort_order(first: list[_Item], second: list[_Item]) -> list[_Item]:
    return min(first + second, second + first)


def _parts(lines: list[str]) -> dict[_Key, _Part]:
    """The parts by name and occurrence. A blank line is named after the part below it."""
    fields = {field.line - 1: field for field in read_fields("\n".join([*lines, ""]))}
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
    seen: dict[str, Iterator[int]] = defaultdict(count)
    return {(name, next(seen[name])): part for name, part in zip(names[::-1], parts, strict=True)}


def _margin(part: _Part | None) -> str:
    """The indentation of the mapping under a key."""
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
    """The value in YAML's one-line style."""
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
    items = (as_list(value, separators) if separators else [value]) if value else []
    return list(dict.fromkeys(map(_flow, items)))


def _list_lines(key: str, items: list[str], *sides: tuple[_Part, list[str]]) -> list[str]:
    """`items` in the style of the first side, each spelt as a side had it."""
    for part, own_items in sides:
        if own_items == items:
            return part.lines
    spellings: dict[str, str] = {}
    margin = None
    for part, _ in reversed(sides):
        assert part.field
        if isinstance(part.value, list):
            for value, node in zip(part.value, part.field.node.value, strict=True):
                start, end = node.start_mark, node.end_mark
                line = (part.lines[start.line + 1 - part.field.line :] or [""])[0]
                if start.line == end.line and not isinstance(value, dict):
                    spellings[_flow(value)] = line[start.column : end.column]
                if not getattr(part.field.node, "flow_style", False) and line.lstrip()[:1] == "-":
                    margin = indent(line)
    spelt = [spellings.get(item) or item for item in items]
    if margin is None or not items:
        return [f"{key}: [{', '.join(spelt)}]"]
    return [f"{key}:", *(f"{margin}- {item}" for item in spelt)]


def _with_comments(lines: list[str], *versions: list[str]) -> list[str]:
    """Puts back the comments that rewriting a value dropped, unless a side deleted them."""
    old, left, right = map(_comments, versions)
    present = _comments(lines)
    lines, above = list(lines), []
    for comment, before in (right | left).items():
        if comment in present or (comment in old and not (comment in left and comment in right)):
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
    # A # inside a value starts no comment.
    blanked = list(text)
    for token in tokens:
        assert token.start_mark and token.end_mark  # Only a token made by hand lacks them.
        scalar = slice(token.start_mark.index, token.end_mark.index)
        blanked[scalar] = text[scalar].replace("#", " ")
    starts = (line.find("#") for line in "".join(blanked).split("\n"))
    pairs = zip(lines, starts, strict=False)
    return {line[at:].rstrip(): line[:at].rstrip() for line, at in pairs if at >= 0}
