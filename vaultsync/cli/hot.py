from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, say, styled

if TYPE_CHECKING:
    from vaultsync.memory.hot.api import HotChange, HotUsage
    from vaultsync.memory.hot.eviction_plan import Move

_old_argument = click.argument("old", nargs=-1, required=True)


@click.group(invoke_without_command=True)
@options.audience_option
@options.json_option
@click.pass_context
def hot(ctx: click.Context, audience: str, as_json: bool) -> None:
    """Show and edit hot memory: MEMORY.md, USER.md and NOW.md.

    With no command: how full it is, its entries, and what would move out next. OLD is a piece of
    text that only one entry has, or an entry's place, such as MEMORY.md:7.

    \b
    Example:
      vaultsync hot
      vaultsync hot add "Never use emoji" --pin
    """
    if ctx.invoked_subcommand:
        # `hot --audience shared add` must not write as the owner.
        ctx.default_map = {ctx.invoked_subcommand: {"audience": audience, "as_json": as_json}}
        return
    found = options.open_vault().hot.show(audience)
    if as_json:
        print_json(found)
    else:
        _print_fullness(found)


@hot.command(cls=options.TakesText)
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--to",
    type=click.Choice(["memory", "user", "now"]),
    default="memory",
    show_default=True,
    help="The file.",
)
@click.option("--pin", is_flag=True, help="Never move it out.")
@options.audience_option
@options.json_option
def add(text: tuple[str, ...], to: str, pin: bool, audience: str, as_json: bool) -> None:
    """Add a dated line, making room first if need be.

    \b
    Example:
      vaultsync hot add --to now "Moving house this week"
    """
    done = options.open_vault().hot.add(options.given_text(text), to, pin=pin, audience=audience)
    _print_change(done, "Saved to", "Already in", as_json)


@hot.command(cls=options.TakesText)
@click.argument("old")
@click.argument("new")
@options.audience_option
@options.json_option
def replace(old: str, new: str, audience: str, as_json: bool) -> None:
    """Rewrite the entry that holds OLD as NEW. Its children, pin and privacy stay.

    In a table or a code block, only OLD itself is replaced.

    \b
    Example:
      vaultsync hot replace "Dr. Roe" "The dentist is Dr. Lin"
    """
    done = options.open_vault().hot.replace(old, options.given_text((new,)), audience=audience)
    _print_change(done, "Replaced", "Already in", as_json)


@hot.command(cls=options.TakesText)
@_old_argument
@options.audience_option
@options.json_option
def remove(old: tuple[str, ...], audience: str, as_json: bool) -> None:
    """Remove the entry that holds OLD, with its children. git's history keeps it.

    \b
    Example:
      vaultsync hot remove "moving house"
    """
    done = options.open_vault().hot.remove(" ".join(old), audience=audience)
    _print_change(done, "Removed", "Not in", as_json)


@hot.command(cls=options.TakesText)
@_old_argument
@options.audience_option
@options.json_option
def pin(old: tuple[str, ...], audience: str, as_json: bool) -> None:
    """Keep the entry that holds OLD in hot memory for good.

    \b
    Example:
      vaultsync hot pin "peanut allergy"
    """
    done = options.open_vault().hot.pin(" ".join(old), audience=audience)
    _print_change(done, "Pinned", "Already pinned:", as_json)


@hot.command(cls=options.TakesText)
@_old_argument
@options.audience_option
@options.json_option
def unpin(old: tuple[str, ...], audience: str, as_json: bool) -> None:
    """Let the entry that holds OLD move out again.

    \b
    Example:
      vaultsync hot unpin "peanut allergy"
    """
    done = options.open_vault().hot.unpin(" ".join(old), audience=audience)
    _print_change(done, "Unpinned", "Was not pinned:", as_json)


@hot.command()
@click.option("--dry-run", is_flag=True, help="Only say what would move.")
@options.audience_option
@options.json_option
def tidy(dry_run: bool, audience: str, as_json: bool) -> None:
    """From 67% of the cap, move stable entries to the living files, in one commit.

    \b
    Example:
      vaultsync hot tidy --dry-run
    """
    memory = options.open_vault().hot
    moves = memory.tidy(dry_run=dry_run, audience=audience)
    if as_json:
        print_json(moves)
    elif moves:
        _print_moves("Would move" if dry_run else "Moved", moves)
    else:
        found = memory.show(audience)
        say(f"Nothing to move: hot memory is {found.percent}% full. {_why_nothing(found)}")


def _why_nothing(found: "HotUsage") -> str:
    if found.size < found.mark:
        return f"Entries move out from {found.mark:,} characters."
    return "Its entries are pinned, recent, uncommitted or otherwise kept in place."


def _print_fullness(found: "HotUsage") -> None:
    sizes = f"{found.percent}% full, {found.size:,} of {found.cap:,} characters"
    click.echo(styled(f"Hot memory: {sizes}", bold=True))
    for file in found.files:
        counts = f"{counting(file.size, 'character')}, {counting(file.entries, 'entry', 'entries')}"
        click.echo(styled(f"\n{file.path}: {counts}", bold=True))
        for entry in (it for it in found.entries if it.path == file.path):
            marks = [name for name in ("pinned", "standing") if getattr(entry, name)]
            first, *rest = entry.text.split("\n")
            say(f"{entry.line:5}  {first}" + f"  ({', '.join(marks)})" * bool(marks))
            for line in filter(str.strip, rest):
                say(f"{'':7}{line}")
    say()
    if not found.due:
        say(f"Nothing moves now. {_why_nothing(found)}")
    if found.next:
        _print_moves("The next tidy moves" if found.due else "First in line are", found.next)


def _print_moves(verb: str, moves: "list[Move]") -> None:
    from vaultsync.memory.hot.hot_entries import quote_entry

    say(f"{verb} {counting(len(moves), 'entry', 'entries')}:")
    for move in moves:
        say(f"  {quote_entry(move.path, move.line, move.text)} -> {move.to} ({move.reason})")


def _print_change(done: "HotChange", verb: str, unchanged: str, as_json: bool) -> None:
    from vaultsync.memory.hot.hot_entries import quote_entry

    if as_json:
        print_json(done)
    else:
        if done.moved:
            _print_moves("To make room, moved", done.moved)
        say(f"{verb if done.changed else unchanged} {quote_entry(done.path, done.line, done.text)}")
    if done.held:
        say(f"Saved, but not committed yet: {done.held}", err=True)
