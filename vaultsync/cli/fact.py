from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, printable, say, styled

if TYPE_CHECKING:
    from vaultsync.memory.facts.api import SavedFact
    from vaultsync.memory.facts.fact import Fact


@click.group()
def fact() -> None:
    """Add, list, verify, correct and forget facts.

    \b
    Example:
      vaultsync fact add "Atlas deploys from main"
    """


@fact.command(cls=options.TakesText)
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--personal/--general",
    default=None,
    help="Encrypt it, or keep it plain. Default: family, health, money and addresses are personal.",
)
@click.option("--category", help="Default: guessed from the wording.")
@click.option("--confidence", type=click.FloatRange(0, 1), default=0.9, show_default=True)
@options.audience_option
@options.json_option
def add(
    text: tuple[str, ...],
    personal: bool | None,
    category: str | None,
    confidence: float,
    audience: str,
    as_json: bool,
) -> None:
    """Keep a fact for 90 days, or for good once it is verified or often used.

    \b
    Example:
      vaultsync fact add "Locker number is 114" --personal
    """
    facts, given = options.open_vault().facts, options.given_text(text)
    kept = facts.add(
        given, personal=personal, category=category, confidence=confidence, audience=audience
    )
    print_kept(kept, as_json)


@fact.command(name="list")
@click.option("--tier", type=click.Choice(["short-term", "long-term"]))
@click.option("--category")
@options.audience_option
@options.json_option
def list_(tier: str | None, category: str | None, audience: str, as_json: bool) -> None:
    """List the facts that hold today.

    \b
    Example:
      vaultsync fact list --tier short-term
    """
    facts = options.open_vault().facts.list(tier=tier, category=category, audience=audience)
    if as_json:
        print_json(facts)
        return
    for found in facts:
        _print(found)
    if not facts:
        say("There are no such facts. Add one with `vaultsync fact add`.", err=True)


@fact.command()
@click.argument("id")
@options.audience_option
@options.json_option
def verify(id: str, audience: str, as_json: bool) -> None:
    """Say that a fact is right, which makes it permanent.

    \b
    Example:
      vaultsync fact verify f3a2c1d9
    """
    print_kept(options.open_vault().facts.verify(id, audience=audience), as_json, "Verified")


@fact.command(cls=options.TakesText)
@click.argument("id")
@click.argument("text", nargs=-1, required=True)
@options.audience_option
@options.json_option
def correct(id: str, text: tuple[str, ...], audience: str, as_json: bool) -> None:
    """Replace a fact with a verified one.

    \b
    Example:
      vaultsync fact correct f3a2c1d9 "Atlas deploys from release"
    """
    kept = options.open_vault().facts.correct(id, options.given_text(text), audience=audience)
    print_kept(kept, as_json, "Corrected")


@fact.command()
@click.argument("id")
@options.audience_option
@options.json_option
def forget(id: str, audience: str, as_json: bool) -> None:
    """Drop a fact from every read, and list the notes that still say it.

    \b
    Example:
      vaultsync fact forget f3a2c1d9
    """
    gone = options.open_vault().facts.forget(id, audience=audience)
    if as_json:
        print_json(gone)
        return
    say(f"Forgot {gone.id}. {gone.notice}")
    if gone.elsewhere:
        say("These entries still say it:")
    for hit in gone.elsewhere:
        say(f"  {hit.path}:{hit.line}: {' '.join(hit.text.split())[:160]}")
    if gone.held:
        say(f"Not committed yet: {gone.held}", err=True)


def print_kept(kept: "SavedFact", as_json: bool, verb: str = "") -> None:
    if as_json:
        print_json(kept)
    else:
        _print(kept, f"{verb or ('Kept' if kept.new else 'Known already')}: ")
        if kept.supersedes:
            say(f"It supersedes {', '.join(kept.supersedes)}.")
    if kept.notice:
        say(kept.notice, err=True)
    if kept.held:
        say(f"Saved, but not committed yet: {kept.held.message} {kept.held.remedy}", err=True)


def _print(found: "Fact", lead: str = "") -> None:
    details = [
        found.category,
        f"confidence {found.confidence:g}",
        f"expires {found.expires}" if found.expires else "permanent",
        "encrypted" if found.personal else "private" if found.private else "",
    ]
    told = styled(f"({', '.join(filter(None, details))})", dim=True)
    click.echo(f"{lead}{styled(found.id, colour='cyan')}  {printable(found.text)} {told}")
