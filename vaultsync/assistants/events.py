"""Reads the fields of an event, which another program wrote."""

import json
from typing import Any

from vaultsync.disk.decoding import decode_text
from vaultsync.errors import VaultError

Event = dict[str, Any]


class InputError(VaultError):
    """The hook was called wrongly."""


def parsed(data: bytes) -> Event:
    try:
        event = json.loads(decode_text(data))
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise InputError("Standard input is not a JSON object. Send one event.")
    return event


def text(event: Event, key: str, *, needed: bool = False) -> str:
    """An id may come as a number. Half of a surrogate pair, from a cut string, is replaced."""
    value = event.get(key)
    value = "" if value is None else str(value) if type(value) is int else value
    if not isinstance(value, str) or (needed and not value):
        raise InputError(f"The event needs `{key}` as text. Send that.")
    return value.encode(errors="replace").decode()


def listed(event: Event, key: str, kind: type) -> list[Any]:
    value = event.get(key) or []
    value = [value] if isinstance(value, kind) else value
    if not isinstance(value, list) or not all(isinstance(it, kind) for it in value):
        what = "texts" if kind is str else "objects"
        raise InputError(f"The event needs `{key}` as a list of {what}. Send that.")
    return value
