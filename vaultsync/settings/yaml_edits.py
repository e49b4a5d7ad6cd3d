"""Edits one setting in another program's YAML, in such a way that the edit can be taken back."""

from collections.abc import Sequence
from dataclasses import dataclass

import yaml

Keys = Sequence[str]


@dataclass(frozen=True)
class PreviousValue:
    """`typed` is what followed the key at `keys`, with its colon, or None if the key is new."""

    keys: Keys
    typed: str | None


def set_key(text: str, keys: Keys, typed: str) -> tuple[str, PreviousValue]:
    """Sets a key to a one-line value. Sections on the way to it are made as needed."""
    node = _root(text)
    if node is None:
        lines = _as_block(keys, typed, 0)
        edited = f"{text}{lines}\n" if text.endswith("\n") or not text else f"{text}\n{lines}"
        return edited, PreviousValue(keys[:1], None)
    for depth, name in enumerate(keys, 1):
        if (pair := _pair(node, name)) is None:
            rest = keys[depth - 1 :]
            column = 0 if _is_flow(node) else node.value[0][0].start_mark.column
            entry = _as_flow(rest, typed) if _is_flow(node) else _as_block(rest, typed, column)
            return _append(text, node, entry), PreviousValue(keys[:depth], None)
        key, node = pair
        if depth == len(keys) or not isinstance(node, yaml.MappingNode):
            break
    value = f"{{{_as_flow(keys[depth:], typed)}}}" if keys[depth:] else typed
    start, end = key.end_mark.index, _end(text, node)
    return f"{text[:start]}: {value}{text[end:]}", PreviousValue(keys[:depth], text[start:end])


def restore_key(text: str, keys: Keys, previous: PreviousValue) -> str:
    """Undoes `set_key`. A section that it made stays if other settings have joined it since."""
    section, _, _ = _locate(text, keys)
    if len(previous.keys) < len(keys) and len(section.value) > 1:
        previous = PreviousValue(keys, None)
    section, key, value = _locate(text, previous.keys)
    if previous.typed is None:
        if len(previous.keys) > 1 and len(section.value) == 1 and not _is_flow(section):
            # A block without its only line would be null.
            return set_key(text, previous.keys[:-1], "{}")[0]
        return _remove(text, section, value)
    return text[: key.end_mark.index] + previous.typed + text[_end(text, value) :]


def add_item(text: str, keys: Keys, typed: str) -> str:
    """Adds to a list that is there."""
    _, _, items = _locate(text, keys)
    if _is_flow(items):
        return _append(text, items, typed)
    dash = text.rindex("-", 0, items.value[0].start_mark.index)
    column = dash - text.rfind("\n", 0, dash) - 1
    return _append(text, items, f"{' ' * column}- {typed}")


def remove_item(text: str, keys: Keys, item: str) -> str:
    _, _, items = _locate(text, keys)
    return _remove(text, items, next(node for node in reversed(items.value) if node.value == item))


def _root(text: str) -> yaml.Node | None:
    """The loader written in Python counts in characters, as slices do."""
    node: yaml.Node | None = yaml.compose(text, Loader=yaml.SafeLoader)
    return None if isinstance(node, yaml.ScalarNode) else node


def _pair(section: yaml.Node, name: str) -> tuple[yaml.Node, yaml.Node] | None:
    """If a key is repeated, the last one counts."""
    return next((pair for pair in reversed(section.value) if pair[0].value == name), None)


def _locate(text: str, keys: Keys) -> tuple[yaml.Node, yaml.Node, yaml.Node]:
    node = _root(text)
    for name in keys:
        if node is None or (pair := _pair(node, name)) is None:
            raise KeyError(name)
        section, (key, node) = node, pair
    assert node
    return section, key, node


def _is_flow(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)


def _entries(node: yaml.Node) -> list[tuple[yaml.Node, yaml.Node]]:
    """Returns the first node and the value of each entry of a mapping or list."""
    return [entry if isinstance(entry, tuple) else (entry, entry) for entry in node.value]


def _end(text: str, node: yaml.Node) -> int:
    """A block's own end mark lies beyond the comments and blank lines that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = _entries(node)[-1][1]
    return len(text[: node.end_mark.index].rstrip())


def _line_end(text: str, at: int) -> int:
    return f"{text}\n".index("\n", at)


def _as_block(keys: Keys, typed: str, column: int) -> str:
    lines = (f"{' ' * (column + 2 * depth)}{name}:" for depth, name in enumerate(keys))
    return "\n".join(lines) + f" {typed}"


def _as_flow(keys: Keys, typed: str) -> str:
    return ": {".join(keys) + f": {typed}" + "}" * (len(keys) - 1)


def _append(text: str, node: yaml.Node, entry: str) -> str:
    if not _is_flow(node):
        at, entry = _line_end(text, _end(text, node)), f"\n{entry}"
    elif node.value:
        at, entry = _end(text, _entries(node)[-1][1]), f", {entry}"
    else:
        at = node.end_mark.index - 1
    return text[:at] + entry + text[at:]


def _remove(text: str, node: yaml.Node, value: yaml.Node) -> str:
    entries = _entries(node)
    place = next(n for n, entry in enumerate(entries) if entry[1] is value)
    start, end = entries[place][0].start_mark.index, _end(text, value)
    if not _is_flow(node):
        start, end = text.rfind("\n", 0, start), _line_end(text, end)
        return text[end + 1 :] if start < 0 else text[:start] + text[end:]
    if place:
        start = _end(text, entries[place - 1][1])
    else:
        end = entries[1][0].start_mark.index if entries[1:] else node.end_mark.index - 1
    return text[:start] + text[end:]
