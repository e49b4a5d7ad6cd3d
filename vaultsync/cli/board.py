"""What the commands `node`, `worker`, `draft` and `decision` share."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, printable, say, styled

if TYPE_CHECKING:
    from vaultsync.work.items import Item

_T = TypeVar("_T")
_Command = Callable[..., None]

node_option = click.option("--node", help="Its area or project.")
private_option = click.option("--private", is_flag=True, help="Keep it from shared rooms.")


def common(command: _Command) -> _Command:
    room = click.option("--room", help="The room that this comes from. It sets the audience too.")
    return room(options.audience_option(options.json_option(command)))


def filters(*states: str) -> Callable[[_Command], _Command]:
    """The command is given `state` and `node`, besides the common options."""
    choice = click.Choice([*states, "all"], case_sensitive=False)
    state = click.option("--state", type=choice, help=f"Default: {states[0]}.")
    node = click.option("--node", help="Those of this area or project, and of what is below it.")
    return lambda command: state(node(common(command)))


def report(found: _T, as_json: bool, show: Callable[[_T], None]) -> None:
    (print_json if as_json else show)(found)
    if held := getattr(found, "held", None):
        say(f"Saved, but not committed yet: {held.message} {held.remedy}", err=True)


def report_all(found: Sequence[_T], as_json: bool, show: Callable[[_T], None], none: str) -> None:
    if as_json:
        print_json(found)
        return
    for one in found:
        show(one)
    if not found:
        say(none, err=True)


def print_item(item: "Item", *details: str | None, state: str = "") -> None:
    from vaultsync.notes.inert import display_text
    from vaultsync.notes.links import name_of

    room, node = item.room and f"room {item.room}", item.node and name_of(item.node)
    said = ", ".join(filter(None, (*details, room, node, "private" * item.private)))
    aside = f" {styled(f'({said})', dim=True)}" if said else ""
    head = f"{styled(item.uid, colour='cyan')}  {state or item.state:9}"
    click.echo(f"{head} {printable(display_text(item.title))}{aside}")
