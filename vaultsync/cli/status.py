from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, printable, say, styled

if TYPE_CHECKING:
    from vaultsync.health.status import Status


@click.command()
@options.audience_option
@options.json_option
def status(audience: str, as_json: bool) -> None:
    """Say what is wrong and how to mend it.

    Exits 1 if something is being left out or left undone. Warnings alone exit 0.

    \b
    Example:
      vaultsync status
    """
    found = options.open_vault().status(audience)
    if as_json:
        print_json(found)
    else:
        say(f"Vault: {found.root}")
        if found.search:
            edits = counting(found.uncommitted, "note")
            say(f"Git: {found.branch or 'no branch'}, {edits} with uncommitted edits")
            print_contents(found)
            say(f"Agent: {f'running as process {found.agent}' if found.agent else 'not running'}")
        if found.episodes:
            say(found.episodes.summary)
        _print_jobs(found)
        print_problems(found)
        if not found.problems:
            say("All is well.")
    if not found.ok:
        raise SystemExit(1)


def print_contents(found: "Status") -> None:
    entries = counting(found.entries, "entry", "entries")
    entities = counting(found.entities, "entity", "entities")
    search = "by words and meaning" if found.search == "hybrid" else "by keywords only"
    say(f"Index: {counting(found.notes, 'note')}, {entries}, {entities}; search {search}")


def _print_jobs(found: "Status") -> None:
    if found.jobs:
        click.echo(styled(f"{'Job':<10}{'Last run':<18}{'Result':<9}{'Next':<11}Run by", dim=True))
    for job in found.jobs:
        last = f"{job.last_run:%Y-%m-%d %H:%M}" if job.last_run else "never"
        coming = f"{job.next_run:%a %H:%M}  {job.run_by}" if job.next_run else "off"
        say(f"{job.name:<10}{last:<18}{job.result or '':<9}{coming}")


def print_problems(found: "Status") -> None:
    for problem in found.problems:
        level = styled(problem.level, colour="red" if problem.level == "error" else "yellow")
        click.echo(f"{level}: {printable(str(problem))}")
