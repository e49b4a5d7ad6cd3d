"""Reads a YAML file of settings into frozen dataclasses, naming the line of whatever is wrong.

A reader turns one value into a setting, or raises ValueError with what it should have been.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import field, fields, is_dataclass, replace
from math import inf
from typing import Any, TypeVar

from vaultsync.errors import Problem, VaultError, suggestion
from vaultsync.settings.yaml_tree import Field, Value, YamlError, read_fields

_T = TypeVar("_T")
_ADDRESS = re.compile(
    r"(?P<server>https?://(?:[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?)(?P<path>/[^\s?#]*)?",
    re.IGNORECASE,
)


class SettingsError(VaultError):
    def __init__(self, message: str, remedy: str, line: int | None, file: str) -> None:
        self.problem = Problem("settings", message, remedy, file, line)
        super().__init__(str(self.problem))


def setting(
    default: _T, read: Callable[[Value], _T], *, reads_blank: bool = False, is_secret: bool = False
) -> _T:
    """Declares a field. A key with no value means the default, unless the reader `reads_blank`."""
    metadata = {"read": read, "reads_blank": reads_blank, "is_secret": is_secret}
    return field(default=default, metadata=metadata, repr=not is_secret)


def named_sections(defaults: _T) -> tuple[tuple[str, _T], ...]:
    """Declares a field that maps names of the user's choice to sections, each like `defaults`."""
    return field(default=(), metadata={"each": defaults, "is_secret": True})


def text(value: Value) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("text")
    return value.strip()


def switch(value: Value) -> bool:
    word = value.lower() if isinstance(value, str) else ""
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError("true or false")
    return word in ("true", "yes", "on")


def whole_number(least: int, most: float = inf, expected: str = "") -> Callable[[Value], int]:
    span = f", {least} or more" if most == inf else f" from {least} to {most}"

    def read(value: Value) -> int:
        if not (isinstance(value, str) and value.isdecimal() and least <= int(value[:18]) <= most):
            raise ValueError(expected or f"a whole number{span}")
        return int(value[:18])

    return read


def number(least: float, most: float) -> Callable[[Value], float]:
    def read(value: Value) -> float:
        with suppress(ValueError):
            if least <= (parsed := float(text(value))) <= most:
                return parsed
        raise ValueError(f"a number from {least:g} to {most:g}")

    return read


def matching(pattern: str, expected: str) -> Callable[[Value], str]:
    def read(value: Value) -> str:
        if not (isinstance(value, str) and re.fullmatch(pattern, value.strip())):
            raise ValueError(expected)
        return value.strip()

    return read


def one_of(*words: str) -> Callable[[Value], str]:
    read = matching(f"(?i){'|'.join(words)}", f"{', '.join(words[:-1])} or {words[-1]}")
    return lambda value: read(value).lower()


def list_of(read: Callable[[Value], str]) -> Callable[[Value], tuple[str, ...]]:
    return lambda value: tuple(map(read, value if isinstance(value, list) else [value]))


def server_and_path(value: Value, example: str) -> tuple[str, str]:
    match = _ADDRESS.fullmatch(value.strip()) if isinstance(value, str) else None
    if not match or int(match["port"] or 0) > 65535:
        raise ValueError(f"an address like {example}, with no password or query")
    return match["server"], (match["path"] or "").rstrip("/")


def parse_fields(yaml: str, file: str) -> tuple[Field, ...]:
    try:
        return read_fields(yaml)
    except YamlError as error:
        message = f"Not valid YAML: {error}."
        raise SettingsError(message, "Mend that line.", error.line, file) from error


def read_section(
    defaults: Any,
    items: tuple[Field, ...],
    file: str,
    unknown: dict[str, Problem],
    prefix: str = "",
) -> Any:
    """Returns the dataclass `defaults` with the values of the `items`. A bad value raises
    SettingsError, and `unknown` gains a warning for each name that is no setting."""
    known = {f.name: f for f in fields(defaults) if f.metadata or is_dataclass(f.default)}
    values: dict[str, object] = {}
    seen: set[str] = set()
    for item in items:
        name = prefix + item.key
        # Findings name the rule hot-cap, so a hyphen will do for an underscore.
        if (key := item.key.replace("-", "_")) in seen:
            raise SettingsError(f"{name} is set twice.", "Keep one of them.", item.line, file)
        seen.add(key)
        if (spec := known.get(key)) is None:
            remedy = suggestion(key, known) + "It is ignored; remove or rename it."
            message = f"Unknown setting {name}."
            unknown[name] = Problem("settings", message, remedy, file, item.line, "warning")
        elif item.value is not None or spec.metadata.get("reads_blank"):
            try:
                if "each" in spec.metadata:
                    values[key] = _sections(spec.metadata["each"], item, file, unknown, f"{name}.")
                elif spec.metadata:
                    values[key] = spec.metadata["read"](item.value)
                elif isinstance(item.value, dict):
                    values[key] = read_section(spec.default, item.fields, file, unknown, f"{name}.")
                else:
                    raise ValueError("indented `key: value` lines")
            except ValueError as error:
                # An address may hold a password.
                is_secret = spec.metadata.get("is_secret") or "://" in repr(item.value)
                shown = "that" if is_secret else f"{item.value!r:.80}"
                message = f"{name} cannot be {shown}."
                raise SettingsError(message, f"Make it {error}.", item.line, file) from error
    return replace(defaults, **values)


def _sections(
    defaults: Any, parent: Field, file: str, unknown: dict[str, Problem], prefix: str
) -> tuple[tuple[str, Any], ...]:
    if not isinstance(parent.value, dict) or not all(item.fields for item in parent.fields):
        raise ValueError("names, each with indented `key: value` lines")
    sections = {}
    for item in parent.fields:
        name = prefix + item.key
        if item.key in sections:
            raise SettingsError(f"{name} is set twice.", "Keep one of them.", item.line, file)
        sections[item.key] = read_section(defaults, item.fields, file, unknown, f"{name}.")
    return tuple(sections.items())
