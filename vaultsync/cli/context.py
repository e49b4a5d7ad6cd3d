import secrets

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, say
from vaultsync.cli.reader import open_reader


@click.command(cls=options.TakesText)
@click.argument("message", nargs=-1)
@options.profile_option
@click.option("--characters", type=int, metavar="N", help="The default profile's budget.")
@options.conversation_option
@options.speaking_room_option
@options.audience_option
@options.json_option
def context(
    message: tuple[str, ...],
    profile: str,
    characters: int | None,
    conversation: str | None,
    room: str | None,
    audience: str,
    as_json: bool,
) -> None:
    """Print all that an assistant should have before it for MESSAGE, within a budget.

    That is hot memory, facts, recall, entities and the conversation so far, and with --room that
    room's catch-up.

    \b
    Example:
      vaultsync context "book dinner with Maya" --profile edge
    """
    if characters is not None and profile != "default":
        raise click.UsageError("--characters goes only with the default profile.")
    found = open_reader().context(
        options.given_text(message),
        audience,
        conversation=conversation,
        room=room,
        request=secrets.token_hex(8),
        profile=profile,
        characters=characters,
    )
    if as_json:
        print_json(found)
    elif found.text:
        say(found.text)
