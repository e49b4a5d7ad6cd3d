"""Prints results, as JSON or for people, and shows the progress of long work."""

import dataclasses
import datetime
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vaultsync.errors import Problem

if TYPE_CHECKING:
    from vaultsync.memory.remember.file_by_kind import Written

_T = TypeVar("_T")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_JSON_KEY = "vaultsync.json"
_PROGRESS_DELAY_SECONDS = 0.7


def printable(text: str) -> str:
    """Replaces control characters, so that a note cannot send commands to the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def styled(text: str, *, bold: bool = False, dim: bool = False, colour: str | None = None) -> str:
    """Print the result with `click.echo`, since `say` would replace its escape codes."""
    if os.environ.get("NO_COLOR"):
        return printable(text)
    return click.style(printable(text), fg=colour, bold=bold or None, dim=dim or None)


def in_brackets(*details: str | None) -> str:
    """Returns those details that are not empty as a dim "(a, b)", or "" if there are none."""
    text = ", ".join(filter(None, details))
    return styled(f"({text})", dim=True) if text else ""


def print_row(id: str, text: str, *details: str | None, prefix: str = "") -> None:
    """Prints one thing on one line: its id in colour, its text, and its details in brackets."""
    row = f"{prefix}{styled(id, colour='cyan')}  {printable(text)} {in_brackets(*details)}"
    click.echo(row.rstrip())


def choose_json(ctx: click.Context, _: click.Parameter, is_given: bool) -> None:
    """The callback of `--json`. Given to a group, the flag holds for its subcommand too."""
    if is_given:
        ctx.meta[_JSON_KEY] = True


def wants_json() -> bool:
    return _JSON_KEY in click.get_current_context().meta


def _json_value(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, SimpleNamespace):
        return vars(value)
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def report(result: _T, show: Callable[[_T], None], then: str = "") -> None:
    """Prints the result as JSON if `--json` was given, and otherwise with `show` and `then`.

    Of a write, it also warns if that is not committed yet.
    """
    if wants_json():
        # Escaped to ASCII, JSON survives any terminal's encoding.
        click.echo(json.dumps(result, default=_json_value, indent=2))
    else:
        show(result)
        if then:
            say(then)
    warn_if_held(result)


def report_text(result: object, text: str) -> None:
    """Like `report`, for a result that reads as one text. An empty text prints nothing."""
    report(result, lambda _: None, then=text)


def report_each(results: Sequence[_T], show: Callable[[_T], None], if_none: str) -> None:
    """Like `report`, for a list. For an empty list, `if_none` goes to standard error."""

    def show_each(results: Sequence[_T]) -> None:
        for result in results:
            show(result)
        if not results:
            say(if_none, err=True)

    report(results, show_each)


def warn_if_held(result: object) -> None:
    # A problem that came from the agent has its fields, but not its class.
    if isinstance(held := getattr(result, "held", None), SimpleNamespace):
        held = Problem(**vars(held))
    # A post gives the cause as a text. In the status of episodes, `held` is a count.
    if isinstance(held, Problem | str):
        say(f"Saved, but not committed yet: {held}", err=True)


def report_written(written: "Written") -> None:
    verb = "Saved to" if written.changed else "Already in"
    report_text(written, f"{verb} {written.path}:{written.line} ({written.kind})")
    print_errors(f"warning: {warning}" for warning in written.warnings)


def print_errors(messages: Iterable[object]) -> None:
    for message in messages:
        say(str(message), err=True)


class ProgressBar:
    """Shows long work on standard error: as a bar on a terminal, and as one line in a log."""

    def __init__(self) -> None:
        self._started = 0.0
        self._bar: Any = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if done == 0:
            self._started = time.monotonic()
        is_slow = time.monotonic() - self._started > _PROGRESS_DELAY_SECONDS
        if self._bar is None and done < total and is_slow:
            from tqdm import tqdm

            if not sys.stderr.isatty():
                print(f"{label}...", file=sys.stderr)
            self._bar = tqdm(
                desc=label, total=total, initial=done, unit="", leave=False, disable=None
            )
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
            if done >= total:
                self._bar.close()
                self._bar = None
