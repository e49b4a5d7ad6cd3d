"""Commands that add a line to a note, and the one that reads a note's past."""

import sys
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import (
    print_errors,
    report,
    report_each,
    report_text,
    report_written,
    say,
    styled,
)
from vaultsync.cli.vault_access import open_vault
from vaultsync.memory.remember.kinds import KINDS

if TYPE_CHECKING:
    from vaultsync.memory.journal.api import Transcribed
    from vaultsync.store.history.revisions import Revision

_date_option = click.option(
    "--date", metavar="DAY", help='The day it happened, such as "yesterday". Default: today.'
)


@click.command(cls=TakesText)
@click.argument("text", nargs=-1, required=True)
@_date_option
@options.private
@options.room_audience_and_json
@example('vaultsync log "Deployed [[Projects/Atlas|Atlas]] to production #important"')
def log(text: tuple[str, ...], **keywords: Any) -> None:
    """Add a dated line to today's Log. A TEXT of - is read from standard input."""
    report_written(open_vault().log(read_text(text), **keywords))


@click.command(cls=TakesText)
@click.argument("text", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(KINDS), help="Default: guessed from the wording.")
@_date_option
@options.private
@options.room_audience_and_json
@example(
    'vaultsync remember "I prefer trains to flights under five hours"',
    'vaultsync remember --kind issue "The NAS drops off the network after a power cut"',
)
def remember(text: tuple[str, ...], **keywords: Any) -> None:
    """File a dated line where its kind belongs.

    An event goes to the day's Log, an issue to the troubleshooting log, a correction or
    preference to MEMORY.md, a workflow to a skill file, and anything unclear to the Inbox.
    """
    report_written(open_vault().remember(read_text(text), **keywords))


@click.group()
@example('vaultsync journal add "Slept badly, but the walk helped"')
def journal() -> None:
    """Keep a private journal, typed or spoken."""


@journal.command(cls=TakesText)
@click.argument("text", nargs=-1)
@click.option(
    "--audio",
    metavar="FILE",
    type=options.ANY_PATH,
    help="A recording to transcribe. If that fails, it is kept in the journal folder.",
)
@_date_option
@options.audience_and_json
@example(
    'vaultsync journal add "Slept badly, but the walk helped"',
    "vaultsync journal add --audio memo.m4a --date yesterday",
)
def add(text: tuple[str, ...], audio: Path | None, **keywords: Any) -> None:
    """Add an entry to the day's journal note. A TEXT of - is read from standard input."""
    if bool(text) == (audio is not None):
        raise click.UsageError("Give either TEXT or --audio FILE.")
    entry = read_text(text) if text else None
    report_written(open_vault().journal.add(entry, audio=audio, **keywords))


@journal.command()
@options.audience_and_json
@example("vaultsync journal transcribe")
def transcribe(audience: str) -> None:
    """Try again to transcribe the recordings that were kept. Exits 1 if any still waits."""
    result = open_vault().journal.transcribe(audience)
    is_idle = not (result.written or result.problems)
    report(result, _print_transcribed, then="No recording is waiting." if is_idle else "")
    if result.problems:
        sys.exit(1)


def _print_transcribed(result: "Transcribed") -> None:
    for written in result.written:
        report_written(written)
    print_errors(result.problems)


@click.command(cls=TakesText)
@click.argument("query", nargs=-1)
@click.option("--note", metavar="NOTE", help="Only this note, by path or name.")
@click.option("--since", metavar="WHEN", help='From the start of these days, such as "Monday".')
@click.option("--until", metavar="WHEN", help="To the end of these days.")
@click.option("--on", "when", metavar="WHEN", help="Print NOTE as it was then, or in that commit.")
@click.option("--restore", is_flag=True, help="Bring back NOTE: its last version, or that of --on.")
@click.option("--episodes", is_flag=True, help="Look in conversations too, which takes longer.")
@click.option("--limit", type=click.IntRange(min=0), default=20, show_default=True, metavar="N")
@options.audience_and_json
@example(
    "vaultsync history gate code",
    "vaultsync history --since Monday",
    "vaultsync history --episodes boiler",
    'vaultsync history --note MEMORY.md --on "3 March"',
    'vaultsync history --note "People/Maya Chen.md" --restore',
)
def history(
    query: tuple[str, ...],
    note: str | None,
    when: str | None,
    restore: bool,
    episodes: bool,
    limit: int,
    audience: str,
    **period: str | None,
) -> None:
    """Show when something was said, changed or removed, and by whom."""
    if not (when or restore):
        words, limit = " ".join(query), min(limit, sys.maxsize)
        revisions = open_vault().history(
            words, note=note, limit=limit, audience=audience, episodes=episodes, **period
        )
        hint = "" if episodes or note else " Add --episodes to look in conversations too."
        report_each(revisions, _print_revision, f"Nothing found.{hint}")
    elif not note or query or any(period.values()):
        raise click.UsageError("--on and --restore take --note, and no QUERY, --since or --until.")
    elif restore:
        restored = open_vault().restore(note, when, audience=audience)
        origin = f"{restored.when:%Y-%m-%d} ({restored.commit[:8]})"
        report_text(restored, f"Restored {restored.path} as it was on {origin}")
        if restored.notice:
            say(restored.notice, err=True)
    else:
        version = open_vault().note_at(note, when or "", audience)
        report(version, lambda _: say(version.text.removesuffix("\n")))


def _print_revision(revision: "Revision") -> None:
    who = f"{revision.author} ({revision.actor})" if revision.actor else revision.author
    place = f"{revision.path}:{revision.line}" if revision.line else revision.path
    head = f"{revision.when:%Y-%m-%d %H:%M}  {revision.action} by {who}  {place}"
    click.echo(styled(f"{head}  {revision.commit[:8]}", colour="cyan"))
    if revision.before:
        say(indent(revision.before, "  - "))
    if revision.text:
        say(indent(revision.text, "  - " if revision.action == "removed" else "  + "))
