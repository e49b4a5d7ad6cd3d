"""Commands for hot memory."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import report, report_text, say, styled, wants_json
from vaultsync.cli.vault_access import open_vault
from vaultsync.language.wording import count_of

if TYPE_CHECKING:
    from vaultsync.memory.hot.api import HotChange, HotUsage
    from vaultsync.memory.hot.eviction_plan import Move


@click.group(invoke_without_command=True)
@options.audience_and_json
@click.pass_context
@example("vaultsync hot", 'vaultsync hot add "Never use emoji" --pin')
def hot(ctx: click.Context, audience: str) -> None:
    """Show and edit hot memory: MEMORY.md, USER.md, NOW.md and the portrait.

    With no command: how full it is, its entries, and what would move out next. OLD is a piece of
    text that only one entry has, or an entry's place, such as MEMORY.md:7.
    """
    if ctx.invoked_subcommand:
        # `hot --audience shared add` must not write as the owner.
        ctx.default_map = {ctx.invoked_subcommand: {"audience": audience}}
    else:
        report(open_vault().hot.show(audience), _print_usage)


@hot.command(cls=TakesText)
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--to",
    type=click.Choice(["memory", "user", "now", "portrait"]),
    default="memory",
    show_default=True,
    help="The file.",
)
@click.option("--pin", is_flag=True, help="Never move it out.")
@options.scope
@options.audience_and_json
@example('vaultsync hot add --to now "Moving house this week"')
def add(text: tuple[str, ...], to: str, **keywords: Any) -> None:
    """Add a dated line, making room first if need be."""
    _report_change(open_vault().hot.add(read_text(text), to, **keywords), "Saved to", "Already in")


@hot.command(cls=TakesText)
@click.argument("old")
@click.argument("new")
@options.audience_and_json
@example('vaultsync hot replace "Dr. Roe" "The dentist is Dr. Lin"')
def replace(old: str, new: str, audience: str) -> None:
    """Rewrite the sentence that holds OLD as NEW. The rest of its entry, its pin and privacy stay.

    Give a place, such as MEMORY.md:3, to rewrite the whole entry. In a table or a code block, only
    OLD itself is replaced.
    """
    change = open_vault().hot.replace(old, read_text((new,)), audience=audience)
    _report_change(change, "Replaced", "Already in")


def _add_change(verb: str, about: str, sample: str, outcomes: tuple[str, str]) -> None:
    help = options.help_text(about, f'vaultsync hot {verb} "{sample}"')

    @hot.command(verb, cls=TakesText, help=help)
    @click.argument("old", nargs=-1, required=True)
    @options.audience_and_json
    def change(old: tuple[str, ...], audience: str) -> None:
        result = getattr(open_vault().hot, verb)(" ".join(old), audience=audience)
        _report_change(result, *outcomes)


_add_change(
    "remove",
    "Remove the sentence that holds OLD. git's history keeps it.\n\nAn entry that says nothing "
    "else goes with its children, as does one that is named by its place.",
    sample="moving house",
    outcomes=("Removed", "Not in"),
)
_add_change(
    "pin",
    "Keep the entry that holds OLD in hot memory for good.",
    sample="peanut allergy",
    outcomes=("Pinned", "Already pinned:"),
)
_add_change(
    "unpin",
    "Let the entry that holds OLD move out again.",
    sample="peanut allergy",
    outcomes=("Unpinned", "Was not pinned:"),
)


@hot.command(cls=TakesText)
@click.argument("old")
@click.argument("where", nargs=-1, required=True)
@options.audience_and_json
@example(
    'vaultsync hot scope "use pnpm" project atlas', 'vaultsync hot scope "no emoji" everywhere'
)
def scope(old: str, where: tuple[str, ...], audience: str) -> None:
    """Say where the entry that holds OLD is given: everywhere, chats, or project NAME."""
    change = open_vault().hot.scope(old, " ".join(where), audience=audience)
    _report_change(change, "Changed the scope of", "Has that scope already:")


@hot.command()
@click.option("--dry-run", is_flag=True, help="Only say what would move.")
@options.audience_and_json
@example("vaultsync hot tidy --dry-run")
def tidy(dry_run: bool, audience: str) -> None:
    """From 67% of the cap, move stable entries to the living files, in one commit."""
    memory = open_vault().hot
    moves = memory.tidy(dry_run=dry_run, audience=audience)
    if moves:
        report(moves, partial(_print_moves, "Would move" if dry_run else "Moved"))
    else:
        usage = memory.show(audience)
        why = _why_nothing_moves(usage)
        report_text(moves, f"Nothing to move: hot memory is {usage.percent}% full. {why}")


def _why_nothing_moves(usage: "HotUsage") -> str:
    if usage.size < usage.mark:
        return f"Entries move out from {usage.mark:,} characters."
    return "Its entries are pinned, recent, uncommitted or otherwise kept in place."


def _print_usage(usage: "HotUsage") -> None:
    sizes = f"{usage.percent}% full, {usage.size:,} of {usage.cap:,} characters"
    click.echo(styled(f"Hot memory: {sizes}", bold=True))
    for file in usage.files:
        counts = f"{count_of(file.size, 'character')}, {count_of(file.entries, 'entry', 'entries')}"
        click.echo(styled(f"\n{file.path}: {counts}", bold=True))
        for entry in (entry for entry in usage.entries if entry.path == file.path):
            marks = [name for name in ("pinned", "standing") if getattr(entry, name)]
            first, *rest = entry.text.split("\n")
            say(f"{entry.line:5}  {first}" + f"  ({', '.join(marks)})" * bool(marks))
            for line in filter(str.strip, rest):
                say(f"{'':7}{line}")
    if usage.portrait:
        count = count_of(len(usage.portrait), "line")
        click.echo(styled(f"\n{usage.portrait[0].path}: {count}", bold=True))
    for entry in usage.portrait:
        say(f"{entry.line:5}  {entry.text}  ({entry.scope}{', pinned' * entry.pinned})")
    say()
    if not usage.due:
        say(f"Nothing moves now. {_why_nothing_moves(usage)}")
    if usage.next:
        _print_moves("The next tidy moves" if usage.due else "First in line are", usage.next)


def _print_moves(verb: str, moves: "list[Move]") -> None:
    say(f"{verb} {count_of(len(moves), 'entry', 'entries')}:")
    for move in moves:
        say(f"  {_quote(move)} -> {move.to} ({move.reason})")


def _report_change(change: "HotChange", if_changed: str, if_unchanged: str) -> None:
    if change.moved and not wants_json():
        _print_moves("To make room, moved", change.moved)
    report_text(change, f"{if_changed if change.changed else if_unchanged} {_quote(change)}")


def _quote(entry: "Move | HotChange") -> str:
    from vaultsync.memory.hot.hot_entries import quote_entry

    return quote_entry(entry.path, entry.line, entry.text)
