"""Prints results, as JSON or for people."""

import dataclasses
import datetime
import json
import os
import re
from types import SimpleNamespace
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from vaultsync.memory.remember.file_by_kind import Written

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A note must not be able to send commands to the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def styled(text: str, *, bold: bool = False, dim: bool = False, colour: str | None = None) -> str:
    if os.environ.get("NO_COLOR"):
        return printable(text)
    return click.style(printable(text), fg=colour, bold=bold or None, dim=dim or None)


def counting(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def print_json(value: object) -> None:
    # Escaped to ASCII, JSON survives any terminal's encoding.
    click.echo(json.dumps(value, default=_plain, indent=2))


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, SimpleNamespace):
        return vars(value)
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def print_written(written: "Written", as_json: bool) -> None:
    if as_json:
        print_json(written)
    else:
        verb = "Saved to" if written.changed else "Already in"
        say(f"{verb} {written.path}:{written.line} ({written.kind})")
    for warning in written.warnings:
        say(f"warning: {warning}", err=True)
    if written.held:
        say(f"Saved, but not committed yet: {written.held}", err=True)
