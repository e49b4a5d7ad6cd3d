import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, say, styled


@click.group()
def conflict() -> None:
    """Settle what two devices changed at the same time.

    \b
    Example:
      vaultsync conflict list
    """


@conflict.command(name="list")
@options.audience_option
@options.json_option
def list_(audience: str, as_json: bool) -> None:
    """List each #conflict with its alternatives.

    \b
    Example:
      vaultsync conflict list --json
    """
    conflicts = options.open_vault().conflicts.list(audience=audience)
    if as_json:
        print_json(conflicts)
        return
    for found in conflicts:
        click.echo(f"{styled(found.id, bold=True)}  {styled(f'{found.path}:{found.line}')}")
        for number, text in enumerate(found.alternatives, 1):
            say(f"  {number}. " + text.replace("\n", "\n     "))
    if not conflicts:
        say("There are no conflicts.")


@conflict.command()
@click.argument("name", metavar="ID")
@click.argument("keep")
@options.json_option
def settle(name: str, keep: str, as_json: bool) -> None:
    """Settle a conflict in one commit. KEEP is an alternative's number, this, that or both.

    \b
    Example:
      vaultsync conflict settle c3a2c1d9e07 2
    """
    settled = options.open_vault().conflicts.settle(name, keep)
    if as_json:
        print_json(settled)
    else:
        say("\n".join([f"Kept in {settled.path}:", *settled.kept]))
    if settled.held:
        say(f"Saved, but not committed yet: {settled.held}", err=True)
