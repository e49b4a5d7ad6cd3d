"""Commands for facts, and the one that learns them from a message."""

from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import print_row, report, report_each, say
from vaultsync.cli.task_commands import print_closed_tasks
from vaultsync.cli.vault_access import open_vault, through_agent

if TYPE_CHECKING:
    from vaultsync.chat.learn import Observation
    from vaultsync.memory.facts.api import ForgottenFact, SavedFact
    from vaultsync.memory.facts.fact import Fact


@click.group()
@example('vaultsync fact add "Atlas deploys from main"')
def fact() -> None:
    """Add, list, verify, correct and forget facts."""


@fact.command(cls=TakesText)
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--personal/--general",
    default=None,
    help="Encrypt it, or keep it plain. Default: family, health, money and addresses are personal.",
)
@click.option("--category", help="Default: guessed from the wording.")
@click.option("--confidence", type=click.FloatRange(0, 1), default=0.9, show_default=True)
@options.scope
@options.audience_and_json
@example('vaultsync fact add "Locker number is 114" --personal')
def add(text: tuple[str, ...], **keywords: Any) -> None:
    """Keep a fact for 90 days, or for good once it is verified or often used."""
    _report_saved(open_vault().facts.add(read_text(text), **keywords))


@fact.command(name="list")
@click.option("--tier", type=click.Choice(["short-term", "long-term"]))
@click.option("--category")
@options.audience_and_json
@example("vaultsync fact list --tier short-term")
def list_facts(**keywords: Any) -> None:
    """List the facts that hold today."""
    facts = open_vault().facts.list(**keywords)
    report_each(facts, _print_fact, "There are no such facts. Add one with `vaultsync fact add`.")


@fact.command()
@click.argument("id")
@options.audience_and_json
@example("vaultsync fact verify f3a2c1d9")
def verify(id: str, audience: str) -> None:
    """Say that a fact is right, which makes it permanent."""
    _report_saved(open_vault().facts.verify(id, audience=audience), "Verified")


@fact.command()
@click.argument("id")
@click.argument("where", nargs=-1, required=True)
@options.audience_and_json
@example("vaultsync fact scope f3a2c1d9 project atlas")
def scope(id: str, where: tuple[str, ...], audience: str) -> None:
    """Say where a fact holds: everywhere, chats, or project NAME."""
    _report_saved(open_vault().facts.scope(id, " ".join(where), audience=audience), "Changed")


@fact.command(cls=TakesText)
@click.argument("id")
@click.argument("text", nargs=-1, required=True)
@options.audience_and_json
@example('vaultsync fact correct f3a2c1d9 "Atlas deploys from release"')
def correct(id: str, text: tuple[str, ...], audience: str) -> None:
    """Replace a fact with a verified one."""
    _report_saved(open_vault().facts.correct(id, read_text(text), audience=audience), "Corrected")


@fact.command()
@click.argument("id")
@options.audience_and_json
@example("vaultsync fact forget f3a2c1d9")
def forget(id: str, audience: str) -> None:
    """Drop a fact, and its copies in other notes.

    The sentence that the fact came from goes too. Entries that only resemble it are listed, and
    `vaultsync forget` removes those.
    """
    report(open_vault().facts.forget(id, audience=audience), _print_forgotten)


@click.command(cls=TakesText)
@click.argument("message", nargs=-1)
@click.option("--reply", default="", metavar="TEXT", help="The assistant's answer to it.")
@click.option("--speaker", default="owner", metavar="NAME", help="If not the owner's message.")
@options.conversation
@options.speaking_room
@options.project
@click.option("--end", is_flag=True, help="The conversation is over: drop its window.")
@options.audience_and_json
@example('vaultsync observe "My dentist is now Dr. Lin" --reply "Noted." --conversation chat-7')
def observe(message: tuple[str, ...], end: bool, **keywords: Any) -> None:
    """Learn at most three facts from what the owner said in MESSAGE.

    A task that the owner says they did is closed. Nothing is learned from the reply or
    from another speaker. A MESSAGE of - is read from standard input.
    """
    if (end and not keywords["conversation"]) or not (message or end):
        raise click.UsageError("Give a MESSAGE, or --end with --conversation.")
    observation = through_agent().observe(read_text(message), **keywords)
    if end:
        through_agent().end_conversation(keywords["conversation"], keywords["audience"])
    has_news = observation.facts or observation.skipped or observation.tasks.closed
    report(
        observation, _print_observed, then="Nothing to keep." if message and not has_news else ""
    )


def _print_observed(observation: "Observation") -> None:
    for saved in observation.facts:
        _report_saved(saved)
    for skipped in observation.skipped:
        say(f"Not kept: {skipped.text}. {skipped.reason}")
    print_closed_tasks(observation.tasks)
    if observation.notice:
        say(observation.notice, err=True)


def _print_fact(fact: "Fact", prefix: str = "") -> None:
    print_row(
        fact.id,
        fact.text,
        fact.category,
        f"confidence {fact.confidence:g}",
        f"expires {fact.expires}" if fact.expires else "permanent",
        "" if fact.scope == "everywhere" else fact.scope,
        "encrypted" if fact.personal else "private" if fact.private else "",
        prefix=prefix,
    )


def _report_saved(fact: "SavedFact", verb: str = "") -> None:
    verb = verb or ("Kept" if fact.new else "Known already")
    superseded = f"It supersedes {', '.join(fact.supersedes)}." if fact.supersedes else ""
    report(fact, lambda _: _print_fact(fact, f"{verb}: "), then=superseded)
    if fact.notice:
        say(fact.notice, err=True)


def _print_forgotten(fact: "ForgottenFact") -> None:
    say(f"Forgot {fact.id}. {fact.notice}")
    if fact.copies:
        say(f"Removed its copies in {', '.join(fact.copies)}.")
    if fact.elsewhere:
        say("These entries may still say it:")
    for hit in fact.elsewhere:
        say(f"  {hit.place}: {' '.join(hit.text.split())[:160]}")
