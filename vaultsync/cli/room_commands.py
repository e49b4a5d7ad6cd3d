"""Commands for rooms: the conversations between which news is carried."""

import sys
from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import print_errors, report, report_text, say, wants_json
from vaultsync.cli.shell_completion import room_names
from vaultsync.cli.vault_access import open_vault, request_id, through_agent

if TYPE_CHECKING:
    from vaultsync.rooms.posts import Posted

_room_argument = click.argument("name", metavar="ROOM", shell_complete=room_names)


@click.group()
@example(
    'vaultsync room post kitchen "[blocked] The supplier needs the deposit" --speaker assistant',
    "vaultsync room catchup hub",
)
def room() -> None:
    """Carry news between conversations. A room is made on first use, with the call's audience."""


@room.command(cls=TakesText)
@_room_argument
@click.argument("text", nargs=-1, required=True)
@click.option("--speaker", default="me", metavar="NAME", help="If it is not the person's message.")
@click.option("--id", metavar="ID", help="The chat's own id for it. A repeat then counts once.")
@options.audience_and_json
@example(
    'vaultsync room post kitchen "I paid the deposit"',
    'vaultsync room post kitchen "[decision] Which tiles? slate | oak" --speaker assistant',
)
def post(name: str, text: tuple[str, ...], id: str | None, **keywords: Any) -> None:
    """Take a message. A TEXT of - is read from standard input.

    The message stays on this device. [blocked] and [decision] in it wake the hub, and [done] closes
    the room's run and wakes the room that asked. If the person says that they did a task, it is
    closed.
    """
    result = through_agent().rooms.post(name, read_text(text), id=id or request_id(), **keywords)
    report(result, _print_post)
    for room in dict.fromkeys(result.unsent):
        say(f"{room} is not woken yet. It will be tried again; `status` says why.", err=True)


def _print_post(post: "Posted") -> None:
    say(f"Posted in {post.room}{''.join(f', marked {marker}' for marker in post.markers)}.")
    for task in post.closed:
        say(f"{'Closed' if task.state == 'done' else 'Handed back'} {task.id}: {task.title}")
    for task in post.suggested:
        say(f"Not closed, but may be meant: {task.id}: {task.title}")
    for decision in post.decisions:
        say(f"Opened decision {decision.uid}: {decision.title}")
    for run in post.runs:
        say(f"Closed run {run.uid}: {run.title}")
    for room in dict.fromkeys(post.woken):
        say(f"Woke {room}.")


@room.command()
@_room_argument
@click.option("--peek", is_flag=True, help="Only look: the same news comes again next time.")
@options.audience_and_json
@example("vaultsync room catchup kitchen")
def catchup(name: str, **keywords: Any) -> None:
    """Print what changed in linked rooms and tasks since ROOM last caught up, or nothing."""
    result = through_agent().rooms.catchup(name, request=request_id(), **keywords)
    report_text(result, result.text)


@room.command()
@_room_argument
@options.audience_and_json
@example("vaultsync room add family --audience shared")
def add(name: str, audience: str) -> None:
    """Make a room with that audience."""
    room = open_vault().rooms.add(name, audience=audience)
    report_text(room, f"{room.name}: {room.audience} ({room.path})")


@room.command("set")
@_room_argument
@click.argument("to", type=click.Choice(["owner", "shared"]))
@options.audience_and_json
@example("vaultsync room set garden shared")
def set_room(name: str, to: str, audience: str) -> None:
    """Change who listens in a room. What was said there in private stays private."""
    room = open_vault().rooms.set(name, to, audience=audience)
    report_text(room, f"{room.name}: {room.audience} ({room.path})")


@room.command("list")
@options.audience_and_json
@example("vaultsync room list")
def list_rooms(audience: str) -> None:
    """List the rooms."""
    rooms = open_vault().rooms.list(audience=audience)
    lines = (
        f"{room.name}: {'unclear' if room.is_unclear else room.audience}{', the hub' * room.is_hub}"
        for room in rooms
    )
    report_text(rooms, "\n".join(lines) or "There is no room yet. `vaultsync room post` makes one.")


@room.command()
@options.json
@example("vaultsync room flush")
def flush() -> None:
    """Send the wake-ups that wait in the outbox, now. Exits 1 if any still waits."""
    result = open_vault().rooms.flush()
    woken = "\n".join(f"Woke {room}." for room in result.sent)
    report_text(result, woken if woken or result.unsent else "No wake-up is waiting.")
    if result.unsent:
        print_errors(() if wants_json() else result.unsent)
        sys.exit(1)
