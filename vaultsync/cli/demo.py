import shlex
import tempfile
from functools import partial
from pathlib import Path

import click

from vaultsync.cli.entity import print_entity
from vaultsync.cli.history import print_revisions
from vaultsync.cli.output import print_written, say, styled
from vaultsync.cli.progress_bar import ProgressBar
from vaultsync.cli.search import print_hits
from vaultsync.errors import VaultError


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path, file_okay=False))
def demo(path: Path | None) -> None:
    """Build a small made-up vault and show what vaultsync does with it.

    The vault is left in PATH, or in a new scratch folder, for you to try.

    \b
    Example:
      vaultsync demo
    """
    from vaultsync.cli.demo_board import furnish
    from vaultsync.cli.demo_hooks import remark_in_passing
    from vaultsync.cli.demo_rooms import play
    from vaultsync.cli.demo_vault import fill
    from vaultsync.vault import Vault

    if path and path.exists() and any(path.iterdir()):
        raise VaultError(f"{path} is not empty. Name a new folder, or none for a scratch one.")
    root = path or Path(tempfile.mkdtemp(prefix="vaultsync-demo-"))
    say(f"Building three weeks of made-up notes in {root}")
    fill(root, ProgressBar())
    with Vault(root, actor="assistant", progress=ProgressBar()) as vault:
        for text in (
            "Booked the ferry to Texel for the school holiday",
            "I prefer trains to flights under five hours",
            "The nightly backup fails when the NAS is asleep",
        ):
            _command("remember", text)
            print_written(vault.remember(text), as_json=False)
        for message in (
            "who repaired the boiler?",
            "what is Maya allergic to?",
            "thanks, perfect!",
        ):
            _command("recall", message)
            say(vault.recall(message).text or "(nothing: small talk needs no memory)")
        _command("search", "furnace broken", "--limit", "2")
        print_hits(vault.search("furnace broken", 2), "furnace broken")
        _command("entity", "show", "Maya")
        print_entity(vault.entity("Maya"))
        _command("history", "bin day")
        print_revisions(vault.history("bin day"))
    play(partial(_run, root))
    furnish(root)
    remark_in_passing(root)
    program = f"{_program()} -C {shlex.quote(str(root))}"
    say(f"\nTry it yourself: {program} search ferry")
    say(f"Or see it in a browser: {program} app")


def _command(*arguments: str) -> None:
    click.echo(styled(f"\n$ vaultsync {shlex.join(arguments)}", bold=True))


def _run(root: Path, *arguments: str) -> None:
    _command(*arguments)
    program = click.get_current_context().find_root().command
    program.main(["-C", str(root), *arguments], "vaultsync", standalone_mode=False)


def _program() -> str:
    """Run from a checkout's own environment, the command is not on the PATH."""
    import shutil
    import sys

    return (
        "vaultsync" if shutil.which("vaultsync") else f"{shlex.quote(sys.executable)} -m vaultsync"
    )
