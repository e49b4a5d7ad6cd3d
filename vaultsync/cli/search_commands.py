"""Commands that find things. The agent answers them if it runs, so they import little."""

from datetime import date
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import printable, report, report_each, report_text, say, styled
from vaultsync.cli.vault_access import request_id, through_agent

if TYPE_CHECKING:
    from vaultsync.index.search import Hit
    from vaultsync.memory.recall.answer import Answer

_SHOWN_CHARACTERS = 400
_profile_option = click.option(
    "--profile",
    type=click.Choice(["default", "edge"]),
    default="default",
    show_default=True,
    help="`default` fits 10,000 characters; `edge` fits a small model's 1,400 tokens.",
)
_message_options = options.combined(
    options.conversation, options.speaking_room, options.project, options.audience_and_json
)


@click.command(cls=TakesText)
@click.argument("query", nargs=-1)
@click.option("--limit", type=click.IntRange(min=0), default=10, show_default=True, metavar="N")
@click.option("--folder", multiple=True, help="Only in this folder. Repeat for any of several.")
@click.option("--tag", multiple=True, help="Only with this tag. Repeat for all of several.")
@click.option("--entity", metavar="NAME", help="Only what is about, or said by, this entity.")
@click.option("--date", metavar="WHEN", help='Only then: "in March", "since Monday".')
@options.audience_and_json
@example(
    "vaultsync search who fixed the boiler in March",
    'vaultsync search \'"pressure valve"\' --folder Daily --date "last week"',
)
def search(query: tuple[str, ...], limit: int, audience: str, **filters: Any) -> None:
    """Find entries by their words and their meaning.

    A phrase in double quotes must appear. A date in the query favours those days. With filters
    and no QUERY, the newest entries that pass are listed.
    """
    if not (query or any(filters.values())):
        raise click.UsageError("Give a QUERY, or a filter such as --tag or --date.")
    text = read_text(query)
    hits = through_agent().search(text, limit, audience, **filters)
    report_each(hits, lambda hit: _print_hit(hit, text), "Nothing found.")


def _print_hit(hit: "Hit", query_text: str) -> None:
    """Prints the part of the hit that matches the query best, with its words highlighted."""
    from vaultsync.index.query import parse_query, shown_excerpt, split_at_matches
    from vaultsync.notes.links import unescaped

    query = parse_query(query_text, date.today())
    text = unescaped(hit.text) if hit.speaker else hit.text
    pieces = split_at_matches(shown_excerpt(text, query, _SHOWN_CHARACTERS), query)
    highlighted = "".join(
        styled(piece, bold=True, colour="yellow") if at % 2 else printable(piece)
        for at, piece in enumerate(pieces)
    )
    details = [styled(f"  {detail}", dim=True) for detail in (hit.date, hit.speaker) if detail]
    click.echo(styled(hit.place, colour="cyan") + "".join(details))
    click.echo(indent(highlighted, "  "))


@click.command(cls=TakesText)
@click.argument("message", nargs=-1, required=True)
@_message_options
@example('vaultsync recall "is Maya back yet?"')
def recall(message: tuple[str, ...], **keywords: Any) -> None:
    """Print what an assistant should know before it answers MESSAGE.

    Prints nothing when nothing is relevant. A MESSAGE of - is read from standard input.
    """
    result = through_agent().recall(read_text(message), **keywords)
    report_text(result, result.text)


@click.command(cls=TakesText)
@click.argument("message", nargs=-1)
@_profile_option
@click.option("--characters", type=int, metavar="N", help="The default profile's budget.")
@_message_options
@example('vaultsync context "book dinner with Maya" --profile edge')
def context(message: tuple[str, ...], **keywords: Any) -> None:
    """Print all that an assistant should have before it for MESSAGE, within a budget.

    That is hot memory, facts, recall, entities and the conversation so far, and with --room that
    room's catch-up.
    """
    if keywords["characters"] is not None and keywords["profile"] != "default":
        raise click.UsageError("--characters goes only with the default profile.")
    result = through_agent().context(read_text(message), request=request_id(), **keywords)
    report_text(result, result.text)


@click.command(cls=TakesText)
@click.argument("question", nargs=-1, required=True)
@_profile_option
@_message_options
@example('vaultsync ask "who repaired the boiler?"')
def ask(question: tuple[str, ...], **keywords: Any) -> None:
    """Answer QUESTION from the vault, with sources.

    With no language model set up, the answer is the supporting lines.
    """
    report(through_agent().ask(read_text(question), **keywords), _print_answer)


def _print_answer(answer: "Answer") -> None:
    say(answer.text)
    for number, source in enumerate(answer.sources if answer.by == "model" else (), 1):
        say(f"[{number}] {source.text} ({source.tag})")
    if answer.notice:
        say(answer.notice, err=True)
