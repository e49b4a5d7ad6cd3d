import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, say

if TYPE_CHECKING:
    from vaultsync.install.host_files import Setup
    from vaultsync.vault import Vault

uninstall_option = click.option("--uninstall", is_flag=True, help="Take out what this put in.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
keep_option = click.option(
    "--keep/--no-keep",
    default=None,
    help="Start to keep conversations, if this vault does not. Default: ask, in a terminal.",
)
_OFFER = (
    "This vault does not keep conversations. Keep your exchanges from now on, as private notes "
    "that are committed and synced?"
)
_DONE = {"create": "Created", "edit": "Edited", "remove": "Removed"}


def print_setup(done: "Setup", as_json: bool) -> None:
    if as_json:
        print_json(done)
        return
    for change in done.changes:
        say(f"{f'Would {change.action}' if done.dry_run else _DONE[change.action]} {change.path}")
        for line in change.diff.split("\n")[2:]:
            say(f"  {line}")
    if not done.changes:
        say("Nothing to change.")
    for line in (*(done.advice if done.changes else ()), *done.notices):
        say(line)


def _is_wanted(vault: "Vault", keep: bool | None, may_ask: bool) -> bool:
    has_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    if keep is None and may_ask and has_terminal and not vault.settings.episodes.keep:
        return click.confirm(_OFFER)
    return bool(keep)


@click.group()
def install() -> None:
    """Set this vault up in another program.

    \b
    Example:
      vaultsync install claude --dry-run
    """


@install.command()
@click.option(
    "--project",
    metavar="FOLDER",
    type=click.Path(path_type=Path, readable=False),
    help="Only for Claude Code in that folder. Default: for all of this user's sessions.",
)
@click.option("--room", metavar="ROOM", help="The room that its conversations are in.")
@options.audience_option
@keep_option
@uninstall_option
@dry_run_option
@options.json_option
def claude(
    project: Path | None,
    room: str | None,
    audience: str,
    keep: bool | None,
    uninstall: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Give Claude Code this memory: hooks, the MCP server and a skill.

    \b
    Example:
      vaultsync install claude --project ~/code/atlas --room atlas
    """
    vault = options.open_vault()
    keep = _is_wanted(vault, keep, may_ask=not (uninstall or dry_run or as_json))
    done = vault.install_claude(
        project=project,
        room=room,
        audience=audience,
        uninstall=uninstall,
        dry_run=dry_run,
        keep=keep,
    )
    print_setup(done, as_json)


@install.command()
@click.option(
    "--home",
    metavar="FOLDER",
    type=click.Path(path_type=Path, readable=False),
    help="The folder of Hermes or of one profile. Default: the one that `hermes` would use.",
)
@click.option(
    "--private-skills", is_flag=True, help="Offer private skills too. Every chat can read them."
)
@keep_option
@uninstall_option
@dry_run_option
@options.json_option
def hermes(
    home: Path | None,
    private_skills: bool,
    keep: bool | None,
    uninstall: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Make this vault Hermes's memory provider, and offer it the vault's skills.

    It takes the place of any other provider, until --uninstall. Run it again after an upgrade.

    \b
    Example:
      vaultsync install hermes --dry-run
    """
    vault = options.open_vault()
    keep = _is_wanted(vault, keep, may_ask=not (uninstall or dry_run or as_json))
    done = vault.install_hermes(
        home=home, private_skills=private_skills, uninstall=uninstall, dry_run=dry_run, keep=keep
    )
    print_setup(done, as_json)


@install.command()
@click.option("--room", metavar="ROOM", help="The room of the MCP server's tools.")
@click.option(
    "--audience",
    type=click.Choice(["owner", "shared"]),
    default="shared",
    show_default=True,
    help="Who the MCP server is for. The plugin finds the audience of each chat itself.",
)
@keep_option
@uninstall_option
@dry_run_option
@options.json_option
def openclaw(
    room: str | None,
    audience: str,
    keep: bool | None,
    uninstall: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Give OpenClaw this memory: a plugin, the MCP server and a skill.

    \b
    Example:
      vaultsync -C ~/.openclaw/workspace install openclaw
    """
    vault = options.open_vault()
    keep = _is_wanted(vault, keep, may_ask=not (uninstall or dry_run or as_json))
    done = vault.install_openclaw(
        room=room, audience=audience, uninstall=uninstall, dry_run=dry_run, keep=keep
    )
    print_setup(done, as_json)


@install.command()
@click.option("--bot", is_flag=True, help="Start the Telegram bot too.")
@click.option("--app", is_flag=True, help="Start the web app too.")
@click.option("--uninstall", is_flag=True, help="Stop and remove this vault's units.")
@click.option("--dry-run", is_flag=True, help="Print the units, and change nothing.")
@options.json_option
def systemd(bot: bool, app: bool, uninstall: bool, dry_run: bool, as_json: bool) -> None:
    """Write and start user units for the agent and for each job in the schedule.

    Run it again after you change the schedule, or upgrade. Do it on one device only: the one with
    the timers is the one that sends.

    \b
    Example:
      vaultsync install systemd --bot
    """
    vault = options.open_vault()
    done = vault.install_systemd(bot=bot, app=app, uninstall=uninstall, dry_run=dry_run)
    if as_json:
        print_json(done)
        return
    for unit, text in done.units.items():
        if dry_run:
            say(f"### {done.folder / unit}\n{text}")
        elif unit in done.written:
            say(f"Wrote {done.folder / unit}")
    for unit in done.removed:
        say(f"{'Would remove' if dry_run else 'Removed'} {done.folder / unit}")
    for command in done.commands if dry_run else ():
        say(f"Would run: {command}")
    if not done.commands:
        say("This vault has no units.")
    elif done.units and not dry_run:
        say("The agent and the timers are started. `vaultsync status` shows each job.")
    for line in done.advice:
        say(line)
