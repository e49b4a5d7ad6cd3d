import sys
from textwrap import indent
from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, say, styled

if TYPE_CHECKING:
    from vaultsync.store.history.revisions import Revision


@click.command(cls=options.TakesText)
@click.argument("query", nargs=-1)
@click.option("--note", metavar="NOTE", help="Only this note, by path or name.")
@click.option("--since", metavar="WHEN", help='From the start of these days, such as "Monday".')
@click.option("--until", metavar="WHEN", help="To the end of these days.")
@click.option("--on", "when", metavar="WHEN", help="Print NOTE as it was then, or in that commit.")
@click.option("--restore", is_flag=True, help="Bring back NOTE: its last version, or that of --on.")
@click.option("--limit", type=click.IntRange(min=0), default=20, show_default=True, metavar="N")
@options.audience_option
@options.json_option
def history(
    query: tuple[str, ...],
    note: str | None,
    since: str | None,
    until: str | None,
    when: str | None,
    restore: bool,
    limit: int,
    audience: str,
    as_json: bool,
) -> None:
    """Show when something was said, changed or removed, and by whom.

    \b
    Example:
      vaultsync history gate code
      vaultsync history --since Monday
      vaultsync history --note MEMORY.md --on "3 March"
      vaultsync history --note "People/Maya Chen.md" --restore
    """
    if not (when or restore):
        limit = min(limit, sys.maxsize)
        revisions = options.open_vault().history(
            " ".join(query), note=note, since=since, until=until, limit=limit, audience=audience
        )
        (print_json if as_json else print_revisions)(revisions)
        return
    if not note or query or since or until:
        raise click.UsageError("--on and --restore take --note, and no QUERY, --since or --until.")
    vault = options.open_vault()
    if restore:
        version = vault.restore(note, when, audience=audience)
        text = (
            f"Restored {version.path} as it was on {version.when:%Y-%m-%d} ({version.commit[:8]})"
        )
    else:
        version = vault.note_at(note, when or "", audience)
        text = version.text.removesuffix("\n")
    if as_json:
        print_json(version)
    else:
        say(text)


def print_revisions(revisions: list["Revision"]) -> None:
    if not revisions:
        say("Nothing found.", err=True)
    for it in revisions:
        who = f"{it.author} ({it.actor})" if it.actor else it.author
        place = f"{it.path}:{it.line}" if it.line else it.path
        head = f"{it.when:%Y-%m-%d %H:%M}  {it.action} by {who}  {place}  {it.commit[:8]}"
        click.echo(styled(head, colour="cyan"))
        if it.before:
            say(indent(it.before, "  - "))
        if it.text:
            say(indent(it.text, "  - " if it.action == "removed" else "  + "))
