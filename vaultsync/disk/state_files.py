"""Reads and writes the JSON files in which this device keeps its state."""

import json
from collections.abc import Callable, Container
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from vaultsync.disk.atomic_write import overwrite

_T = TypeVar("_T")


def read_state(
    file: Path, parse: Callable[[Any], _T], default: _T, *, unreadable_ok: bool = False
) -> _T:
    """Returns what `parse` makes of the JSON, or `default` if the file is missing or damaged.

    Any other OSError is raised unless `unreadable_ok`, so that no caller overwrites good state.
    """
    absent = OSError if unreadable_ok else FileNotFoundError
    try:
        return parse(json.loads(file.read_bytes()))
    except (absent, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return default


def bytes_or_empty(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""


def write_state(file: Path, value: object, encode: Callable[[Any], object] | None = None) -> None:
    """Writes atomically, and makes the folder. `encode` converts what JSON cannot hold."""
    overwrite(file, json.dumps(value, default=encode).encode())


def with_texts_changed(data: Any, change: Callable[[str], str], but: Container[str] = ()) -> Any:
    """Changes each text in some state, at any depth, `but` not those under these keys."""
    if isinstance(data, list | tuple):
        return type(data)(with_texts_changed(item, change, but) for item in data)
    if isinstance(data, dict):
        return {k: v if k in but else with_texts_changed(v, change, but) for k, v in data.items()}
    if is_dataclass(data) and not isinstance(data, type):
        values = {field.name: getattr(data, field.name) for field in fields(data)}
        return replace(data, **with_texts_changed(values, change, but))
    return change(data) if isinstance(data, str) else data
