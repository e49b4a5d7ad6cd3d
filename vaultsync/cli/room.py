import secrets

import click

from vaultsync.cli import options
from vaultsync.cli.completion import room_names
from vaultsync.cli.output import print_json, say
from vaultsync.cli.reader import open_reader


@click.group()
def room() -> None:
    """Carry news between conversations. A room is made on first use, with the call's audience.

    \b
    Example:
      vaultsync room post kitchen "[blocked] The supplier needs the deposit" --speaker assistant
      vaultsync room catchup hub
    """


@room.command(cls=options.TakesText)
@click.argument("name", metavar="ROOM", shell_complete=room_names)
@click.argument("text", nargs=-1, required=True)
@click.option("--speaker", default="me", metavar="NAME", help="If it is not the person's message.")
@click.option("--id", metavar="ID", help="The chat's own id for it. A repeat then counts once.")
@options.audience_option
@options.json_option
def post(
    name: str, text: tuple[str, ...], speaker: str, id: str | None, audience: str, as_json: bool
) -> None:
    """Take a message. A TEXT of - is read from standard input.

    The message stays on this device. [blocked] and [decision] in it wake the hub, and [done] closes
    the room's run and wakes the room that asked. If the person says that they did a task, it is
    closed.

    \b
    Example:
      vaultsync room post kitchen "I paid the deposit"
      vaultsync room post kitchen "[decision] Which tiles? slate | oak" --speaker assistant
    """
    posted = open_reader().rooms.post(
        name,
        options.given_text(text),
        speaker=speaker,
        id=id or secrets.token_hex(8),
        audience=audience,
    )
    if as_json:
        print_json(posted)
    else:
        say(f"Posted in {posted.room}{''.join(f', marked {it}' for it in posted.markers)}.")
        for task in posted.closed:
            say(f"{'Closed' if task.state == 'done' else 'Handed back'} {task.id}: {task.title}")
        for task in posted.suggested:
            say(f"Not closed, but may be meant: {task.id}: {task.title}")
        for decision in posted.decisions:
            say(f"Opened decision {decision.uid}: {decision.title}")
        for run in posted.runs:
            say(f"Closed run {run.uid}: {run.title}")
        for woken in dict.fromkeys(posted.woken):
            say(f"Woke {woken}.")
    for waiting in dict.fromkeys(posted.unsent):
        say(f"{waiting} is not woken yet. It will be tried again; `status` says why.", err=True)
    if posted.held:
        say(f"Saved, but not committed yet: {posted.held}", err=True)


@room.command()
@click.argument("name", metavar="ROOM", shell_complete=room_names)
@click.option("--peek", is_flag=True, help="Only look: the same news comes again next time.")
@options.audience_option
@options.json_option
def catchup(name: str, peek: bool, audience: str, as_json: bool) -> None:
    """Print what changed in linked rooms and tasks since ROOM last caught up, or nothing.

    \b
    Example:
      vaultsync room catchup kitchen
    """
    request = secrets.token_hex(8)
    found = open_reader().rooms.catchup(name, peek=peek, request=request, audience=audience)
    if as_json:
        print_json(found)
    elif found.text:
        say(found.text)


@room.command()
@click.argument("name", metavar="ROOM", shell_complete=room_names)
@options.audience_option
@options.json_option
def add(name: str, audience: str, as_json: bool) -> None:
    """Make a room with that audience.

    \b
    Example:
      vaultsync room add family --audience shared
    """
    added = options.open_vault().rooms.add(name, audience=audience)
    print_json(added) if as_json else say(f"{added.name}: {added.audience} ({added.path})")


@room.command("set")
@click.argument("name", metavar="ROOM", shell_complete=room_names)
@click.argument("to", type=click.Choice(["owner", "shared"]))
@options.audience_option
@options.json_option
def set_room(name: str, to: str, audience: str, as_json: bool) -> None:
    """Change who listens in a room. What was said there in private stays private.

    \b
    Example:
      vaultsync room set garden shared
    """
    changed = options.open_vault().rooms.set(name, to, audience=audience)
    print_json(changed) if as_json else say(f"{changed.name}: {changed.audience} ({changed.path})")


@room.command("list")
@options.audience_option
@options.json_option
def list_rooms(audience: str, as_json: bool) -> None:
    """List the rooms.

    \b
    Example:
      vaultsync room list
    """
    rooms = options.open_vault().rooms.list(audience=audience)
    if as_json:
        print_json(rooms)
        return
    for it in rooms:
        say(f"{it.name}: {'unclear' if it.is_unclear else it.audience}{', the hub' * it.is_hub}")
    if not rooms:
        say("There is no room yet. `vaultsync room post` makes one.")


@room.command()
@options.json_option
def flush(as_json: bool) -> None:
    """Send the wake-ups that wait in the outbox, now. Exits 1 if any still waits.

    \b
    Example:
      vaultsync room flush
    """
    done = options.open_vault().rooms.flush()
    if as_json:
        print_json(done)
    else:
        for name in done.sent:
            say(f"Woke {name}.")
        for problem in done.unsent:
            say(str(problem), err=True)
        if not (done.sent or done.unsent):
            say("No wake-up is waiting.")
    if done.unsent:
        raise click.exceptions.Exit(1)
