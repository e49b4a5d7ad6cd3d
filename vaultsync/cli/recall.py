import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, say
from vaultsync.cli.reader import open_reader


@click.command(cls=options.TakesText)
@click.argument("message", nargs=-1, required=True)
@options.conversation_option
@options.speaking_room_option
@options.audience_option
@options.json_option
def recall(
    message: tuple[str, ...],
    conversation: str | None,
    room: str | None,
    audience: str,
    as_json: bool,
) -> None:
    """Print what an assistant should know before it answers MESSAGE.

    Prints nothing when nothing is relevant. A MESSAGE of - is read from standard input.

    \b
    Example:
      vaultsync recall "is Maya back yet?"
    """
    found = open_reader().recall(
        options.given_text(message), audience, conversation=conversation, room=room
    )
    if as_json:
        print_json(found)
    elif found.text:
        say(found.text)
