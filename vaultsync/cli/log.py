import click

from vaultsync.cli import options
from vaultsync.cli.output import print_written


@click.command(cls=options.TakesText)
@click.argument("text", nargs=-1, required=True)
@options.date_option
@options.audience_option
@options.json_option
def log(text: tuple[str, ...], date: str | None, audience: str, as_json: bool) -> None:
    """Add a dated line to today's Log. A TEXT of - is read from standard input.

    \b
    Example:
      vaultsync log "Deployed [[Projects/Atlas|Atlas]] to production #important"
    """
    written = options.open_vault().log(options.given_text(text), date=date, audience=audience)
    print_written(written, as_json)
