import click

from vaultsync.assistants.hook_runner import run_hook


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="HOST [OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def hook(ctx: click.Context, arguments: tuple[str, ...]) -> None:
    """Answer one event of an assistant, given as JSON on standard input.

    HOST is claude, hermes or openclaw; `vaultsync install` sets it up to call this. It always
    exits 0, and its failures show in `status`.

    \b
    --deadline SECONDS       Give up after this long, in place of each event's own time.
    --room ROOM              For claude: the room. Default: claude.
    --audience owner|shared  For claude: who reads along. Default: owner.
    --scope user             For claude: do nothing in a project that has its own hook.

    \b
    Example:
      echo '{"hook_event_name": "SessionStart", "session_id": "1"}' | vaultsync hook claude
    """
    run_hook(ctx.obj, arguments)
