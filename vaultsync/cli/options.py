"""The options that commands share, and how they read text from their arguments.

An option is named like the keyword argument of `Vault` that it fills. A command names only the
options that it looks at itself, and passes the others on as `**keywords`.
"""

import os
import sys
from collections.abc import Callable
from inspect import cleandoc
from pathlib import Path
from typing import Any

import click

from vaultsync import limits
from vaultsync.cli.output import choose_json
from vaultsync.cli.vault_access import open_vault

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def combined(*options: Decorator) -> Decorator:
    """Returns one decorator that adds all these options, in this order."""

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def example(*lines: str) -> Decorator:
    """Ends a command's help, which is its docstring, with these command lines."""

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        command.__doc__ = help_text(cleandoc(command.__doc__ or ""), *lines)
        return command

    return add


def help_text(about: str, *examples: str) -> str:
    """click does not wrap a paragraph that starts with a backspace."""
    return "\n  ".join([f"{about}\n\n\b\nExample:", *examples])


# The vault reports a path that cannot be read, with a better message than click's.
ANY_PATH = click.Path(path_type=Path, readable=False)

# The command does not receive this flag: `output.report` acts on it.
json = click.option(
    "--json", is_flag=True, expose_value=False, callback=choose_json, help="Print JSON."
)
audience = click.option(
    "--audience",
    type=click.Choice(["owner", "shared"]),
    default="owner",
    show_default=True,
    help="Who this is for. `shared` never reads or changes what is private.",
)
audience_and_json = combined(audience, json)
room_audience_and_json = combined(
    click.option("--room", help="The room that this comes from. It sets the audience too."),
    audience_and_json,
)
speaking_room = click.option(
    "--room",
    metavar="ROOM",
    help="The room that it is said in. A shared room narrows the audience.",
)
conversation = click.option(
    "--conversation",
    metavar="ID",
    help="Read it in the light of that conversation's last messages. Needs the running agent.",
)
project = click.option(
    "--project",
    metavar="NAME",
    callback=lambda _context, _option, place: _project_at(place),
    help="The project that it is said in: its name, or its folder, such as `.`.",
)
scope = click.option(
    "--scope",
    default="everywhere",
    help='Where it holds: everywhere (the default), chats, or "project NAME".',
)
node = click.option("--node", help="Its area or project.")
private = click.option(
    "--private/--not-private",
    default=None,
    help="Keep it from shared rooms, or share it. What an owner's room makes is private.",
)


def name_or_folder(place: str) -> str:
    """A folder becomes an absolute path. It is told from a name by a slash, or by being dots."""
    is_folder = "/" in place or place in (".", "..")
    return os.path.abspath(os.path.expanduser(place)) if is_folder else place


def _project_at(place: str | None) -> str | None:
    if not (place and os.path.isabs(place := name_or_folder(place))):
        return place
    if not os.path.isdir(place):
        raise click.BadParameter(f"There is no folder {place}.")
    return open_vault().projects.at(place)


class TakesText(click.Command):
    """A command whose text may start with a dash: "- bought milk" and "-5 degrees" are no options.

    Such an argument reaches the command with a space before it.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, [*map(_escape_dash, args[:end]), *args[end:]])


def _escape_dash(argument: str) -> str:
    name = argument.partition("=")[0]
    is_text = name.startswith("-") and (len(name.split()) > 1 or name[1:2].isdigit())
    return f" {argument}" if is_text else argument


def read_text(words: tuple[str, ...]) -> str:
    """Joins the words of the command line, or reads standard input for a lone `-`."""
    if words != ("-",):
        return " ".join(words)
    from vaultsync.store.files import text_of

    # This is enough to exceed every limit on text, without reading an endless stream.
    data = sys.stdin.buffer.read(8 * limits.QUERY_CHARACTERS)
    return text_of("Standard input", data)
