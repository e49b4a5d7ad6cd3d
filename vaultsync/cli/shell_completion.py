"""Shell completion: the script for each shell, and the names that a vault offers to it."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vaultsync.cli.options import example
from vaultsync.cli.output import printable
from vaultsync.errors import VaultError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from vaultsync.vault import Vault

# bash puts a completion on the command line with no quotes, so only such names are offered.
_SAFE_NAME = re.compile(r"\w[\w.-]*")
_Completer = Callable[[click.Context, click.Parameter, str], "list[CompletionItem]"]


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
@example(
    "vaultsync completion bash >> ~/.bashrc",
    "vaultsync completion zsh >> ~/.zshrc",
    "vaultsync completion fish > ~/.config/fish/completions/vaultsync.fish",
)
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, tasks, rooms and jobs."""
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    click.echo(kind(ctx.find_root().command, {}, "vaultsync", "_VAULTSYNC_COMPLETE").source())


def _completer(read_names: Callable[["Vault"], Iterable[tuple[str, str]]]) -> _Completer:
    """`read_names` gives each name with a description. With no vault, nothing is offered."""

    def complete(ctx: click.Context, _: click.Parameter, typed: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        from vaultsync.store.repository import find_root
        from vaultsync.vault import Vault

        try:
            root = ctx.find_root().params["vault"]
            with Vault(Path(root).expanduser() if root else find_root(Path.cwd())) as vault:
                names = list(read_names(vault))
        except (VaultError, OSError):
            return []
        return [
            CompletionItem(name, help=printable(" ".join(about.split())[:70]) or None)
            for name, about in names
            if _SAFE_NAME.fullmatch(name) and name.casefold().startswith(typed.casefold())
        ]

    return complete


task_ids = _completer(lambda vault: ((task.id, task.title) for task in vault.tasks.list()))
room_names = _completer(lambda vault: ((room.name, room.audience) for room in vault.rooms.list()))


def job_names(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    from vaultsync.jobs.schedule import JOBS

    return [name for name in JOBS if name.startswith(typed)]
