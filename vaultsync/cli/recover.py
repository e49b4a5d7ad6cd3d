import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, say


@click.command()
@click.option("--dismiss", is_flag=True, help="The lines were removed on purpose: forget them.")
@options.json_option
def recover(dismiss: bool, as_json: bool) -> None:
    """Put back lines that an editor saved over, and commit held writes.

    \b
    Example:
      vaultsync recover
    """
    lines = options.open_vault().recover(dismiss=dismiss)
    if as_json:
        print_json(lines)
        return
    for line in lines:
        say(f"{line.path}: {line.text}")
    say(f"{'Dismissed' if dismiss else 'Put back'} {counting(len(lines), 'line')}.")
