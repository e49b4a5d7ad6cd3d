from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, say

if TYPE_CHECKING:
    from vaultsync.importing.importer import ImportResult

_PROBLEMS_SHOWN = 20


@click.command(name="import")
@click.argument("source", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--format",
    type=click.Choice(["hermes", "claude", "chat"]),
    help="What SOURCE is. Default: told from its content.",
)
@click.option("--me", default="Me", show_default=True, metavar="NAME", help="The user's name.")
@click.option("--shared", is_flag=True, help="Let the shared audience see it. Default: private.")
@click.option("--dry-run", is_flag=True, help="Say what would be added, and write nothing.")
@click.option("--restore-deleted", is_flag=True, help="Also add messages that you once deleted.")
@options.json_option
def import_(source: Path, as_json: bool, **choices: Any) -> None:
    """Import Hermes memory, Claude Code transcripts or chat logs as episodes.

    SOURCE is a file or a folder. Secrets are redacted, and personal sentences encrypted. What the
    vault has, or once had, is not added again. If a line cannot be read, the rest is imported
    and the exit code is 1.

    \b
    Example:
      vaultsync import ~/.hermes
      vaultsync import ~/.claude/projects --dry-run
      vaultsync import chat.jsonl --me Sam
    """
    done = options.open_vault().import_from(source, **choices)
    (print_json if as_json else _print)(done)
    if done.held:
        say(f"Saved, but not committed yet: {done.held}", err=True)
    if done.problems:
        raise click.exceptions.Exit(1)


def _print(done: "ImportResult") -> None:
    for problem in done.problems[:_PROBLEMS_SHOWN]:
        say(str(problem), err=True)
    if (more := len(done.problems) - _PROBLEMS_SHOWN) > 0:
        say(f"{more:,} more were left out; --json lists them all.", err=True)
    where = done.notes[0] if len(done.notes) == 1 else counting(len(done.notes), "note")
    verb = "Would add" if done.dry_run else "Added"
    said = [
        f"{verb} {counting(done.added, 'message')} to {where}." if done.added else "Nothing new."
    ]
    if done.known:
        said.append(f"The vault had {done.known:,} already.")
    if done.left_out:
        said.append(f"Left out {done.left_out:,}: off the record, paused or in a skipped project.")
    if done.redacted:
        said.append(f"Secrets are redacted in {done.redacted:,}.")
    say(" ".join(said))
