from typing import TYPE_CHECKING, Any, BinaryIO

import click

from vaultsync import limits
from vaultsync.cli import board, options
from vaultsync.cli.output import say

if TYPE_CHECKING:
    from vaultsync.work.drafts import Draft

_BODY = click.option("--body", metavar="TEXT", help="Its text, in Markdown.")
_FILE = click.option("--file", type=click.File("rb"), help="A file with its text; - for stdin.")


@click.group()
def draft() -> None:
    """Leave a draft for the person to read, accept it, or send it back.

    \b
    Example:
      vaultsync draft add "Letter to the landlord" --file letter.md --room home
    """


@draft.command(cls=options.TakesText)
@click.argument("title", nargs=-1, required=True)
@_BODY
@_FILE
@board.node_option
@board.private_option
@board.common
def add(
    title: tuple[str, ...], body: str | None, file: BinaryIO | None, as_json: bool, **details: Any
) -> None:
    """Add a draft. It is listed in "For you" until it is accepted or sent back.

    \b
    Example:
      vaultsync draft add "Reply to the plumber" --body "Thursday at nine suits us."
    """
    text = _text(body, file)
    board.report(options.open_vault().drafts.add(" ".join(title), text, **details), as_json, _print)


@draft.command(name="list")
@board.filters("open", "accepted", "returned", "withdrawn")
def list_(as_json: bool, **filters: Any) -> None:
    """List the drafts.

    \b
    Example:
      vaultsync draft list --state returned --room home
    """
    drafts = options.open_vault().drafts.list(**filters)
    board.report_all(drafts, as_json, _print, "There are no such drafts.")


@draft.command()
@click.argument("name", metavar="DRAFT")
@board.common
def show(name: str, as_json: bool, **caller: Any) -> None:
    """Print a draft, by its uid or title, as it was written.

    \b
    Example:
      vaultsync draft show "Reply to the plumber"
    """
    found = options.open_vault().drafts.show(name, **caller)
    board.report(found, as_json, _print)
    if not as_json:
        say(f"\n{found.body}")


@draft.command(cls=options.TakesText)
@click.argument("name", metavar="DRAFT")
@click.argument("comment", nargs=-1)
@board.common
def accept(name: str, comment: tuple[str, ...], as_json: bool, **caller: Any) -> None:
    """Accept a draft, and tell the room that wrote it.

    \b
    Example:
      vaultsync draft accept d3a2c1d9e07
    """
    saved = options.open_vault().drafts.accept(name, options.given_text(comment), **caller)
    board.report(saved, as_json, _print)


@draft.command(name="send-back", cls=options.TakesText)
@click.argument("name", metavar="DRAFT")
@click.argument("comment", nargs=-1, required=True)
@board.common
def send_back(name: str, comment: tuple[str, ...], as_json: bool, **caller: Any) -> None:
    """Send a draft back to the room that wrote it, with a comment.

    \b
    Example:
      vaultsync draft send-back d3a2c1d9e07 "Shorter, and name the date"
    """
    saved = options.open_vault().drafts.send_back(name, options.given_text(comment), **caller)
    board.report(saved, as_json, _print)


@draft.command(cls=options.TakesText)
@click.argument("name", metavar="DRAFT")
@_BODY
@_FILE
@board.common
def revise(
    name: str, body: str | None, file: BinaryIO | None, as_json: bool, **caller: Any
) -> None:
    """Give a draft that was sent back a new text. It is then open again.

    \b
    Example:
      vaultsync draft revise d3a2c1d9e07 --file letter.md
    """
    text = _text(body, file)
    board.report(options.open_vault().drafts.revise(name, text, **caller), as_json, _print)


def _text(body: str | None, file: BinaryIO | None) -> str:
    from vaultsync.store.files import text_of, too_large

    if body is not None and not file:
        # The space is what kept a leading dash from being read as an option.
        return body[1:] if body.startswith(" -") else body
    if body is not None or not file:
        raise click.UsageError("Give the text with either --body or --file.")
    if len(data := file.read(limits.NOTE_BYTES + 1)) > limits.NOTE_BYTES:
        raise too_large("The draft")
    return text_of("The draft", data)


def _print(found: "Draft") -> None:
    board.print_item(found, found.comment and f"comment: {found.comment}")
