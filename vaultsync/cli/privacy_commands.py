"""Commands for whether conversations are kept, and for the keys that encrypt what is personal."""

from typing import TYPE_CHECKING, BinaryIO

import click

from vaultsync.cli import options
from vaultsync.cli.options import example
from vaultsync.cli.output import report, report_text, say
from vaultsync.cli.vault_access import open_vault
from vaultsync.language.wording import count_of

if TYPE_CHECKING:
    from vaultsync.memory.episodes.api import EpisodeStatus
    from vaultsync.memory.key_management import KeyInfo


@click.group(invoke_without_command=True)
@options.json
@click.pass_context
@example("vaultsync episodes")
def episodes(ctx: click.Context) -> None:
    """Say whether conversations are kept, turn that on or off, or pause it."""
    if ctx.invoked_subcommand is None:
        _report_episodes(open_vault().episodes.show())


def _add_switch(name: str, about: str) -> None:
    @episodes.command(name, help=options.help_text(about, f"vaultsync episodes {name}"))
    @options.json
    def switch() -> None:
        _report_episodes(getattr(open_vault().episodes, name)())


_add_switch(
    "on",
    "Keep your exchanges with assistants from now on, as private notes.\n\n"
    "They are committed and synced like any note. `vaultsync import` brings in earlier ones.",
)
_add_switch("off", "Keep no more exchanges. Facts are still learned, and no note is deleted.")
_add_switch(
    "pause", "Keep and learn nothing until `resume`. A later import leaves that time out too."
)
_add_switch("resume", "End a pause.")


def _report_episodes(status: "EpisodeStatus") -> None:
    report_text(status, status.summary)


@click.group(invoke_without_command=True)
@options.json
@click.pass_context
@example("vaultsync key")
def key(ctx: click.Context) -> None:
    """Show, back up, carry and rotate the keys of personal facts and sentences."""
    if ctx.invoked_subcommand is None:
        report(open_vault().keys.show(), _print_keys)


@key.command()
@example("vaultsync key export | ssh laptop vaultsync -C notes key import")
def export() -> None:
    """Print this vault's keys. Whoever has them can read its personal facts."""
    say(open_vault().keys.export())


@key.command(name="import")
@click.argument("file", type=click.File("rb"), default="-")
@options.json
@example("vaultsync key import keys.txt")
def import_keys(file: BinaryIO) -> None:
    """Take in exported keys, from FILE or standard input."""
    from vaultsync.store.files import text_of

    if file.isatty():
        say("Paste the keys, then press Ctrl-D.", err=True)
    report(open_vault().keys.load(text_of("The input", file.read(1 << 20))), _print_keys)


@key.command()
@options.json
@example("vaultsync key rotate")
def rotate() -> None:
    """Encrypt every personal fact and sentence with a new key. The old keys are kept."""
    rotation = open_vault().keys.rotate()
    encrypted = _count_encrypted(rotation.facts, rotation.sentences)
    report_text(rotation, f"Encrypted {encrypted} with {rotation.id}. {rotation.notice}")


def _count_encrypted(facts: int, sentences: int) -> str:
    return count_of(facts, "fact") + f" and {count_of(sentences, 'sentence')}" * bool(sentences)


def _print_keys(keys: list["KeyInfo"]) -> None:
    for key in keys:
        role = "current" if key.current else "old"
        encrypted = _count_encrypted(key.facts, key.sentences)
        say(f"{key.id}  {role}, {encrypted}, {key.file or 'not on this device'}")
    if not keys:
        say("This vault has no key yet. Its first personal fact makes one.")
