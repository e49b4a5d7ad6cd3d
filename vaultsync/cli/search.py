from datetime import date
from textwrap import indent
from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, printable, say, styled
from vaultsync.cli.reader import open_reader

if TYPE_CHECKING:
    from vaultsync.index.search import Hit

_SHOWN_CHARACTERS = 400


@click.command(cls=options.TakesText)
@click.argument("query", nargs=-1)
@click.option("--limit", type=click.IntRange(min=0), default=10, show_default=True, metavar="N")
@click.option("--folder", multiple=True, help="Only in this folder. Repeat for any of several.")
@click.option("--tag", multiple=True, help="Only with this tag. Repeat for all of several.")
@click.option("--entity", metavar="NAME", help="Only what is about, or said by, this entity.")
@click.option("--date", "when", metavar="WHEN", help='Only then: "in March", "since Monday".')
@options.audience_option
@options.json_option
def search(
    query: tuple[str, ...],
    limit: int,
    folder: tuple[str, ...],
    tag: tuple[str, ...],
    entity: str | None,
    when: str | None,
    audience: str,
    as_json: bool,
) -> None:
    """Find entries by their words and their meaning.

    A phrase in double quotes must appear. A date in the query favours those days. With filters
    and no QUERY, the newest entries that pass are listed.

    \b
    Example:
      vaultsync search who fixed the boiler in March
      vaultsync search '"pressure valve"' --folder Daily --date "last week"
    """
    if not (query or folder or tag or entity or when):
        raise click.UsageError("Give a QUERY, or a filter such as --tag or --date.")
    text, vault = options.given_text(query), open_reader()
    hits = vault.search(text, limit, audience, folder=folder, tag=tag, entity=entity, date=when)
    if as_json:
        print_json(hits)
    elif hits:
        print_hits(hits, text)
    else:
        say("Nothing found.", err=True)


def print_hits(hits: list["Hit"], text: str) -> None:
    from vaultsync.index.query import excerpt, matching_spans, parse_query
    from vaultsync.notes.links import unescaped

    query = parse_query(text, date.today())
    for hit in hits:
        words = unescaped(hit.text) if hit.speaker else hit.text
        start, end = excerpt(words, query, _SHOWN_CHARACTERS)
        shown = "…" * bool(start) + words[start:end] + "…" * (end < len(words))
        parts, at = [], 0
        for first, last in matching_spans(shown, query):
            parts += [
                printable(shown[at:first]),
                styled(shown[first:last], bold=True, colour="yellow"),
            ]
            at = last
        day = styled(f"  {hit.date}", dim=True) if hit.date else ""
        speaker = styled(f"  {printable(hit.speaker)}", dim=True) if hit.speaker else ""
        click.echo(styled(f"{hit.path}:{hit.line}", colour="cyan") + day + speaker)
        click.echo(indent("".join(parts) + printable(shown[at:]), "  "))
