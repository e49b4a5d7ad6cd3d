"""Commands that keep a vault sound: its status, index, jobs, sync, conflicts and rules."""

import sys
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.options import example
from vaultsync.cli.output import (
    print_errors,
    printable,
    report,
    report_text,
    say,
    styled,
    wants_json,
)
from vaultsync.cli.shell_completion import job_names
from vaultsync.cli.vault_access import actor, open_vault, vault_root
from vaultsync.errors import Problem
from vaultsync.language.wording import count_of

if TYPE_CHECKING:
    from vaultsync.conflicts.file_conflicts import Conflict
    from vaultsync.health.overview import SyncState
    from vaultsync.health.status import Status
    from vaultsync.rules.change import Finding
    from vaultsync.session.job_result import JobChange
    from vaultsync.sync.cycle import Synced
    from vaultsync.sync.outgoing import OnSecrets
    from vaultsync.sync.rewritten_remote import OnRewrite


@click.command()
@options.audience_and_json
@example("vaultsync status")
def status(audience: str) -> None:
    """Say what is wrong and how to mend it.

    Exits 1 if something is being left out or left undone. Warnings alone exit 0.
    """
    result = open_vault().status(audience)
    report(result, _print_status)
    if not result.ok:
        sys.exit(1)


def _print_status(status: "Status") -> None:
    say(f"Vault: {status.root}")
    if status.search:
        edits = count_of(status.uncommitted, "note")
        say(f"Git: {status.branch or 'no branch'}, {edits} with uncommitted edits")
        if status.sync and status.sync.remote:
            say(f"Remote: {status.sync.remote}, {_sent_summary(status.sync)}")
        print_index_summary(status)
        say(f"Agent: {f'running as process {status.agent}' if status.agent else 'not running'}")
        if status.standby:
            say(f"Standby: process {status.standby} answers hooks; it does not commit or sync")
    if status.episodes:
        say(status.episodes.summary)
    if status.jobs:
        click.echo(styled(f"{'Job':<10}{'Last run':<18}{'Result':<9}{'Next':<11}Run by", dim=True))
    for job in status.jobs:
        last = f"{job.last_run:%Y-%m-%d %H:%M}" if job.last_run else "never"
        coming = f"{job.next_run:%a %H:%M}  {job.run_by}" if job.next_run else "off"
        say(f"{job.name:<10}{last:<18}{job.result or '':<9}{coming}")
    print_problems(status.problems)
    if not status.problems:
        say("All is well.")


def _sent_summary(state: "SyncState") -> str:
    if state.unsent is None:
        return "not yet sent"
    if state.unsent:
        return f"{count_of(state.unsent, 'commit')} to send"
    return "the last sync failed" if state.failed else "every commit is sent"


def print_index_summary(status: "Status") -> None:
    entries = count_of(status.entries, "entry", "entries")
    entities = count_of(status.entities, "entity", "entities")
    search = "by words and meaning" if status.search == "hybrid" else "by keywords only"
    say(f"Index: {count_of(status.notes, 'note')}, {entries}, {entities}; search {search}")


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        _print_at_level(problem.level, str(problem))


def _print_at_level(level: str, text: str) -> None:
    label = styled(level, colour="red" if level == "error" else "yellow")
    click.echo(f"{label}: {printable(text)}")


@click.command()
@click.option("--rebuild", is_flag=True, help="Read every note again.")
@options.json
@example("vaultsync index --rebuild")
def index(rebuild: bool) -> None:
    """Bring the index up to date now, and fetch a missing model.

    Every read updates the index by itself, and leaves a large change to the background. This
    waits for all of it.
    """
    result = open_vault().index(rebuild)
    report(result, print_index_summary)
    if not wants_json():
        print_problems(result.problems)


@click.command()
@click.option("--index-only", is_flag=True, help="Leave git's objects as they are.")
@options.json
@example("vaultsync compact")
def compact(index_only: bool) -> None:
    """Merge the parts of the index and pack git's objects. Nothing is pruned.

    Reads and writes go on meanwhile. Both happen by themselves when they are due.
    """
    result = open_vault().compact(git=not index_only)
    text = "Compacted the index." if result.shards else "The index is compact already."
    report_text(result, text if index_only else f"{text}\nPacked git's objects.")


@click.command()
@click.argument("job", shell_complete=job_names)
@click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
@click.option("--if-due", is_flag=True, help="Only if its time has come, as a timer or cron needs.")
@options.json
@example("vaultsync run promote --dry-run")
def run(job: str, dry_run: bool, if_due: bool) -> None:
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
      remind   Send what "remind me to ..." asked for, when it is due.
    """
    result = open_vault().run(job, dry_run=dry_run, if_due=if_due)
    idle = "Nothing to do." if result.ran else f"{job} is not due."
    report_text(result, "\n".join(_job_line(change, dry_run) for change in result.changes) or idle)


def _job_line(change: "JobChange", dry_run: bool) -> str:
    if change.path != "Telegram":
        return f"{'would ' * dry_run}{change.action}: {change.what} ({change.path})"
    if change.action == "not repeat":
        return "Not sent: today's went out already. --dry-run shows how it reads now."
    # Under a timer this goes to the system's journal, which is no place for a text that was sent.
    return change.what if change.action == "show" else "Sent to Telegram."


@click.command()
@click.option(
    "--allow-deletions", is_flag=True, help="Go on even if most of the vault would be deleted."
)
@click.option(
    "--secrets",
    type=click.Choice(["hold", "mask", "send"]),
    default="hold",
    help="If an unsent commit has a secret: send nothing (the default), mask it in those commits, "
    "or send it.",
)
@click.option(
    "--rewritten",
    type=click.Choice(["ask", "accept", "restore"]),
    default="ask",
    help="If the remote's history was rewritten by hand: stop (the default), take that history, or "
    "send back what it dropped.",
)
@options.json
@example("vaultsync sync")
def sync(allow_deletions: bool, secrets: "OnSecrets", rewritten: "OnRewrite") -> None:
    """Commit your edits, then fetch, merge and push.

    With no git remote it just commits. Exits 1 if something failed or was held back.
    """
    result = open_vault().sync(
        allow_deletions=allow_deletions, secrets=secrets, rewritten=rewritten
    )
    report(result, _print_sync)
    if not result.ok:
        sys.exit(1)


def _print_sync(result: "Synced") -> None:
    if result.committed:
        say(f"Committed {count_of(len(result.committed), 'file')}.")
    if result.received:
        say(f"Received {count_of(len(result.received), 'file')}.")
    if result.pushed:
        say(f"Pushed to {result.remote}.")
    if result.ok and not result.remote:
        say("Everything is committed. There is no git remote to sync with.")
    elif result.ok and not result.pushed:
        say(f"Up to date with {result.remote}.")
    print_errors(f"{problem.level}: {problem}" for problem in result.problems)


@click.group()
@example("vaultsync conflict list")
def conflict() -> None:
    """Settle what two devices changed at the same time."""


@conflict.command(name="list")
@options.audience_and_json
@example("vaultsync conflict list --json")
def list_conflicts(audience: str) -> None:
    """List each #conflict with its alternatives."""
    conflicts = open_vault().conflicts.list(audience=audience)
    report(conflicts, _print_conflicts, then="" if conflicts else "There are no conflicts.")


def _print_conflicts(conflicts: "list[Conflict]") -> None:
    for conflict in conflicts:
        place = printable(f"{conflict.path}:{conflict.line}")
        click.echo(f"{styled(conflict.id, bold=True)}  {place}")
        for number, text in enumerate(conflict.alternatives, 1):
            say(f"  {number}. " + text.replace("\n", "\n     "))


@conflict.command()
@click.argument("name", metavar="ID")
@click.argument("keep")
@options.json
@example("vaultsync conflict settle c3a2c1d9e07 2")
def settle(name: str, keep: str) -> None:
    """Settle a conflict in one commit. KEEP is an alternative's number, this, that or both."""
    result = open_vault().conflicts.settle(name, keep)
    report_text(result, "\n".join([f"Kept in {result.path}:", *result.kept]))


@click.command()
@click.option("--staged", is_flag=True, help="Judge only what is staged, as the git hook does.")
@click.option("--all", "everything", is_flag=True, help="Judge every note, its past included.")
@click.option("--fix", is_flag=True, help="Mend what is mechanical, then report the rest.")
@options.audience_and_json
@example("vaultsync check --fix")
def check(staged: bool, everything: bool, fix: bool, audience: str) -> None:
    """Run the rules: filing, dates, the hot-memory cap, secrets, frontmatter, conflicts.

    Reports uncommitted changes, edits that were committed in spite of a rule, and conflicts
    left by an editor. Exits 1 on an error. Warnings alone exit 0.
    """
    # This does not call Vault.check, which would load the index: a git hook may be waiting.
    from vaultsync.checking import rule_report
    from vaultsync.privacy.audience import Audience
    from vaultsync.store.files import load_settings
    from vaultsync.store.repository import Repository

    if staged and everything:
        raise click.UsageError("Give --staged or --all, not both.")
    repo = Repository(vault_root())
    for finding in _fix(audience, everything) if fix else ():
        say(f"mended: {finding.path}:{finding.line} [{finding.rule}]", err=wants_json())
    settings = load_settings(repo.root)
    reader = Audience.named(audience, settings)
    findings = rule_report.check(repo, settings, reader, staged=staged, everything=everything)
    errors = sum(finding.level == "error" for finding in findings)
    tally = f"{count_of(errors, 'error')}, {count_of(len(findings) - errors, 'warning')}."
    report(findings, _print_findings, then=tally if findings else "No findings.")
    if errors:
        sys.exit(1)


def _print_findings(findings: "list[Finding]") -> None:
    for finding in findings:
        _print_at_level(finding.level, f"{finding} [{finding.rule}]")


def _fix(audience: str, everything: bool) -> "list[Finding]":
    from vaultsync.checking.api import fix_findings
    from vaultsync.progress import no_progress
    from vaultsync.vault import open_session

    if audience == "owner":
        # This comes first, or another fix would keep a copy of a personal fact in the clear.
        open_vault().facts.encrypt()
    session = open_session(vault_root(), actor(), no_progress)
    with closing(session), session.call(audience, quiet=True) as call:
        return fix_findings(call, everything)


@click.command()
@click.option("--dismiss", is_flag=True, help="The lines were removed on purpose: forget them.")
@options.json
@example("vaultsync recover")
def recover(dismiss: bool) -> None:
    """Put back lines that an editor saved over, and commit held writes."""
    lines = open_vault().recover(dismiss=dismiss)
    total = f"{'Dismissed' if dismiss else 'Put back'} {count_of(len(lines), 'line')}."
    report_text(lines, "".join(f"{line.path}: {line.text}\n" for line in lines) + total)
