from pathlib import Path

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, print_written, say


@click.group()
def journal() -> None:
    """Keep a private journal, typed or spoken.

    \b
    Example:
      vaultsync journal add "Slept badly, but the walk helped"
    """


@journal.command(cls=options.TakesText)
@click.argument("text", nargs=-1)
@click.option(
    "--audio",
    metavar="FILE",
    type=click.Path(path_type=Path, readable=False),
    help="A recording to transcribe. If that fails, it is kept in the journal folder.",
)
@options.date_option
@options.audience_option
@options.json_option
def add(
    text: tuple[str, ...], audio: Path | None, date: str | None, audience: str, as_json: bool
) -> None:
    """Add an entry to the day's journal note. A TEXT of - is read from standard input.

    \b
    Example:
      vaultsync journal add "Slept badly, but the walk helped"
      vaultsync journal add --audio memo.m4a --date yesterday
    """
    if bool(text) == (audio is not None):
        raise click.UsageError("Give either TEXT or --audio FILE.")
    typed = options.given_text(text) if text else None
    written = options.open_vault().journal.add(typed, audio=audio, date=date, audience=audience)
    print_written(written, as_json)


@journal.command()
@options.audience_option
@options.json_option
def transcribe(audience: str, as_json: bool) -> None:
    """Try again to transcribe the recordings that were kept. Exits 1 if any still waits.

    \b
    Example:
      vaultsync journal transcribe
    """
    done = options.open_vault().journal.transcribe(audience)
    if as_json:
        print_json(done)
    else:
        for written in done.written:
            print_written(written, as_json)
        for problem in done.problems:
            say(str(problem), err=True)
        if not (done.written or done.problems):
            say("No recording is waiting.")
    if done.problems:
        raise click.exceptions.Exit(1)
