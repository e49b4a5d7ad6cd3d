"""Commands that start a vault, fill it, and set it up in other programs."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.options import example
from vaultsync.cli.output import ProgressBar, print_errors, report, say, wants_json
from vaultsync.cli.upkeep_commands import print_index_summary, print_problems
from vaultsync.cli.vault_access import actor, open_vault
from vaultsync.errors import VaultError
from vaultsync.language.wording import count_of

if TYPE_CHECKING:
    from vaultsync.health.status import Status
    from vaultsync.importing.importer import ImportResult
    from vaultsync.install.host_files import Setup
    from vaultsync.install.services import Installation
    from vaultsync.vault import Vault

_INIT_MESSAGES = {
    "created": "Started a new vault in {}.",
    "adopted": "Adopted {}. No note was changed; the settings are in vaultsync.yaml.",
    "existing": "{} is a vault already.",
}
_PROBLEMS_SHOWN = 20
_KEEP_QUESTION = (
    "This vault does not keep conversations. Keep your exchanges from now on, as private notes "
    "that are committed and synced?"
)
_PAST_TENSE = {"create": "Created", "edit": "Edited", "remove": "Removed"}
_service_options = options.combined(
    click.option("--bot", is_flag=True, help="Start the Telegram bot too."),
    click.option("--app", is_flag=True, help="Start the web app too."),
    click.option("--uninstall", is_flag=True, help="Stop and remove this vault's units."),
    click.option("--dry-run", is_flag=True, help="Print the units, and change nothing."),
    options.json,
)
_host_options = options.combined(
    click.option(
        "--keep/--no-keep",
        default=None,
        help="Start to keep conversations, if this vault does not. Default: ask, in a terminal.",
    ),
    click.option("--uninstall", is_flag=True, help="Take out what this put in."),
    click.option("--dry-run", is_flag=True, help="Show the change, and make none."),
    options.json,
)


@click.command()
@click.argument("path", required=False, type=options.ANY_PATH)
@options.json
@click.pass_obj
@example("vaultsync init ~/notes")
def init(vault_path: Path | None, path: Path | None) -> None:
    """Start a vault, or adopt a folder of notes.

    An empty or missing folder is filled from the starter. A folder or repository with notes
    gets vaultsync.yaml and nothing else. PATH defaults to -C, then to this folder.
    """
    from vaultsync.vault import Vault

    with Vault.init(path or vault_path or ".", actor=actor(), progress=ProgressBar()) as vault:
        status = vault.index()
    report({"origin": vault.origin, **vars(status)}, lambda _: _print_started(vault, status))


def _print_started(vault: "Vault", status: "Status") -> None:
    say(_INIT_MESSAGES[vault.origin].format(vault.root))
    print_index_summary(status)
    if status.episodes:
        say(status.episodes.summary)
    print_problems(status.problems)


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path, file_okay=False))
@example("vaultsync demo")
def demo(path: Path | None) -> None:
    """Build a small made-up vault and show what vaultsync does with it.

    The vault is left in PATH, or in a new scratch folder, for you to try.
    """
    from vaultsync.cli.demo import run_demo

    run_demo(path)


@click.command(name="import")
@click.argument("source", type=options.ANY_PATH)
@click.option(
    "--format",
    type=click.Choice(
        "chatgpt claude-ai claude codex gemini opencode openclaw hermes chat".split()
    ),
    help="What SOURCE is. Default: told from its content.",
)
@click.option("--me", default="Me", show_default=True, metavar="NAME", help="The user's name.")
@click.option("--shared", is_flag=True, help="Let the shared audience see it. Default: private.")
@click.option("--dry-run", is_flag=True, help="Say what would be added, and write nothing.")
@click.option("--restore-deleted", is_flag=True, help="Also add messages that you once deleted.")
@options.json
@example(
    "vaultsync import ~/Downloads/export.zip",
    "vaultsync import ~/.codex",
    "vaultsync import ~/.claude/projects --dry-run",
    "vaultsync import chat.jsonl --me Sam",
)
def import_(source: Path, **keywords: Any) -> None:
    """Import earlier chats: an export, an assistant's transcripts or a chat log.

    SOURCE is the zip from ChatGPT or Claude.ai, the folder of Claude Code, Codex, Gemini CLI,
    OpenCode, OpenClaw or Hermes, or one file. Secrets are redacted, and personal sentences
    encrypted. What the vault has, or once had, is not added again, so a stopped import can be run
    again. If a line cannot be read, the rest is imported and the exit code is 1.
    """
    result = open_vault().import_from(source, **keywords)
    report(result, _print_import)
    if result.problems:
        sys.exit(1)


def _print_import(result: "ImportResult") -> None:
    print_errors(result.problems[:_PROBLEMS_SHOWN])
    if (more := len(result.problems) - _PROBLEMS_SHOWN) > 0:
        say(f"{more:,} more were left out; --json lists them all.", err=True)
    where = result.notes[0] if len(result.notes) == 1 else count_of(len(result.notes), "note")
    verb = "Would add" if result.dry_run else "Added"
    added = f"{verb} {count_of(result.added, 'message')} to {where}."
    parts = [added if result.added else "Nothing new."]
    if result.known:
        parts.append(f"The vault had {result.known:,} already.")
    if result.left_out:
        parts.append(
            f"Left out {result.left_out:,}: off the record, paused or in a skipped project."
        )
    if result.redacted:
        parts.append(f"Secrets are redacted in {result.redacted:,}.")
    if result.portrait:
        parts.append(
            f"The portrait gained {count_of(result.portrait, 'line')}: see `vaultsync hot`."
        )
    say(" ".join(parts))
    for reason, count in result.skipped.items():
        say(f"Skipped {count_of(count, 'message')} {reason}.")


@click.group(invoke_without_command=True)
@click.pass_context
@example("vaultsync install", "vaultsync install claude --dry-run")
def install(context: click.Context) -> None:
    """Set this vault up in another program.

    With no command, it finds the assistants on this machine and offers each.
    """
    if not context.invoked_subcommand:
        _offer_each_host()


def _offer_each_host() -> None:
    """A host that has a vault is left alone, since its room and audience may have been chosen."""
    from vaultsync.install.detection import hosts_here

    vault, has_failed = open_vault(), False
    if not (hosts := hosts_here()):
        say("No assistant was found on this machine. `vaultsync install --help` lists them all.")
    may_keep = _has_terminal() and not vault.settings.episodes.keep
    for host, title in hosts.items():
        installer, command = _installer(vault, host), f"`vaultsync install {host}`"
        try:
            if installer(uninstall=True, dry_run=True).changes:
                say(f"{title} has vaultsync already. To update it, run {command}.")
            elif not _has_terminal():
                say(f"Found {title}. To set it up, run {command}.")
            elif click.confirm(f"Found {title}. Give it this vault's memory?", default=True):
                keep, may_keep = may_keep and click.confirm(_KEEP_QUESTION), False
                _print_setup(installer(keep=keep))
        except VaultError as error:
            say(f"{title}: {error}", err=True)
            has_failed = True
    if has_failed:
        sys.exit(1)


def _add_coding_host(host: str, title: str, parts: str) -> None:
    sample = f"vaultsync install {host} --project ~/code/atlas --room atlas"

    @install.command(host, help=options.help_text(f"Give {title} this memory: {parts}.", sample))
    @click.option(
        "--project",
        metavar="FOLDER",
        type=options.ANY_PATH,
        help=f"Only for {title} in that folder. Default: for all of this user's sessions.",
    )
    @click.option("--room", metavar="ROOM", help="The room that its conversations are in.")
    @options.audience
    @_host_options
    def command(**keywords: Any) -> None:
        _install_in_host(host, **keywords)


_add_coding_host("claude", "Claude Code", "hooks, the MCP server and a skill")
_add_coding_host("codex", "Codex", "hooks, the MCP server and a skill")
_add_coding_host("gemini", "Gemini CLI", "hooks, the MCP server and a skill")
_add_coding_host("opencode", "OpenCode", "a plugin, the MCP server and a skill")
_add_coding_host("cursor", "Cursor", "the MCP server and a skill")


@install.command()
@click.option(
    "--home",
    metavar="FOLDER",
    type=options.ANY_PATH,
    help="The folder of Hermes or of one profile. Default: the one that `hermes` would use.",
)
@click.option(
    "--private-skills", is_flag=True, help="Offer private skills too. Every chat can read them."
)
@_host_options
@example("vaultsync install hermes --dry-run")
def hermes(**keywords: Any) -> None:
    """Make this vault Hermes's memory provider, and offer it the vault's skills.

    It takes the place of any other provider, until --uninstall. Run it again after an upgrade.
    """
    _install_in_host("hermes", **keywords)


@install.command()
@click.option("--room", metavar="ROOM", help="The room of the MCP server's tools.")
@click.option(
    "--audience",
    type=click.Choice(["owner", "shared"]),
    default="shared",
    show_default=True,
    help="Who the MCP server is for. The plugin finds the audience of each chat itself.",
)
@_host_options
@example("vaultsync -C ~/.openclaw/workspace install openclaw")
def openclaw(**keywords: Any) -> None:
    """Give OpenClaw this memory: a plugin, the MCP server and a skill."""
    _install_in_host("openclaw", **keywords)


def _installer(vault: "Vault", host: str) -> Callable[..., "Setup"]:
    return getattr(vault, f"install_{host}", partial(vault.install_assistant, host))


def _has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def _install_in_host(host: str, keep: bool | None, **keywords: Any) -> None:
    """In a terminal it first asks whether to keep conversations."""
    vault = open_vault()
    may_ask = _has_terminal() and not (keywords["uninstall"] or keywords["dry_run"] or wants_json())
    if keep is None and may_ask and not vault.settings.episodes.keep:
        keep = click.confirm(_KEEP_QUESTION)
    report(_installer(vault, host)(keep=bool(keep), **keywords), _print_setup)


def _print_setup(setup: "Setup") -> None:
    for change in setup.changes:
        verb = f"Would {change.action}" if setup.dry_run else _PAST_TENSE[change.action]
        say(f"{verb} {change.path}")
        for line in change.diff.split("\n")[2:]:
            say(f"  {line}")
    if not setup.changes:
        say("Nothing to change.")
    for line in (*(setup.advice if setup.changes else ()), *setup.notices):
        say(line)


@install.command()
@_service_options
@example("vaultsync install systemd --bot")
def systemd(**keywords: Any) -> None:
    """Write and start user units for the agent and for each job in the schedule.

    Run it again after you change the schedule, or upgrade. Do it on one device only: the one with
    the timers is the one that sends.
    """
    report(open_vault().install_systemd(**keywords), _print_units)


@install.command()
@_service_options
@example("vaultsync install launchd --app")
def launchd(**keywords: Any) -> None:
    """On a Mac, keep the agent running from login on, with every job in the schedule.

    Run it again after you upgrade, or change a secret. Do it on one device only: the one with the
    jobs is the one that sends. It has not been tried on a real Mac.
    """
    report(open_vault().install_launchd(**keywords), _print_units)


def _print_units(installation: "Installation") -> None:
    dry_run = installation.dry_run
    for unit, text in installation.units.items():
        if dry_run:
            say(f"### {installation.folder / unit}\n{text}")
        elif unit in installation.written:
            say(f"Wrote {installation.folder / unit}")
    for unit in installation.removed:
        say(f"{'Would remove' if dry_run else 'Removed'} {installation.folder / unit}")
    for command in installation.commands if dry_run else ():
        say(f"Would run: {command}")
    if not installation.commands:
        say("This vault has no units.")
    elif installation.units and not dry_run:
        say("The agent and the jobs are started. `vaultsync status` shows each job.")
    for line in installation.advice:
        say(line)
