import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json


@click.command()
@click.option("--index-only", is_flag=True, help="Leave git's objects as they are.")
@options.json_option
def compact(index_only: bool, as_json: bool) -> None:
    """Merge the parts of the index and pack git's objects. Nothing is pruned.

    Reads and writes go on meanwhile. Both happen by themselves when they are due.

    \b
    Example:
      vaultsync compact
    """
    done = options.open_vault().compact(git=not index_only)
    if as_json:
        print_json(done)
        return
    click.echo("Compacted the index." if done.shards else "The index is compact already.")
    if not index_only:
        click.echo("Packed git's objects.")
