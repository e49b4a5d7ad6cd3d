from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, say

if TYPE_CHECKING:
    from vaultsync.memory.episodes.api import EpisodeStatus


@click.group(invoke_without_command=True)
@options.json_option
@click.pass_context
def episodes(ctx: click.Context, as_json: bool) -> None:
    """Say whether conversations are kept, turn that on or off, or pause it.

    \b
    Example:
      vaultsync episodes
    """
    if ctx.invoked_subcommand is None:
        _print(options.open_vault().episodes.show(), as_json)


@episodes.command()
@options.json_option
def on(as_json: bool) -> None:
    """Keep your exchanges with assistants from now on, as private notes.

    They are committed and synced like any note. `vaultsync import` brings in earlier ones.

    \b
    Example:
      vaultsync episodes on
    """
    _print(options.open_vault().episodes.on(), as_json)


@episodes.command()
@options.json_option
def off(as_json: bool) -> None:
    """Keep no more exchanges. Facts are still learned, and no note is deleted.

    \b
    Example:
      vaultsync episodes off
    """
    _print(options.open_vault().episodes.off(), as_json)


@episodes.command()
@options.json_option
def pause(as_json: bool) -> None:
    """Keep and learn nothing until `resume`. A later import leaves that time out too.

    \b
    Example:
      vaultsync episodes pause
    """
    _print(options.open_vault().episodes.pause(), as_json)


@episodes.command()
@options.json_option
def resume(as_json: bool) -> None:
    """End a pause.

    \b
    Example:
      vaultsync episodes resume
    """
    _print(options.open_vault().episodes.resume(), as_json)


def _print(state: "EpisodeStatus", as_json: bool) -> None:
    if as_json:
        print_json(state)
    else:
        say(state.summary)
