from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.completion import task_ids
from vaultsync.cli.output import print_json, printable, say, styled
from vaultsync.notes.task_states import STATES

if TYPE_CHECKING:
    from vaultsync.work.tasks.api import DidIt, SavedTask
    from vaultsync.work.tasks.task import Task

_STATE = click.Choice(STATES, case_sensitive=False)
_ROOM = click.option("--room", help="The room that this comes from. It sets the audience too.")
_DETAILS = (
    click.option("--owner", help="me, assistant or a room's name. A new task is for me."),
    click.option("--next", "next", metavar="STEP", help="The next step."),
    click.option("--node", help="Its area or project."),
    click.option("--due", metavar="DAY", help='Such as 2026-01-31, "Friday" or "in 2 weeks".'),
    click.option("--priority", metavar="[high|normal|low]"),
    click.option("--action", help="Exactly what the person must do, while it waits on them."),
    click.option("--needs", help="What the person needs for that."),
    click.option("--private/--not-private", default=None, help="Keep it from shared rooms."),
    _ROOM,
    options.audience_option,
    options.json_option,
)


def _with_details(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_DETAILS):
        command = option(command)
    return command


@click.group()
def task() -> None:
    """Add, list, show and change tasks.

    \b
    Example:
      vaultsync task add "Pay the water bill" --due Friday
    """


@task.command(cls=options.TakesText)
@click.argument("title", nargs=-1, required=True)
@click.option("--state", type=_STATE, help="Default: open.")
@_with_details
def add(title: tuple[str, ...], as_json: bool, **details: Any) -> None:
    """Add a task under the next number.

    \b
    Example:
      vaultsync task add "Renew the lease" --owner assistant --node Home --due "31 March"
    """
    _print_saved(options.open_vault().tasks.add(options.given_text(title), **details), as_json)


@task.command(name="list")
@click.option("--state", type=_STATE, multiple=True, help="Default: all but archived.")
@click.option("--all", "archived", is_flag=True, help="Archived tasks too.")
@click.option("--owner", help="me, assistant or a room's name.")
@click.option("--for-me", is_flag=True, help="Those that wait on the person.")
@click.option("--node", help="Those of this area or project.")
@click.option("--due", metavar="DAY", help="Those not done that are due by this day.")
@click.option("--priority", metavar="[high|normal|low]")
@click.option("--room", help="Those that this room owns or asked for, as it may see them.")
@options.audience_option
@options.json_option
def list_(as_json: bool, **filters: Any) -> None:
    """List tasks by number.

    \b
    Example:
      vaultsync task list --owner me --due "this week"
    """
    tasks = options.open_vault().tasks.list(**filters)
    if as_json:
        print_json(tasks)
        return
    for found in tasks:
        _print(found)
    if not tasks:
        say("There are no such tasks. Add one with `vaultsync task add`.", err=True)


@task.command()
@click.argument("id", shell_complete=task_ids)
@_ROOM
@options.audience_option
@options.json_option
def show(id: str, room: str | None, audience: str, as_json: bool) -> None:
    """Show a task with its log. ID is like T-7 or 7, or is the task's uid.

    \b
    Example:
      vaultsync task show T-7
    """
    found = options.open_vault().tasks.show(id, room=room, audience=audience)
    if as_json:
        print_json(found)
        return
    _print(found)
    for key in ("next", "node", "room", "uid", "path"):
        if value := getattr(found, key):
            say(f"  {key}: {value}")
    for line in found.log:
        say(f"  - {line}")


@task.command(name="set")
@click.argument("id", shell_complete=task_ids)
@click.option("--state", type=_STATE)
@click.option("--expect", type=_STATE, help="Change nothing unless it is in this state.")
@click.option("--title")
@_with_details
def set_(id: str, as_json: bool, **details: Any) -> None:
    """Change a task. A value of "" is taken out.

    If it is not in the state to --expect, or without that is in --state already, nothing changes:
    the exit code is 1, and --json prints the task as it stands.

    \b
    Example:
      vaultsync task set T-7 --state waiting --expect doing --action "Sign page 2" --needs "A pen"
    """
    from vaultsync.work.tasks.task import StateError

    if all(
        value is None for k, value in details.items() if k not in ("expect", "room", "audience")
    ):
        raise click.UsageError("Give --state, or another value to set.")
    try:
        _print_saved(options.open_vault().tasks.set(id, **details), as_json)
    except StateError as error:
        if as_json:
            print_json(error.task)
        raise


@task.command(cls=options.TakesText)
@click.argument("sentence", nargs=-1, required=True)
@_ROOM
@options.audience_option
@options.json_option
def did(sentence: tuple[str, ...], room: str | None, audience: str, as_json: bool) -> None:
    """Close, or hand back, the one task that the person clearly says they did.

    \b
    Example:
      vaultsync task did "I paid the water bill"
    """
    text = options.given_text(sentence)
    result = options.open_vault().tasks.did(text, room=room, audience=audience)
    if as_json:
        print_json(result)
        return
    print_did(result)
    if not result.closed:
        say("No task was closed.")


def print_did(result: "DidIt") -> None:
    for found in result.closed:
        _print(found, "Closed " if found.state == "done" else "Handed back ")
        _print_held(found)
    for found in result.suggested:
        _print(found, "Perhaps ")


def _print_saved(saved: "SavedTask", as_json: bool) -> None:
    if as_json:
        print_json(saved)
    else:
        _print(saved)
    if saved.state == "waiting" and not saved.action:
        say("With no --action, it does not wait on the person.", err=True)
    _print_held(saved)


def _print_held(saved: "Task") -> None:
    if held := getattr(saved, "held", None):
        say(f"Saved, but not committed yet: {held.message} {held.remedy}", err=True)


def _print(found: "Task", lead: str = "") -> None:
    details = [
        found.owner,
        found.due and f"due {found.due}",
        found.priority and f"{found.priority} priority",
        found.private and "private",
    ]
    told = styled(f"({', '.join(str(it) for it in details if it)})", dim=True)
    id = styled(found.id, colour="cyan")
    click.echo(f"{lead}{id}  {found.state:<8} {printable(found.title)} {told}")
    for key, value in (("action", found.action), ("needs", found.needs)):
        if value:
            say(f"  {key}: {value}")
