"""Edits a JSON or JSON5 file of settings, keeping its comments and its layout.

Read it with `values_in`, change the values, and give them to `with_values`.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import json5

from vaultsync.errors import VaultError

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[][{}:,]"""
    r"""|[^][{}:,\s"'/]+""",
    re.DOTALL,
)
_INDENT = re.compile(r"""^[ \t]+(?=["'\w])""", re.MULTILINE)
_COMMENT_AFTER = re.compile(r"[ \t]*(?://[^\n]*|/\*[^\n]*?\*/[ \t]*(?=\n))")


@dataclass
class _Node:
    """A value from `start` to `end`. As a member it `begins` with its key, and may have a comma."""

    start: int
    end: int
    begins: int
    key: str = ""
    comma: int | None = None
    members: list["_Node"] = field(default_factory=list)


def values_in(path: Path, text: str, *, strict: bool) -> dict[str, Any]:
    """A file with nothing in it has no values. What is not `strict` JSON is read as JSON5."""
    try:
        values = json.loads(text.rstrip() or "{}", parse_constant=str) if strict else _loads(text)
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise VaultError(f"{path} is not valid JSON: {cause}. Mend it, and try again.") from None
    if not isinstance(values, dict):
        raise VaultError(f"{path} does not hold a JSON object. Mend it, and try again.")
    return values


def section(path: Path, values: dict[str, Any], key: str, kind: type[Any] = dict) -> Any:
    """Returns the object or list under that key, and adds it if it is missing."""
    if values.get(key) is None:
        values[key] = kind()
    if not isinstance(values[key], kind):
        wanted = "an object" if kind is dict else "a list"
        raise VaultError(f"In {path}, `{key}` is not {wanted}. Mend it, and try again.")
    return values[key]


def with_values(text: str, wanted: dict[str, Any]) -> str:
    """Changes only the members that differ, one at a time."""
    if not any(_tokens(text)):
        text += "{}\n" if text.endswith("\n") or not text else "\n{}\n"
    while (old := _loads(text)) != wanted:
        tokens = _tokens(text)
        text = _one_edit(text, _parse_node(next(tokens), tokens), old, wanted)
    return text


def _loads(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return json5.loads(text, parse_constant=str) if any(_tokens(text)) else {}


def _tokens(text: str) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text) if not token["skip"])


def _parse_node(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(first.start(), first.end(), first.start())
    if first[0] not in ("{", "["):
        return node
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            node.members[-1].comma = token.start()
        elif first[0] == "[":
            node.members.append(_parse_node(token, tokens))
        else:
            next(tokens)
            node.members.append(member := _parse_node(next(tokens), tokens))
            member.begins, member.key = token.start(), next(iter(_loads(f"{{{token[0]}:0}}")))
    node.end = token.end()
    return node


def _one_edit(text: str, node: _Node, old: Any, new: Any) -> str:
    if isinstance(old, dict) and isinstance(new, dict):
        # If a key is repeated, the last one counts.
        for member in reversed(node.members):
            if member.key not in new:
                return _remove_member(text, node, member)
            if old[member.key] != new[member.key]:
                return _one_edit(text, member, old[member.key], new[member.key])
        key = next(key for key in new if key not in old)
        return _add_member(text, node, f"{json.dumps(key)}: ", new[key])
    if isinstance(old, list) and isinstance(new, list):
        pairs = enumerate(zip(old, new, strict=False))
        at = next((at for at, (was, now) in pairs if was != now), min(len(old), len(new)))
        if at == len(old):
            return _add_member(text, node, "", new[at])
        if len(old) > len(new):
            return _remove_member(text, node, node.members[at])
        return _one_edit(text, node.members[at], old[at], new[at])
    return text[: node.start] + _dump(text, new, _margin(text, node.begins)) + text[node.end :]


def _add_member(text: str, node: _Node, label: str, value: Any) -> str:
    """Adds a last member, on a line of its own unless the others share one."""
    margin = _margin(text, node.start)
    if not node.members:
        inner, inside = margin + _indent_unit(text), text[node.start + 1 : node.end - 1]
        at = node.start + 1 + len(inside.rstrip())
        closing = "" if "\n" in text[at : node.end] else f"\n{margin}"
        return f"{text[:at]}\n{inner}{label}{_dump(text, value, inner)}{closing}{text[at:]}"
    last = node.members[-1]
    at = last.end if last.comma is None else last.comma + 1
    before, after = (",", "") if last.comma is None else ("", ",")
    if "\n" not in text[node.start : last.begins]:
        added = f" {label}{json.dumps(value, ensure_ascii=False)}"
        return f"{text[:at]}{before}{added}{after}{text[at:]}"
    inner = _margin(text, last.begins)
    end = comment.end() if (comment := _COMMENT_AFTER.match(text, at)) else at
    added = f"\n{inner}{label}{_dump(text, value, inner)}"
    return f"{text[:at]}{before}{text[at:end]}{added}{after}{text[end:]}"


def _remove_member(text: str, node: _Node, member: _Node) -> str:
    """Removes a member, and leaves the comments around it."""
    at = next(at for at, other in enumerate(node.members) if other is member)
    head, tail = text[: member.begins], text[member.end :]
    if member.comma is not None:
        tail = text[member.end : member.comma] + text[member.comma + 1 :]
    elif at and (comma := node.members[at - 1].comma) is not None:
        head = head[:comma] + head[comma + 1 :]
    if len(node.members) == 1 and head.rstrip() == text[: node.start + 1]:
        is_bare = tail.lstrip() == text[node.end - 1 :]
        return head.rstrip() + (tail.lstrip() if is_bare else tail)
    # The line break before it may be what ends a comment.
    return (head.rstrip() if tail.startswith("\n") else head.rstrip(" ")) + tail


def _dump(text: str, value: Any, margin: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=_indent_unit(text)).replace(
        "\n", f"\n{margin}"
    )


def _indent_unit(text: str) -> str:
    return match[0] if (match := _INDENT.search(text)) else "  "


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]
