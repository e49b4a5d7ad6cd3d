import click

from vaultsync.cli import options
from vaultsync.cli.fact import print_kept
from vaultsync.cli.output import print_json, say
from vaultsync.cli.reader import open_reader
from vaultsync.cli.task import print_did


@click.command(cls=options.TakesText)
@click.argument("message", nargs=-1)
@click.option("--reply", default="", metavar="TEXT", help="The assistant's answer to it.")
@click.option("--speaker", default="owner", metavar="NAME", help="If not the owner's message.")
@options.conversation_option
@options.speaking_room_option
@click.option("--end", is_flag=True, help="The conversation is over: drop its window.")
@options.audience_option
@options.json_option
def observe(
    message: tuple[str, ...],
    reply: str,
    speaker: str,
    conversation: str | None,
    room: str | None,
    end: bool,
    audience: str,
    as_json: bool,
) -> None:
    """Learn at most three facts from what the owner said in MESSAGE.

    A task that the owner says they did is closed. Nothing is learned from the reply or
    from another speaker. A MESSAGE of - is read from standard input.

    \b
    Example:
      vaultsync observe "My dentist is now Dr. Lin" --reply "Noted." --conversation chat-7
    """
    if (end and not conversation) or not (message or end):
        raise click.UsageError("Give a MESSAGE, or --end with --conversation.")
    vault, text = open_reader(), options.given_text(message)
    seen = vault.observe(
        text, reply, conversation=conversation, room=room, speaker=speaker, audience=audience
    )
    if end and conversation:
        vault.end_conversation(conversation, audience)
    if as_json:
        print_json(seen)
        return
    for kept in seen.facts:
        print_kept(kept, as_json=False)
    for skipped in seen.skipped:
        say(f"Not kept: {skipped.text}. {skipped.reason}")
    print_did(seen.tasks)
    if seen.notice:
        say(seen.notice, err=True)
    if message and not (seen.facts or seen.skipped or seen.tasks.closed):
        say("Nothing to keep.")
