import click

from vaultsync.cli import options
from vaultsync.cli.output import print_written
from vaultsync.memory.remember.kinds import KINDS


@click.command(cls=options.TakesText)
@click.argument("text", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(KINDS), help="Default: guessed from the wording.")
@options.date_option
@options.audience_option
@options.json_option
def remember(
    text: tuple[str, ...], kind: str | None, date: str | None, audience: str, as_json: bool
) -> None:
    """File a dated line where its kind belongs.

    An event goes to the day's Log, an issue to the troubleshooting log, a correction or
    preference to MEMORY.md, a workflow to a skill file, and anything unclear to the Inbox.

    \b
    Example:
      vaultsync remember "I prefer trains to flights under five hours"
      vaultsync remember --kind issue "The NAS drops off the network after a power cut"
    """
    vault = options.open_vault()
    written = vault.remember(options.given_text(text), kind, date=date, audience=audience)
    print_written(written, as_json)
