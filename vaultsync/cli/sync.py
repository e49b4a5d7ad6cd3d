import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, say


@click.command()
@click.option(
    "--allow-deletions", is_flag=True, help="Go on even if most of the vault would be deleted."
)
@options.json_option
def sync(allow_deletions: bool, as_json: bool) -> None:
    """Commit your edits, then fetch, merge and push.

    With no git remote it just commits. Exits 1 if something failed or was held back.

    \b
    Example:
      vaultsync sync
    """
    done = options.open_vault().sync(allow_deletions=allow_deletions)
    if as_json:
        print_json(done)
    else:
        if done.committed:
            say(f"Committed {counting(len(done.committed), 'file')}.")
        if done.received:
            say(f"Received {counting(len(done.received), 'file')}.")
        if done.pushed:
            say(f"Pushed to {done.remote}.")
        if done.ok and not done.remote:
            say("Everything is committed. There is no git remote to sync with.")
        elif done.ok and not done.pushed:
            say(f"Up to date with {done.remote}.")
        for problem in done.problems:
            say(f"{problem.level}: {problem}", err=True)
    if not done.ok:
        raise SystemExit(1)
