import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, say


@click.group()
def install() -> None:
    """Set this vault up in another program.

    \b
    Example:
      vaultsync install systemd --dry-run
    """


@install.command()
@click.option("--bot", is_flag=True, help="Start the Telegram bot too.")
@click.option("--uninstall", is_flag=True, help="Stop and remove this vault's units.")
@click.option("--dry-run", is_flag=True, help="Print the units, and change nothing.")
@options.json_option
def systemd(bot: bool, uninstall: bool, dry_run: bool, as_json: bool) -> None:
    """Write and start user units for the agent and for each job in the schedule.

    Run it again after you change the schedule, or upgrade. Do it on one device only: the one with
    the timers is the one that sends.

    \b
    Example:
      vaultsync install systemd --bot
    """
    done = options.open_vault().install_systemd(bot=bot, uninstall=uninstall, dry_run=dry_run)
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
