from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, printable, say, styled

if TYPE_CHECKING:
    from vaultsync.rules.change import Finding


@click.command()
@click.option("--staged", is_flag=True, help="Judge only what is staged, as the git hook does.")
@click.option("--all", "everything", is_flag=True, help="Judge every note, its past included.")
@click.option("--fix", is_flag=True, help="Mend what is mechanical, then report the rest.")
@options.audience_option
@options.json_option
@click.pass_obj
def check(
    root: Path | None, staged: bool, everything: bool, fix: bool, audience: str, as_json: bool
) -> None:
    """Run the rules: filing, dates, the hot-memory cap, secrets, frontmatter, conflicts.

    Reports uncommitted changes, edits that were committed in spite of a rule, and conflicts
    left by an editor. Exits 1 on an error. Warnings alone exit 0.

    \b
    Example:
      vaultsync check --fix
    """
    # Not through Vault, which would load the index: a git hook may be waiting for this.
    from vaultsync.checking import rule_report
    from vaultsync.privacy.audience import Audience
    from vaultsync.store.files import load_settings
    from vaultsync.store.repository import Repository, find_root

    if staged and everything:
        raise click.UsageError("Give --staged or --all, not both.")
    repo = Repository(root or find_root(Path.cwd()))
    for finding in _fix(repo.root, audience, everything) if fix else ():
        say(f"mended: {finding.path}:{finding.line} [{finding.rule}]", err=as_json)
    settings = load_settings(repo.root)
    reader = Audience.named(audience, settings)
    found = rule_report.check(repo, settings, reader, staged=staged, everything=everything)
    errors = sum(finding.level == "error" for finding in found)
    if as_json:
        print_json(found)
    else:
        for finding in found:
            level = styled(finding.level, colour="red" if finding.level == "error" else "yellow")
            click.echo(f"{level}: {printable(str(finding))} [{finding.rule}]")
        tally = f"{counting(errors, 'error')}, {counting(len(found) - errors, 'warning')}."
        say(tally if found else "No findings.")
    if errors:
        raise SystemExit(1)


def _fix(root: Path, audience: str, everything: bool) -> "list[Finding]":
    from vaultsync.checking.api import fix_findings
    from vaultsync.progress import no_progress
    from vaultsync.vault import open_session

    if audience == "owner":
        # This comes first, or another fix would keep a copy of a personal fact in the clear.
        options.open_vault().facts.encrypt()
    session = open_session(root, options.actor(), no_progress)
    with closing(session), session.call(audience, quiet=True) as call:
        return fix_findings(call, everything)
