import click

from vaultsync.cli import options
from vaultsync.cli.completion import job_names
from vaultsync.cli.output import print_json, say


@click.command()
@click.argument("job", shell_complete=job_names)
@click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
@click.option("--if-due", is_flag=True, help="Only if its time has come, as a timer or cron needs.")
@options.json_option
def run(job: str, dry_run: bool, if_due: bool, as_json: bool) -> None:
    """Run a job now. `install systemd` or `agent --jobs` runs each at its time.

    \b
    Jobs:
      tidy     Date the lines that were typed into earlier daily notes.
      promote  Count recalls, promote and expire facts, and move stable entries out of hot memory.
      digest   Write a line for each active room, and wake the hub if one needs it.
      mirror   Rewrite the task list, "For you", and the briefs that are asked for or due.
      collect  Fetch the feeds, and write the daily note.
      note     Write the daily note from the vault alone.
      briefing Send the day's tasks, events, weather and mail to Telegram.
      today    Write the roll-up of every area.
      brief    Post the day's brief in the hub, once a day.
      finance  Report each ticker's price and new headlines, in a note and on Telegram.
      checkin  Send each reminder whose time has come today, once.

    \b
    Example:
      vaultsync run promote --dry-run
    """
    done = options.open_vault().run(job, dry_run=dry_run, if_due=if_due)
    if as_json:
        print_json(done)
        return
    for change in done.changes:
        if change.path != "Telegram":
            say(f"{'would ' * dry_run}{change.action}: {change.what} ({change.path})")
        elif change.action == "show":
            say(change.what)
        elif change.action == "not repeat":
            say("Not sent: today's went out already. --dry-run shows how it reads now.")
        else:
            # Under a timer this goes to the system's journal, which is no place for the text.
            say("Sent to Telegram.")
    if not done.changes:
        say("Nothing to do." if done.ran else f"{job} is not due.")
