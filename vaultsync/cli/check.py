from pathlib import Path

import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, printable, say, styled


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
    from vaultsync.checking.api import fix_findings
    from vaultsync.privacy.audience import Audience
    from vaultsync.store.files import load_settings
    from vaultsync.store.repository import Repository, find_root

    if staged and everything:
        raise click.UsageError("Give --staged or --all, not both.")
    repo = Repository(root or find_root(Path.cwd()))
    settings = load_settings(repo.root)
    reader, actor = Audience.named(audience, settings), options.actor()
    if fix and reader.is_owner:
        # First, or another mend would keep a copy of a personal fact in the clear.
        options.open_vault().facts.encrypt()
        settings = load_settings(repo.root)
    if fix:
        for finding in fix_findings(repo, settings, reader, actor=actor, everything=everything):
            say(f"mended: {finding.path}:{finding.line} [{finding.rule}]", err=as_json)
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
