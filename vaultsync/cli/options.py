"""What the commands share: the vault that they work on, and their common options."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vaultsync import limits
from vaultsync.cli.progress_bar import ProgressBar

if TYPE_CHECKING:
    from vaultsync.vault import Vault

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
audience_option = click.option(
    "--audience",
    type=click.Choice(["owner", "shared"]),
    default="owner",
    show_default=True,
    help="Who this is for. `shared` never reads or changes what is private.",
)
conversation_option = click.option(
    "--conversation",
    metavar="ID",
    help="Read it in the light of that conversation's last messages. Needs the running agent.",
)
speaking_room_option = click.option(
    "--room",
    metavar="ROOM",
    help="The room that it is said in. A shared room narrows the audience.",
)
profile_option = click.option(
    "--profile",
    type=click.Choice(["default", "edge"]),
    default="default",
    show_default=True,
    help="`default` fits 10,000 characters; `edge` fits a small model's 1,400 tokens.",
)
date_option = click.option(
    "--date", metavar="DAY", help='The day it happened, such as "yesterday". Default: today.'
)


class TakesText(click.Command):
    """A sentence may start with a dash: "- bought milk" and "-5 degrees" are not options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, [*map(_shielded, args[:end]), *args[end:]])


def _shielded(argument: str) -> str:
    name = argument.partition("=")[0]
    is_text = name.startswith("-") and (len(name.split()) > 1 or name[1:2].isdigit())
    return f" {argument}" if is_text else argument


def given_text(parts: tuple[str, ...]) -> str:
    """The words on the command line, or standard input for a lone `-`."""
    if parts != ("-",):
        return " ".join(parts)
    from vaultsync.store.files import text_of

    # Enough to go over every limit on text, without reading an endless stream.
    data = sys.stdin.buffer.read(8 * limits.QUERY_CHARACTERS)
    return text_of("Standard input", data)


def actor(usual: str = "cli") -> str:
    return os.environ.get("VAULTSYNC_ACTOR", "").strip() or usual


def vault_root() -> Path:
    from vaultsync.store.repository import find_root

    return click.get_current_context().find_root().obj or find_root(Path.cwd())


def open_vault() -> "Vault":
    from vaultsync.vault import Vault

    vault = Vault(vault_root(), actor=actor(), progress=ProgressBar())
    return click.get_current_context().with_resource(vault)
