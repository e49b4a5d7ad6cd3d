import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, say
from vaultsync.cli.reader import open_reader


@click.command(cls=options.TakesText)
@click.argument("question", nargs=-1, required=True)
@options.profile_option
@options.conversation_option
@options.speaking_room_option
@options.audience_option
@options.json_option
def ask(
    question: tuple[str, ...],
    profile: str,
    conversation: str | None,
    room: str | None,
    audience: str,
    as_json: bool,
) -> None:
    """Answer QUESTION from the vault, with sources.

    With no language model set up, the answer is the supporting lines.

    \b
    Example:
      vaultsync ask "who repaired the boiler?"
    """
    text = options.given_text(question)
    found = open_reader().ask(text, audience, conversation=conversation, room=room, profile=profile)
    if as_json:
        print_json(found)
        return
    say(found.text)
    for number, source in enumerate(found.sources if found.by == "model" else (), 1):
        say(f"[{number}] {source.text} ({source.tag})")
    if found.notice:
        say(found.notice, err=True)
