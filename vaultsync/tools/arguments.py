"""Reads the arguments of a call as a model meant them, or says how to mend them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from vaultsync.errors import VaultError, suggestion
from vaultsync.notes.encoding import normalize_text
from vaultsync.notes.frontmatter import as_list
from vaultsync.tools.tool_types import Argument, Tool

_FIXED_BY_HOST = ("audience", "room", "speaker", "conversation", "actor")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WHOLE_NUMBER = re.compile(r"\+?([0-9]{1,9})(?:\.0*)?")


def read_arguments(tool: Tool, arguments: object) -> dict[str, object]:
    sent = _as_object(arguments)
    known = {argument.name for argument in tool.arguments}
    for name, value in sent.items():
        if name not in known and value is not None:
            raise _unknown(tool, str(name))
    values = {}
    for argument in tool.arguments:
        if not _is_left_out(argument, value := sent.get(argument.name)):
            values[argument.name] = _READERS[argument.type](argument, value)
        elif argument.required:
            raise VaultError(
                f"The {tool.name} tool needs `{argument.name}`. {argument.description}"
            )
    return values


def _as_object(arguments: object) -> Mapping[str, object]:
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments.strip() or "{}")
    if arguments is None:
        return {}
    if not isinstance(arguments, Mapping):
        raise VaultError('Send the arguments as one JSON object, such as {"query": "boiler"}.')
    return arguments


def _unknown(tool: Tool, name: str) -> VaultError:
    if name in _FIXED_BY_HOST:
        return VaultError(
            f"The {name} is fixed for this conversation. Call again without `{name}`."
        )
    names = [argument.name for argument in tool.arguments]
    hint = suggestion(name[:40], names)
    return VaultError(
        f"The {tool.name} tool has no argument {name[:40]!r}. {hint}It takes {', '.join(names)}."
    )


def _is_left_out(argument: Argument, value: object) -> bool:
    """Some models fill in every argument, and put a blank where they have nothing to say."""
    if not isinstance(value, str):
        return value is None or value == []
    blanks = ("",) if argument.required else ("", "null", "None", "undefined")
    return not argument.verbatim and value.strip() in blanks


def _text(argument: Argument, value: object) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise VaultError(f"`{argument.name}` must be one piece of text. {argument.description}")
    text = normalize_text(str(value))
    if not argument.choices:
        return text
    if (word := text.strip().lower()) not in argument.choices:
        hint, choices = suggestion(word[:40], argument.choices), ", ".join(argument.choices)
        raise VaultError(f"`{argument.name}` cannot be {text[:40]!r}. {hint}Use one of {choices}.")
    return word


def _integer(argument: Argument, value: object) -> int:
    if not (whole := _WHOLE_NUMBER.fullmatch(str(value).strip())):
        raise VaultError(f"`{argument.name}` cannot be {value!r:.40}. Give a whole number from 0.")
    return int(whole[1])


def _boolean(argument: Argument, value: object) -> bool:
    if (truth := _BOOLEANS.get(str(value).strip().lower())) is None:
        raise VaultError(f"`{argument.name}` cannot be {value!r:.40}. Give true or false.")
    return truth


def _list(argument: Argument, value: object) -> list[str]:
    items = as_list(value) if isinstance(value, str) else value
    items = items if isinstance(items, list | tuple) else [items]
    return [_text(argument, item) for item in items if item not in (None, "")]


_READERS = {"string": _text, "integer": _integer, "boolean": _boolean, "array": _list}
