from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import board, options
from vaultsync.cli.output import say

if TYPE_CHECKING:
    from vaultsync.work.decisions import Decision


@click.group()
def decision() -> None:
    """Ask the person to choose between a few options, and record the pick.

    \b
    Example:
      vaultsync decision add "Which floor?" -o Slate -o Cork --room kitchen
    """


@decision.command(cls=options.TakesText)
@click.argument("question", nargs=-1, required=True)
@click.option("-o", "--option", "choices", multiple=True, required=True, help="Give 2 to 10.")
@click.option("--context", default="", help="What the person should know first.")
@board.node_option
@board.private_option
@board.common
def add(question: tuple[str, ...], choices: tuple[str, ...], as_json: bool, **details: Any) -> None:
    """Add a decision. It is listed in "For you" until an option is picked.

    \b
    Example:
      vaultsync decision add "Which floor?" -o Slate -o Cork --context "Cork is warmer"
    """
    added = options.open_vault().decisions.add(options.given_text(question), choices, **details)
    board.report(added, as_json, _print)


@decision.command(name="list")
@board.filters("open", "decided", "withdrawn")
def list_(as_json: bool, **filters: Any) -> None:
    """List the decisions.

    \b
    Example:
      vaultsync decision list --state decided
    """
    decisions = options.open_vault().decisions.list(**filters)
    board.report_all(decisions, as_json, _print, "There are no such decisions.")


@decision.command()
@click.argument("name", metavar="DECISION")
@board.common
def show(name: str, as_json: bool, **caller: Any) -> None:
    """Print a decision, by its uid or question.

    \b
    Example:
      vaultsync decision show "Which floor?"
    """
    found = options.open_vault().decisions.show(name, **caller)
    board.report(found, as_json, _print)
    if not as_json:
        say("\n".join(filter(None, (found.context, f"{found.path}, revision {found.revision}"))))


@decision.command(cls=options.TakesText)
@click.argument("name", metavar="DECISION")
@click.argument("option", nargs=-1, required=True)
@click.option("--expect", metavar="REVISION", help="Pick only if it still reads as it did then.")
@board.common
def pick(name: str, option: tuple[str, ...], as_json: bool, **caller: Any) -> None:
    """Pick an option, by its words or number. It is logged, and the room that asked is woken.

    \b
    Example:
      vaultsync decision pick d3a2c1d9e07 Cork
    """
    picked = options.open_vault().decisions.pick(name, options.given_text(option), **caller)
    board.report(picked, as_json, _print)


def _print(found: "Decision") -> None:
    board.print_item(found, found.picked and f"picked: {found.picked}")
    for number, option in enumerate(found.options, 1):
        say(f"  {number}. [{'x' if option == found.picked else ' '}] {option}")
