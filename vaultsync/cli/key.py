from typing import TYPE_CHECKING, BinaryIO

import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, say

if TYPE_CHECKING:
    from vaultsync.memory.key_management import KeyInfo


@click.group(invoke_without_command=True)
@options.json_option
@click.pass_context
def key(ctx: click.Context, as_json: bool) -> None:
    """Show, back up, carry and rotate the keys of personal facts and sentences.

    \b
    Example:
      vaultsync key
    """
    if ctx.invoked_subcommand is None:
        _print(options.open_vault().keys.show(), as_json)


@key.command()
def export() -> None:
    """Print this vault's keys. Whoever has them can read its personal facts.

    \b
    Example:
      vaultsync key export | ssh laptop vaultsync -C notes key import
    """
    say(options.open_vault().keys.export())


@key.command(name="import")
@click.argument("file", type=click.File("rb"), default="-")
@options.json_option
def import_(file: BinaryIO, as_json: bool) -> None:
    """Take in exported keys, from FILE or standard input.

    \b
    Example:
      vaultsync key import keys.txt
    """
    from vaultsync.store.files import text_of

    if file.isatty():
        say("Paste the keys, then press Ctrl-D.", err=True)
    _print(options.open_vault().keys.load(text_of("The input", file.read(1 << 20))), as_json)


@key.command()
@options.json_option
def rotate(as_json: bool) -> None:
    """Encrypt every personal fact and sentence with a new key. The old keys are kept.

    \b
    Example:
      vaultsync key rotate
    """
    done = options.open_vault().keys.rotate()
    if as_json:
        print_json(done)
    else:
        say(f"Encrypted {_counted(done.facts, done.sentences)} with {done.id}. {done.notice}")


def _counted(facts: int, sentences: int) -> str:
    return counting(facts, "fact") + f" and {counting(sentences, 'sentence')}" * bool(sentences)


def _print(keys: list["KeyInfo"], as_json: bool) -> None:
    if as_json:
        print_json(keys)
        return
    for it in keys:
        role = "current" if it.current else "old"
        used = _counted(it.facts, it.sentences)
        say(f"{it.id}  {role}, {used}, {it.file or 'not on this device'}")
    if not keys:
        say("This vault has no key yet. Its first personal fact makes one.")
