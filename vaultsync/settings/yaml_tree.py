"""Reads YAML within limits, keeping line numbers and every scalar as it was typed.

YAML 1.1 turns `12:30` into 750, `no` into false and `[[Maya]]` into nested lists. People mean
none of that, so scalars stay text here and the caller decides what they are.
"""

import re
from dataclasses import dataclass
from typing import TypeAlias

import yaml
from yaml.reader import Reader

from vaultsync import limits

Value: TypeAlias = "str | list[Value] | dict[str, Value] | None"

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = {"", "~", "null", "Null", "NULL"}
_LOOKS_NESTED = re.compile(r"\[\[[^\[\]]+\]\]|\{\{[^{}]*\}\}")
# YAML counts these as line breaks; editors do not.
_ODD_BREAKS = re.compile("[\x85\u2028\u2029]")


class YamlError(Exception):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Field:
    """A key with its value. Lines count from 1; `fields` are those of a nested mapping."""

    key: str
    value: Value
    line: int
    end_line: int
    node: yaml.Node
    fields: tuple["Field", ...] = ()


def read_fields(text: str) -> tuple[Field, ...]:
    """Returns the top-level fields of a mapping, in order, repeated keys included."""
    if len(text) > limits.YAML_CHARACTERS:
        raise YamlError(f"it is longer than {limits.YAML_CHARACTERS:,} characters", 1)
    text = _ODD_BREAKS.sub(" ", text)
    lines = text.split("\n")
    try:
        _check_nesting(text)
        root = yaml.compose(text, Loader=_LOADER)
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed far below the line that opened it.
        opened = error.context_mark if "block" not in (error.context or "") else None
        mark = opened or error.problem_mark
        line = min(mark.line + 1, len(lines)) if mark else 1
        raise YamlError(error.problem or "it is not YAML", line) from error
    except (yaml.YAMLError, UnicodeError) as error:
        odd = Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, odd.start() if odd else 0) + 1
        raise YamlError("it holds a control character", line) from error
    if root is None:
        return ()
    if not isinstance(root, yaml.MappingNode):
        raise YamlError("it is not a set of `key: value` lines", root.start_mark.line + 1)
    return _Reader(lines).fields(root, 0)


def _check_nesting(text: str) -> None:
    """The composer recurses in C, so depth is checked on the flat event stream first."""
    depth = 0
    for event in yaml.parse(text, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise YamlError(f"it is nested more than {limits.NESTING} deep", line)


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._values = self._characters = 0

    def fields(self, node: yaml.Node, depth: int) -> tuple[Field, ...]:
        fields = []
        for key, item in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise YamlError("a key is not plain text", line)
            value, nested = self._read(item, depth + 1)
            fields.append(Field(key.value, value, line, self._end_line(item, line), item, nested))
        return tuple(fields)

    def _read(self, node: yaml.Node, depth: int) -> tuple[Value, tuple[Field, ...]]:
        self._values += 1
        self._characters += len(node.value)
        if (
            depth > limits.NESTING
            or self._values > limits.YAML_VALUES
            or self._characters > 2 * limits.YAML_CHARACTERS
        ):
            raise YamlError("its values or aliases expand too far", node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            return (None if not node.style and node.value in _NULLS else node.value), ()
        start, end = node.start_mark, node.end_mark
        typed = self._lines[start.line][start.column : end.column] if start.line == end.line else ""
        if _LOOKS_NESTED.fullmatch(typed):
            return typed, ()
        if isinstance(node, yaml.SequenceNode):
            return [self._read(item, depth + 1)[0] for item in node.value], ()
        nested = self.fields(node, depth)
        return {field.key: field.value for field in nested}, nested

    def _end_line(self, node: yaml.Node, first: int) -> int:
        """A block's end mark sits on whatever follows it, so ask its last scalar instead."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        last: int = node.end_mark.line + (node.end_mark.column > 0)
        while last > first and not self._lines[last - 1].strip():
            last -= 1
        return max(first, last)
