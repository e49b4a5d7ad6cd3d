"""Reads the arguments of a call as a model meant them, or says how to mend them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from vaultsync.errors import VaultError, suggestion
from vaultsync.notes.encoding import normalize_text
from vaultsync.notes.frontmatter import as_list
from vaultsync.tools.tool_types import Argument, Tool

_FIXED = ("audience", "room", "speaker", "conversation", "actor")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WHOLE = re.compile(r"\+?([0-9]{1,9})(?:\.0*)?")


def read_arguments(tool: Tool, given: object) -> dict[str, object]:
    named = _as_object(given)
    known = {it.name: it for it in tool.arguments}
    for name, value in named.items():
        if name not in known and value is not None:
            raise _unknown(tool, str(name))
    values = {}
    for argument in tool.arguments:
        if not _is_left_out(argument, value := named.get(argument.name)):
            values[argument.name] = _READERS[argument.type](argument, value)
        elif argument.required:
            raise VaultError(
                f"The {tool.name} tool needs `{argument.name}`. {argument.description}"
            )
    return values


def _as_object(given: object) -> Mapping[str, object]:
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given.strip() or "{}")
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise VaultError('Send the arguments as one JSON object, such as {"query": "boiler"}.')
    return given


def _unknown(tool: Tool, name: str) -> VaultError:
    if name in _FIXED:
        return VaultError(
            f"The {name} is fixed for this conversation. Call again without `{name}`."
        )
    names = [it.name for it in tool.arguments]
    hint = suggestion(name[:40], names)
    return VaultError(
        f"The {tool.name} tool has no argument {name[:40]!r}. {hint}It takes {', '.join(names)}."
    )


def _is_left_out(argument: Argument, value: object) -> bool:
    """Some models fill in every argument, and put a blank where they have nothing to say."""
    if not isinstance(value, str):
        return value is None or value == []
    may_be_a_word = argument.verbatim or argument.required
    blanks = ("",) if may_be_a_word else ("", "null", "None", "undefined")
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
    if not (whole := _WHOLE.fullmatch(str(value).strip())):
        raise VaultError(f"`{argument.name}` cannot be {value!r:.40}. Give a whole number from 0.")
    return int(whole[1])


def _boolean(argument: Argument, value: object) -> bool:
    if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
        raise VaultError(f"`{argument.name}` cannot be {value!r:.40}. Give true or false.")
    return truth


def _list(argument: Argument, value: object) -> list[str]:
    items = as_list(value) if isinstance(value, str) else value
    items = items if isinstance(items, list | tuple) else [items]
    return [_text(argument, it) for it in items if it not in (None, "")]


_READERS = {"string": _text, "integer": _integer, "boolean": _boolean, "array": _list}
