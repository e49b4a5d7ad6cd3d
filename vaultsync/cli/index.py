import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json
from vaultsync.cli.status import print_contents, print_problems


@click.command()
@click.option("--rebuild", is_flag=True, help="Read every note again.")
@options.json_option
def index(rebuild: bool, as_json: bool) -> None:
    """Bring the index up to date now, and fetch a missing model.

    Every read updates the index by itself; this only spares the next one the wait.

    \b
    Example:
      vaultsync index --rebuild
    """
    status = options.open_vault().index(rebuild)
    if as_json:
        print_json(status)
    else:
        print_contents(status)
        print_problems(status)
