"""Adds, changes or removes one table of a TOML file, and leaves all other bytes as they are."""

import json
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vaultsync.errors import VaultError

_Table = dict[str, Any]
_HEADER = re.compile(r"^[ \t]*\[.*\][ \t]*(?:#.*)?$", re.MULTILINE)
# Comments and blank lines at the end of a table are about what follows.
_BETWEEN_TABLES = re.compile(r"(?<=\n)(?:[ \t]*(?:#.*)?(?:\n|\Z))+\Z")


def with_table(
    path: Path, text: str, group: str, name: str, change: Callable[[_Table], _Table]
) -> str:
    """Makes `[group.name]` what `change` makes of it. An empty table stands for none."""
    try:
        old = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VaultError(f"{path} is not valid TOML: {error}. Mend it, and try again.") from None
    with suppress(tomllib.TOMLDecodeError, AttributeError, TypeError):
        others = dict(old.get(group, {}).items())
        was = others.pop(name, {})
        if (table := change(dict(was.items()))) == was:
            return text
        edited = _without_table(text, group, name)
        if table:
            lines = (f"{_key(key)} = {_value(value)}\n" for key, value in table.items())
            edited += "\n" * bool(edited) + f"[{group}.{name}]\n{''.join(lines)}"
        wanted = old | {group: others | ({name: table} if table else {})}
        if {group: {}} | tomllib.loads(edited) == wanted:
            return edited
    raise VaultError(
        f"{path} cannot be edited without changing other settings, so it was left alone. "
        f"Write each entry of `{group}` as a table of its own, such as [{group}.{name}]."
    )


def _without_table(text: str, group: str, name: str) -> str:
    """Its sub-tables go too, and the line break that was put before each."""
    headers, end = [*_HEADER.finditer(text)], len(text)
    for header in reversed(headers):
        start = header.start()
        with suppress(tomllib.TOMLDecodeError):
            if name in tomllib.loads(header[0]).get(group, {}):
                tail = text[start + len(_BETWEEN_TABLES.sub("", text[start:end])) :]
                head = text[:start]
                if head.endswith("\n\n") or not tail:
                    head = head.removesuffix("\n")
                text, start = head + tail, len(head)
            end = start
    return text


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False)
